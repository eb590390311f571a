use super::*;
use crate::record::FailedUpgrade;
use crate::settings::Settings;

pub const OLD: Version = Version { major: 14, minor: 5 };
pub const PATCHED: Version = Version { major: 14, minor: 23 };
const NEXT_MAJOR: Version = Version { major: 15, minor: 18 };

pub struct Case {
    pub wanted: Wanted,
    pub record: Record,
    seen: Seen,
}

impl Case {
    /// Instance 0 is the primary.
    pub fn healthy(replicas: Id) -> Self {
        let record = Record {
            tag: String::new(),
            owner: String::new(),
            password: String::new(),
            first_port: 0,
            version: OLD,
            stage: Stage::Serving,
            primary: 0,
            members: (0..replicas).collect(),
            stale: BTreeSet::new(),
            safe_from: (replicas > 1).then_some(0),
            failed_upgrade: None,
            settings: Settings::default(),
            extensions: Vec::new(),
        };
        let server = |id| Server {
            version: OLD,
            in_recovery: id > 0,
            configured: true,
            drained: false,
            position: 0,
            needs_restart: false,
            oversized: false,
        };
        let seen = Seen {
            health: (0..replicas).map(|id| (id, Health::Up(server(id)))).collect(),
            links: (1..replicas).map(|id| (id, Link { caught_up: true, lag_seconds: 0 })).collect(),
            broken: BTreeSet::new(),
        };
        let wanted = Wanted {
            replicas: replicas.into(),
            version: OLD,
            backed_up: false,
            settings: SettingsAre::Recorded,
            has_extensions: true,
            primary: None,
            claimed: true,
        };
        Self { wanted, record, seen }
    }

    fn electing(positions: [Lsn; 2]) -> Self {
        let mut case = Self::healthy(3).with(0, Health::Down);
        case.record.stage = Stage::Electing;
        for (id, position) in (1..).zip(positions) {
            case = case.edit(id, |server| (server.drained, server.position) = (true, position));
        }
        case
    }

    fn with(mut self, id: Id, health: Health) -> Self {
        self.seen.health.insert(id, health);
        self
    }

    fn edit(self, id: Id, change: impl FnOnce(&mut Server)) -> Self {
        let mut server = self.seen.server(id).unwrap();
        change(&mut server);
        self.with(id, Health::Up(server))
    }

    fn next(&self) -> Step {
        next(&self.wanted, &self.record, &self.seen)
    }
}

#[test]
fn a_healthy_database_is_left_alone() {
    assert_eq!([1, 2, 9].map(|replicas| Case::healthy(replicas).next()), [Step::Rest; 3]);
}

#[test]
fn a_dead_or_hung_primary_is_deposed_but_a_recovering_one_is_not() {
    for health in [Health::Down, Health::Hung, Health::NoData] {
        assert_eq!(Case::healthy(2).with(0, health).next(), Step::Depose);
    }
    assert_eq!(Case::healthy(2).with(0, Health::Starting).next(), Step::Wait(Reason::Starting(0)));
    assert_eq!(Case::healthy(1).with(0, Health::Down).next(), Step::Start(0));
}

#[test]
fn a_silent_primary_is_left_alone_if_nothing_can_take_over() {
    assert_eq!(Case::healthy(1).with(0, Health::Hung).next(), Step::Wait(Reason::Silent));
    assert_eq!(Case::healthy(2).with(1, Health::NoData).with(0, Health::Hung).next(), Step::Wait(Reason::Silent));
}

#[test]
fn nothing_is_done_about_data_folders_that_are_all_gone() {
    let mut case = Case::healthy(2).with(0, Health::NoData).with(1, Health::NoData);
    assert_eq!(case.next(), Step::Wait(Reason::DataMissing));
    case.record.stage = Stage::Upgrading(NEXT_MAJOR);
    assert_eq!(case.next(), Step::Wait(Reason::DataMissing));
}

#[test]
fn nothing_is_started_beside_an_instance_that_runs_elsewhere() {
    assert_eq!(
        Case::healthy(2).with(0, Health::Down).with(1, Health::Elsewhere).next(),
        Step::Wait(Reason::RunsElsewhere)
    );
}

#[test]
fn a_database_is_not_ready_until_its_status_says_that_it_has_run() {
    let mut case = Case::healthy(1);
    case.wanted.claimed = false;
    assert_eq!(case.next(), Step::Wait(Reason::Claim));
}

#[test]
fn a_switchover_goes_to_the_requested_standby_unless_that_loses_commits() {
    let to_second = |mut case: Case| {
        case.wanted.primary = Some(2);
        case.next()
    };
    assert_eq!(to_second(Case::healthy(3)), Step::Depose);
    assert_eq!(to_second(Case::healthy(3).with(2, Health::Starting)), Step::Wait(Reason::CatchingUp(2)));
    assert_eq!(to_second(Case::electing([7, 7])), Step::Elect(2));
    assert_eq!(to_second(Case::electing([8, 7])), Step::Elect(1));
}

#[test]
fn a_restart_begins_with_the_standbys_but_a_lower_limit_with_the_primary() {
    let pending = |server: &mut Server| server.needs_restart = true;
    assert_eq!(Case::healthy(2).edit(0, pending).edit(1, pending).next(), Step::Stop(1));
    assert_eq!(Case::healthy(2).edit(0, pending).next(), Step::Depose);
    assert_eq!(Case::healthy(1).edit(0, pending).next(), Step::Restart);
    assert_eq!(Case::healthy(2).edit(0, |server| server.oversized = true).next(), Step::Restart);
}

#[test]
fn invalid_settings_stop_no_failover_and_new_ones_reach_a_primary_that_cannot_start() {
    let with = |settings, mut case: Case| {
        case.wanted.settings = settings;
        case.next()
    };
    assert_eq!(with(SettingsAre::Invalid, Case::healthy(2)), Step::Wait(Reason::InvalidSettings));
    assert_eq!(with(SettingsAre::Invalid, Case::healthy(2).with(0, Health::Down)), Step::Depose);
    assert_eq!(with(SettingsAre::New, Case::healthy(1).with(0, Health::Down)), Step::UseSettings);
}

#[test]
fn the_most_advanced_standby_wins() {
    assert_eq!(Case::electing([5, 7]).next(), Step::Elect(2));
    assert_eq!(Case::electing([7, 7]).next(), Step::Elect(1));
}

#[test]
fn nobody_wins_until_the_primary_is_gone_and_every_standby_has_been_heard() {
    assert_eq!(Case::electing([5, 7]).with(0, Health::Hung).next(), Step::Depose);
    assert_eq!(Case::electing([5, 7]).with(1, Health::Down).next(), Step::Start(1));
    assert_eq!(Case::electing([5, 7]).edit(1, |server| server.configured = false).next(), Step::Configure(1));
    assert_eq!(Case::electing([5, 7]).edit(1, |server| server.drained = false).next(), Step::Wait(Reason::Draining(1)));
}

#[test]
fn where_commits_could_be_lost_the_old_primary_returns_or_nothing_happens() {
    let mut behind = Case::electing([5, 7]);
    behind.record.safe_from = Some(8);
    assert_eq!(behind.next(), Step::Reinstate { standbys_lack_commits: true });
    let one_lost = || Case::healthy(3).with(1, Health::NoData);
    assert_eq!(one_lost().with(0, Health::Down).next(), Step::Start(0));
    assert_eq!(one_lost().with(0, Health::NoData).next(), Step::Wait(Reason::CommitsAtRisk));
}

#[test]
fn a_standby_that_was_promoted_by_hand_is_discarded() {
    assert_eq!(Case::healthy(3).edit(2, |server| server.in_recovery = false).next(), Step::Discard(2));
}

#[test]
fn scaling_down_removes_an_unhealthy_standby_first_and_never_the_primary() {
    let mut case = Case::healthy(3).with(1, Health::Down);
    case.wanted.replicas = 1;
    assert_eq!(case.next(), Step::Discard(1));
    case.record.discard(1);
    assert_eq!(case.next(), Step::Remove(1));
}

#[test]
fn a_minor_upgrade_rolls_through_the_standbys_and_ends_in_a_switchover() {
    let mut case = Case::healthy(3);
    case.wanted.version = PATCHED;
    assert_eq!(case.next(), Step::UseRelease(PATCHED));
    case.record.version = PATCHED;
    for id in [1, 2] {
        assert_eq!(case.next(), Step::Stop(id));
        case = case.edit(id, |server| server.version = PATCHED);
        case.seen.links.insert(id, Link { caught_up: false, lag_seconds: 0 });
        assert_eq!(case.next(), Step::Wait(Reason::CatchingUp(id)));
        case.seen.links.insert(id, Link { caught_up: true, lag_seconds: 0 });
    }
    assert_eq!(case.next(), Step::Depose);
}

#[test]
fn a_release_that_the_package_manager_replaced_does_not_start_a_roll() {
    assert_eq!(Case::healthy(2).edit(1, |server| server.version = PATCHED).next(), Step::Rest);
}

#[test]
fn a_major_upgrade_waits_for_its_backup_and_is_not_retried_until_the_version_is_edited() {
    let mut case = Case::healthy(2);
    case.wanted.version = NEXT_MAJOR;
    assert_eq!(case.next(), Step::BackUp(NEXT_MAJOR));
    case.wanted.backed_up = true;
    assert_eq!(case.next(), Step::Upgrade(NEXT_MAJOR));
    case.record.failed_upgrade = Some(FailedUpgrade { to: NEXT_MAJOR, cause: String::new() });
    assert_eq!(case.next(), Step::Wait(Reason::UpgradeFailed));
    case.wanted.version = OLD;
    assert_eq!(case.next(), Step::ForgetFailedUpgrade);
}
