//! A model of a Backup's folder. A commit is the second at which it was made, and fills one segment of the log.

use std::collections::BTreeMap;

use fastrand::Rng;

use crate::plan::backups::tests::{at, snapshot};
use crate::plan::backups::{Snapshot, Target, choose, first_missing, log_name, needed_from, superseded};
use crate::plan::tests::OLD;
use crate::wal::Segment;

#[derive(Default)]
pub struct Vault {
    snapshots: Vec<Snapshot>,
    /// The commits in each snapshot, by its name.
    bases: BTreeMap<String, Vec<u32>>,
    logs: BTreeMap<String, BTreeMap<Segment, u32>>,
    /// By log: all that the database committed, and how many snapshots it is owed.
    truth: BTreeMap<String, Vec<u32>>,
    owed: BTreeMap<String, usize>,
}

impl Vault {
    pub fn archive(&mut self, data_id: &str, commits: &[u32]) {
        let name = log_name(data_id, OLD);
        let known = self.truth.insert(name.clone(), commits.to_vec()).unwrap_or_default();
        if let Some(log) = self.logs.get_mut(&name) {
            log.extend((0..).zip(commits.iter().copied()).skip(known.len()));
        }
    }

    /// Some snapshots fail to verify.
    pub fn take(&mut self, now: u32, data_id: &str, commits: &[u32], rng: &mut Rng) {
        let (name, retain) = (log_name(data_id, OLD), rng.usize(1..4));
        self.logs.entry(name.clone()).or_default();
        if rng.u8(0..4) > 0 {
            let new = snapshot(now, data_id, commits.len() as Segment);
            self.bases.insert(new.name.clone(), commits.to_vec());
            self.snapshots.push(new.clone());
            let retired: Vec<_> = superseded(&self.snapshots, &new, retain).into_iter().cloned().collect();
            self.snapshots.retain(|snapshot| !retired.contains(snapshot));
            let owed = self.owed.entry(name).or_default();
            *owed = retain.min(*owed + 1);
        }
        self.logs.retain(|name, log| {
            let first = needed_from(&self.snapshots, name);
            log.retain(|&segment, _| Some(segment) >= first);
            first.is_some()
        });
    }

    /// Restores to every second up to `end` that can be, and returns how many those were.
    pub fn check(&self, seed: u64, end: u32) -> u32 {
        for (name, &owed) in &self.owed {
            let kept: Vec<_> = self.snapshots.iter().filter(|one| one.log_name().as_ref() == Some(name)).collect();
            assert_eq!(kept.len(), owed, "seed {seed}: snapshots of {name}");
            let oldest = self.bases[&kept[0].name].len() as Segment;
            assert!(self.logs[name].keys().all(|&segment| segment >= oldest), "seed {seed}: useless log is kept");
        }
        assert_eq!(self.logs.len(), self.owed.len(), "seed {seed}: a log without a snapshot");

        let mut restores = 0;
        for time in 1..end {
            let Ok(chosen) = choose(&self.snapshots, None, Target::Before(at(time - 1)), OLD.major) else { continue };
            let (name, base) = (chosen.log_name().unwrap(), &self.bases[&chosen.name]);
            let (log, first) = (&self.logs[&name], base.len() as Segment);
            let replayed = log.range(first..first_missing(&log.keys().copied().collect(), first));
            let restored = base.iter().chain(replayed.map(|(_, commit)| commit).filter(|&&commit| commit < time));
            let original = self.truth[&name].iter().filter(|&&commit| commit < time);
            assert!(restored.eq(original), "seed {seed}: the restore to {time} differs");
            restores += 1;
        }
        restores
    }
}
