//! Which snapshots and which log to keep, and which to restore from.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::version::Version;
use crate::wal::Segment;

#[derive(Clone, Debug, PartialEq)]
pub struct Snapshot {
    pub name: String,
    pub version: Version,
    /// None for a lone dump, which does not say whose it is.
    pub contents: Option<Contents>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Contents {
    /// Names the history that it belongs to. A new or restored database starts another.
    pub data_id: String,
    /// The earliest time that it can be recovered to.
    pub finished: Timestamp,
    pub first_segment: Segment,
    /// The databases that were dumped, in the order of their files.
    pub databases: Vec<String>,
}

/// Names one unbroken log. A major upgrade starts a new one.
pub fn log_name(data_id: &str, version: Version) -> String {
    format!("{data_id}-{}", version.major)
}

impl Snapshot {
    /// The log that continues it.
    pub fn log_name(&self) -> Option<String> {
        Some(log_name(&self.contents.as_ref()?.data_id, self.version))
    }

    fn data_id(&self) -> Option<&str> {
        Some(&self.contents.as_ref()?.data_id)
    }
}

/// The snapshots, of `all` from oldest to newest, that `new` makes superfluous: only ever those of its own history.
pub fn superseded<'a>(all: &'a [Snapshot], new: &Snapshot, retain: usize) -> Vec<&'a Snapshot> {
    // The new one is told by its name, in case the clock was set back.
    let rivals = all.iter().rev().filter(|old| old.name != new.name && old.data_id() == new.data_id());
    rivals.skip(retain.saturating_sub(1)).collect()
}

/// Where a log begins to be of use, if any snapshot needs it.
pub fn needed_from(all: &[Snapshot], log_name: &str) -> Option<Segment> {
    let users = all.iter().filter(|snapshot| snapshot.log_name().as_deref() == Some(log_name));
    users.filter_map(|snapshot| Some(snapshot.contents.as_ref()?.first_segment)).min()
}

/// The first segment, counting from `first`, that is not there.
pub fn first_missing(archived: &BTreeSet<Segment>, first: Segment) -> Segment {
    (first..).find(|segment| !archived.contains(segment)).unwrap_or(first)
}

/// How far a restore goes.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Target {
    Snapshot,
    Before(Timestamp),
    EndOfLog,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum Unfit {
    #[error("it has no such snapshot")]
    NoSnapshot,
    #[error("it has no snapshot from before {0} that the log continues")]
    TooEarly(Timestamp),
    #[error("the snapshot is only a dump, which no log continues")]
    NoLog,
    #[error("the snapshot is from PostgreSQL {0}, which is later than the spec's version")]
    TooNew(Version),
    #[error("only PostgreSQL {0} can replay its log: restore with that version, and then upgrade")]
    OtherMajor(u16),
}

/// The newest snapshot from which `target` can be reached. An older one never stands in for one that does not fit.
pub fn choose<'a>(all: &'a [Snapshot], name: Option<&str>, target: Target, major: u16) -> Result<&'a Snapshot, Unfit> {
    let mut named = all.iter().rev().filter(|snapshot| name.is_none_or(|name| name == snapshot.name)).peekable();
    let newest = *named.peek().ok_or(Unfit::NoSnapshot)?;
    let chosen = match target {
        Target::Snapshot | Target::EndOfLog => newest,
        Target::Before(time) => named
            .find(|snapshot| snapshot.contents.as_ref().is_some_and(|contents| contents.finished <= time))
            .ok_or(Unfit::TooEarly(time))?,
    };
    match target {
        _ if chosen.version.major > major => Err(Unfit::TooNew(chosen.version)),
        Target::Snapshot => Ok(chosen),
        _ if chosen.contents.is_none() => Err(Unfit::NoLog),
        _ if chosen.version.major < major => Err(Unfit::OtherMajor(chosen.version.major)),
        _ => Ok(chosen),
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::plan::tests::OLD;

    pub fn at(second: u32) -> Timestamp {
        Timestamp::from_second(second.into()).unwrap()
    }

    pub fn snapshot(second: u32, data_id: &str, first_segment: Segment) -> Snapshot {
        let contents = Contents { data_id: data_id.into(), finished: at(second), first_segment, databases: Vec::new() };
        Snapshot { name: second.to_string(), version: OLD, contents: Some(contents) }
    }

    fn mixed() -> [Snapshot; 5] {
        let dump = Snapshot { name: "1".to_owned(), version: OLD, contents: None };
        [dump, snapshot(2, "a", 20), snapshot(4, "b", 3), snapshot(6, "b", 5), snapshot(8, "b", 7)]
    }

    #[test]
    fn a_snapshot_retires_only_its_own_history() {
        let all = mixed();
        assert_eq!(superseded(&all, &all[4], 1), [&all[3], &all[2]]);
        assert_eq!(superseded(&all, &all[2], 2), [&all[3]], "after the clock was set back");
        assert_eq!(["a-14", "b-14", "b-15"].map(|log| needed_from(&all, log)), [Some(20), Some(3), None]);
    }

    #[test]
    fn a_restore_starts_from_the_newest_snapshot_that_reaches_its_target() {
        let all = mixed();
        let choose = |name, target, major| choose(&all, name, target, major).map(|snapshot| &*snapshot.name);
        assert_eq!(choose(None, Target::Snapshot, 15), Ok("8"));
        assert_eq!(choose(Some("1"), Target::Snapshot, 14), Ok("1"));
        assert_eq!(choose(None, Target::Before(at(7)), 14), Ok("6"));
        assert_eq!(choose(None, Target::Before(at(3)), 14), Ok("2"));
        assert_eq!(choose(None, Target::Before(at(1)), 14), Err(Unfit::TooEarly(at(1))));
        assert_eq!(choose(Some("8"), Target::Before(at(7)), 14), Err(Unfit::TooEarly(at(7))));
        assert_eq!(choose(Some("1"), Target::EndOfLog, 14), Err(Unfit::NoLog));
        assert_eq!(choose(None, Target::EndOfLog, 15), Err(Unfit::OtherMajor(14)));
        assert_eq!(choose(None, Target::Snapshot, 13), Err(Unfit::TooNew(OLD)));
        assert_eq!(choose(Some("9"), Target::Snapshot, 14), Err(Unfit::NoSnapshot));
    }
}
