//! Every decision about a database: the one next step, given what is wanted, recorded and seen. No I/O and no clock.
//!
//! A commit is acknowledged once any one standby has it. So a successor is chosen only among *all* standbys that could
//! have acknowledged one, after each has been cut off from the old primary. Where that is impossible the old primary
//! is started again, which loses nothing; where that is impossible too, the plan is to wait.

pub mod backups;
#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
pub mod volume;

use std::collections::{BTreeMap, BTreeSet};

use crate::record::{Id, Record, Stage};
use crate::version::Version;
use crate::wal::Lsn;

#[derive(Clone, Copy, Debug)]
pub struct Wanted {
    pub replicas: usize,
    /// Never older than the recorded version.
    pub version: Version,
    /// The backup that must precede a major upgrade is complete.
    pub backed_up: bool,
    pub settings: SettingsAre,
    /// The spec's extensions are the recorded ones.
    pub has_extensions: bool,
    /// A member that is to take over.
    pub primary: Option<Id>,
    /// The Database's status says that it has run. No client may get in before, or its loss could pass unnoticed.
    pub claimed: bool,
}

/// The state of the spec's settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SettingsAre {
    Recorded,
    New,
    Invalid,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Health {
    NoData,
    Down,
    /// It runs, but on another copy of its folder, or as a process that we cannot see.
    Elsewhere,
    /// Its process exists, but it has not answered for a while.
    Hung,
    /// It takes no connections yet.
    Starting,
    Up(Server),
}

/// What a running instance says of itself.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Server {
    pub version: Version,
    pub in_recovery: bool,
    /// It runs with the configuration that the record implies.
    pub configured: bool,
    /// A standby that receives nothing and has read all the log that it has.
    pub drained: bool,
    /// The end of a standby's log.
    pub position: Lsn,
    /// It has loaded a setting that takes effect only at a start.
    pub needs_restart: bool,
    /// It has a higher limit, such as `max_connections`, than it is meant to. No standby may go below its primary.
    pub oversized: bool,
}

/// A standby as the primary sees it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Link {
    pub caught_up: bool,
    pub lag_seconds: i64,
}

#[derive(Clone, Debug, Default)]
pub struct Seen {
    pub health: BTreeMap<Id, Health>,
    pub links: BTreeMap<Id, Link>,
    /// Standbys that just failed to start, or have long been unable to follow a working primary.
    pub broken: BTreeSet<Id>,
}

impl Seen {
    pub fn health(&self, id: Id) -> Health {
        self.health.get(&id).copied().unwrap_or(Health::NoData)
    }

    pub fn server(&self, id: Id) -> Option<Server> {
        if let Health::Up(server) = self.health(id) { Some(server) } else { None }
    }

    pub fn is_streaming(&self, id: Id) -> bool {
        self.links.get(&id).is_some_and(|link| link.caught_up) && self.server(id).is_some()
    }

    fn is_running(&self, id: Id) -> bool {
        !matches!(self.health(id), Health::NoData | Health::Down)
    }

    fn is_lost(&self, id: Id) -> bool {
        self.broken.contains(&id) || self.health(id) == Health::NoData
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    /// Everything is as wanted.
    Rest,
    Wait(Reason),
    Initialize,
    Start(Id),
    Stop(Id),
    /// Stop and start the primary, with no election.
    Restart,
    Configure(Id),
    /// Try the spec's settings, and record them.
    UseSettings,
    CreateExtensions,
    /// Copy the primary, to make a new standby or replace a stale one.
    Clone(Id),
    /// Mark a standby as stale.
    Discard(Id),
    /// Erase a stale standby.
    Remove(Id),
    /// Set `safe_from` to the primary's position.
    Assure,
    /// Open an election, and make sure that no process of the primary is left.
    Depose,
    /// End the election with this standby as primary.
    Elect(Id),
    /// End the election with the old primary.
    Reinstate {
        standbys_lack_commits: bool,
    },
    /// Let the recorded primary take writes.
    Promote,
    /// Start instances with this release of the same major version from now on.
    UseRelease(Version),
    BackUp(Version),
    Upgrade(Version),
    ForgetFailedUpgrade,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reason {
    Starting(Id),
    CatchingUp(Id),
    Draining(Id),
    /// The primary does not answer, and no standby can take over. A kill would gain nothing, and empty unlogged tables.
    Silent,
    Claim,
    InvalidSettings,
    RunsElsewhere,
    /// No instance has its data folder.
    DataMissing,
    /// The primary's data is gone, and no standby is known to have every commit.
    CommitsAtRisk,
    UpgradeFailed,
}

pub fn next(wanted: &Wanted, record: &Record, seen: &Seen) -> Step {
    if seen.health.values().any(|health| *health == Health::Elsewhere) {
        return Step::Wait(Reason::RunsElsewhere);
    }
    match record.stage {
        Stage::Creating => match wanted.settings {
            SettingsAre::Recorded => Step::Initialize,
            SettingsAre::New => Step::UseSettings,
            SettingsAre::Invalid => Step::Wait(Reason::InvalidSettings),
        },
        Stage::Upgrading(_) if seen.health(record.primary) == Health::NoData => Step::Wait(Reason::DataMissing),
        Stage::Upgrading(to) => Step::Upgrade(to),
        Stage::Electing => hold_election(wanted, record, seen),
        Stage::Serving => tend_primary(wanted, record, seen)
            .or_else(|| secure_commits(wanted, record, seen))
            .or((wanted.settings == SettingsAre::New).then_some(Step::UseSettings))
            .or_else(|| tend_standbys(wanted, record, seen))
            .or_else(|| restart_in_turn(wanted, record, seen))
            .or_else(|| change_version(wanted, record))
            .or((!wanted.has_extensions).then_some(Step::CreateExtensions))
            .or((wanted.settings == SettingsAre::Invalid).then_some(Step::Wait(Reason::InvalidSettings)))
            .or((!wanted.claimed).then_some(Step::Wait(Reason::Claim)))
            .unwrap_or(Step::Rest),
    }
}

fn can_fail_over(record: &Record, seen: &Seen) -> bool {
    record.safe_from.is_some() && record.voters().next().is_some() && !record.voters().any(|id| seen.is_lost(id))
}

fn tend_primary(wanted: &Wanted, record: &Record, seen: &Seen) -> Option<Step> {
    let id = record.primary;
    Some(match seen.health(id) {
        Health::Up(server) if server.in_recovery => Step::Promote,
        Health::Up(_) => return None,
        Health::Starting | Health::Elsewhere => Step::Wait(Reason::Starting(id)),
        Health::NoData | Health::Down | Health::Hung if can_fail_over(record, seen) => Step::Depose,
        Health::Hung => Step::Wait(Reason::Silent),
        // The edit may be what lets it start.
        Health::Down if wanted.settings == SettingsAre::New => Step::UseSettings,
        Health::Down => Step::Start(id),
        Health::NoData if record.standbys().all(|id| seen.health(id) == Health::NoData) => {
            Step::Wait(Reason::DataMissing)
        }
        Health::NoData => Step::Wait(Reason::CommitsAtRisk),
    })
}

fn hold_election(wanted: &Wanted, record: &Record, seen: &Seen) -> Step {
    if seen.is_running(record.primary) {
        return Step::Depose;
    }
    if !can_fail_over(record, seen) {
        return Step::Reinstate { standbys_lack_commits: false };
    }
    let prepare = |id| match seen.health(id) {
        Health::Hung => Some(Step::Stop(id)),
        Health::Down | Health::NoData => Some(Step::Start(id)),
        Health::Up(server) if !server.in_recovery => Some(Step::Discard(id)),
        Health::Up(server) if !server.configured => Some(Step::Configure(id)),
        Health::Up(_) | Health::Starting | Health::Elsewhere => None,
    };
    if let Some(step) = record.voters().find_map(prepare) {
        return step;
    }
    if let Some(id) = record.voters().find(|&id| !seen.server(id).is_some_and(|server| server.drained)) {
        return Step::Wait(Reason::Draining(id));
    }
    let rank = |id| Some((seen.server(id)?.position, wanted.primary == Some(id), std::cmp::Reverse(id)));
    match record.voters().filter_map(rank).max() {
        Some((position, _, winner)) if Some(position) >= record.safe_from => Step::Elect(winner.0),
        _ => Step::Reinstate { standbys_lack_commits: true },
    }
}

/// Settles who may acknowledge commits. This comes before any copying, so that a failover is possible meanwhile.
fn secure_commits(wanted: &Wanted, record: &Record, seen: &Seen) -> Option<Step> {
    let promoted_by_hand = |id| seen.server(id).is_some_and(|server| !server.in_recovery);
    if let Some(id) = record.voters().find(|&id| seen.is_lost(id) || promoted_by_hand(id)) {
        return Some(Step::Discard(id));
    }
    if let Some(&id) = record.stale.iter().find(|&&id| seen.is_running(id)) {
        return Some(Step::Stop(id));
    }
    if record.members.len() > wanted.replicas {
        let least_missed = |&id: &Id| (record.stale.contains(&id), !seen.is_streaming(id), id);
        let id = record.standbys().max_by_key(least_missed)?;
        return Some(if record.stale.contains(&id) { Step::Remove(id) } else { Step::Discard(id) });
    }
    if let Some(&id) = record.members.iter().find(|&&id| seen.server(id).is_some_and(|server| !server.configured)) {
        return Some(Step::Configure(id));
    }
    // Only streaming standbys are surely on the primary's timeline, where positions can be compared.
    let all_stream = record.voters().next().is_some() && record.voters().all(|id| seen.is_streaming(id));
    (record.safe_from.is_none() && all_stream).then_some(Step::Assure)
}

fn tend_standbys(wanted: &Wanted, record: &Record, seen: &Seen) -> Option<Step> {
    let revive = |id| match seen.health(id) {
        Health::Down => Some(Step::Start(id)),
        Health::Hung => Some(Step::Stop(id)),
        // It acknowledges nothing, and its old settings may be why.
        Health::Up(server) if server.needs_restart && !seen.links.contains_key(&id) => Some(Step::Stop(id)),
        _ => None,
    };
    let missing = (0..Id::MAX).find(|id| !record.members.contains(id) && record.members.len() < wanted.replicas);
    let lagging = record.voters().find(|&id| !seen.is_streaming(id));
    (record.voters().find_map(revive)).or(lagging.map(|id| Step::Wait(Reason::CatchingUp(id)))).or(record
        .stale
        .first()
        .copied()
        .or(missing)
        .map(Step::Clone))
}

/// Called only when all instances are healthy, so a roll takes down one at a time.
fn restart_in_turn(wanted: &Wanted, record: &Record, seen: &Seen) -> Option<Step> {
    let outdated = |id| seen.server(id).is_some_and(|server| server.version < record.version || server.needs_restart);
    let oversized = |id| seen.server(id).is_some_and(|server| server.oversized);
    if let Some(id) = record.standbys().find(|&id| outdated(id) || oversized(id)) {
        return Some(Step::Stop(id));
    }
    let is_relieved = wanted.primary.is_some_and(|id| id != record.primary);
    // A successor would have the high limit too.
    if oversized(record.primary) {
        Some(Step::Restart)
    } else if can_fail_over(record, seen) {
        (outdated(record.primary) || is_relieved).then_some(Step::Depose)
    } else {
        outdated(record.primary).then_some(Step::Restart)
    }
}

fn change_version(wanted: &Wanted, record: &Record) -> Option<Step> {
    let to = wanted.version;
    Some(match &record.failed_upgrade {
        Some(failed) if failed.to == to => Step::Wait(Reason::UpgradeFailed),
        Some(_) => Step::ForgetFailedUpgrade,
        None if to == record.version => return None,
        None if to.major == record.version.major => Step::UseRelease(to),
        None if wanted.backed_up => Step::Upgrade(to),
        None => Step::BackUp(to),
    })
}
