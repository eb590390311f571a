//! Plays the plan against a model of PostgreSQL while instances crash, disks are lost, the volume comes and goes,
//! backups are taken, and the Database is edited, deleted and applied again.

mod vault;

use fastrand::Rng;

use self::vault::Vault;
use super::tests::{Case, OLD, PATCHED};
use super::volume::{Claim, Found, Verdict, judge};
use super::*;

/// The part of an instance's configuration that matters to safety.
#[derive(Clone, PartialEq)]
struct Settings {
    follows: Option<Id>,
    acknowledgers: BTreeSet<Id>,
}

#[derive(Clone)]
struct Node {
    /// Each commit is a unique number.
    log: Vec<u32>,
    running: bool,
    in_recovery: bool,
    version: Version,
    settings: Settings,
    /// Stands for `max_connections`.
    limit: u32,
    /// The limit of the primary that it last followed.
    floor: u32,
}

struct World {
    wanted: Wanted,
    record: Record,
    nodes: BTreeMap<Id, Node>,
    acknowledged: BTreeSet<u32>,
    elections: u32,
    /// The limit in the spec, and in the record.
    limits: (u32, u32),
}

impl World {
    fn new() -> Self {
        let Case { wanted, record, .. } = Case::healthy(1);
        let settings = Settings { follows: None, acknowledgers: BTreeSet::new() };
        let first =
            Node { log: Vec::new(), running: true, in_recovery: false, version: OLD, settings, limit: 1, floor: 1 };
        Self { wanted, record, nodes: [(0, first)].into(), acknowledged: BTreeSet::new(), elections: 0, limits: (1, 1) }
    }

    fn settings(&self, id: Id) -> Settings {
        Settings { follows: self.record.upstream(id), acknowledgers: self.record.acknowledgers(id).collect() }
    }

    fn writers(&self) -> Vec<Id> {
        self.nodes.iter().filter(|(_, node)| node.running && !node.in_recovery).map(|(&id, _)| id).collect()
    }

    fn followers(&self, leader: Id) -> Vec<Id> {
        let source = self.nodes.get(&leader).filter(|node| node.running);
        let follows = |node: &Node| {
            node.running
                && node.settings.follows == Some(leader)
                && source.is_some_and(|s| s.log.starts_with(&node.log))
        };
        self.nodes.iter().filter(|(_, node)| follows(node)).map(|(&id, _)| id).collect()
    }

    /// Each standby gets the commit or lags, by chance.
    fn commit(&mut self, commit: u32, rng: &mut Rng) {
        let Some(&writer) = self.writers().first() else { return };
        self.node(writer).log.push(commit);
        let Node { log, settings, .. } = self.node(writer).clone();
        let mut confirmed = settings.acknowledgers.is_empty();
        for id in self.followers(writer).into_iter().filter(|_| rng.bool()) {
            self.node(id).log.clone_from(&log);
            confirmed |= settings.acknowledgers.contains(&id);
        }
        if confirmed {
            self.acknowledged.insert(commit);
        }
    }

    fn catch_up(&mut self) {
        let primary = self.record.primary;
        for id in self.followers(primary) {
            self.node(id).log = self.nodes[&primary].log.clone();
        }
    }

    fn disturb(&mut self, rng: &mut Rng) {
        let victim = rng.u8(0..4);
        match rng.u8(0..60) {
            0..4 => self.stop(victim),
            4 => drop(self.nodes.remove(&victim)),
            5 | 6 => self.wanted.replicas = rng.usize(1..=4),
            7 => self.wanted.version = PATCHED,
            8 => self.limits.0 = rng.u32(1..4),
            9 => self.wanted.primary = Some(victim),
            _ => {}
        }
    }

    fn see(&self) -> Seen {
        let primary = self.nodes.get(&self.record.primary).filter(|node| node.running);
        let needed = |id| self.limits.1.max(primary.filter(|_| id != self.record.primary).map_or(0, |node| node.limit));
        let health = |id, node: &Node| match node.running {
            false => Health::Down,
            true => Health::Up(Server {
                version: node.version,
                in_recovery: node.in_recovery,
                configured: node.settings == self.settings(id),
                drained: node.settings.follows.is_none(),
                position: node.log.len() as Lsn,
                needs_restart: node.limit < needed(id),
                oversized: node.limit > needed(id),
            }),
        };
        let link = |id| (id, Link { caught_up: true, lag_seconds: 0 });
        Seen {
            health: self.nodes.iter().map(|(&id, node)| (id, health(id, node))).collect(),
            links: self.followers(self.record.primary).into_iter().map(link).collect(),
            broken: BTreeSet::new(),
        }
    }

    fn node(&mut self, id: Id) -> &mut Node {
        self.nodes.get_mut(&id).unwrap()
    }

    fn stop(&mut self, id: Id) {
        self.nodes.entry(id).and_modify(|node| node.running = false);
    }

    fn start(&mut self, id: Id) {
        let (settings, version, limit) = (self.settings(id), self.record.version, self.limits.1);
        let is_standby = id != self.record.primary;
        let node = self.node(id);
        (node.running, node.settings, node.version) = (true, settings, version);
        node.in_recovery |= is_standby;
        node.limit = if node.in_recovery { limit.max(node.floor) } else { limit };
    }

    fn step(&mut self) -> Step {
        let primary = self.record.primary;
        for id in self.followers(primary) {
            self.node(id).floor = self.nodes[&primary].limit;
        }
        self.wanted.primary.take_if(|id| *id == primary || !self.record.members.contains(id));
        self.wanted.settings = if self.limits.0 == self.limits.1 { SettingsAre::Recorded } else { SettingsAre::New };
        let step = next(&self.wanted, &self.record, &self.see());
        match step {
            Step::Rest | Step::Wait(_) => {}
            Step::Start(id) => self.start(id),
            Step::Restart => self.start(primary),
            Step::UseSettings => self.limits.1 = self.limits.0,
            Step::Stop(id) => self.stop(id),
            Step::Configure(id) => self.node(id).settings = self.settings(id),
            Step::Clone(id) => {
                self.nodes.insert(id, Node { running: false, in_recovery: true, ..self.nodes[&primary].clone() });
                self.record.admit(id);
            }
            Step::Discard(id) => self.record.discard(id),
            Step::Remove(id) => {
                self.nodes.remove(&id);
                self.record.remove(id);
            }
            Step::Assure => self.record.safe_from = Some(self.node(primary).log.len() as Lsn),
            Step::Depose => {
                self.record.stage = Stage::Electing;
                self.stop(primary);
            }
            Step::Elect(id) => {
                let old_follows = self.nodes.get(&primary).is_some_and(|old| old.log == self.nodes[&id].log);
                self.record.elect(id, old_follows);
                self.elections += 1;
            }
            Step::Reinstate { standbys_lack_commits } => self.record.reinstate(standbys_lack_commits),
            Step::Promote => self.node(primary).in_recovery = false,
            Step::UseRelease(version) => self.record.version = version,
            other => panic!("{other:?} is outside the model"),
        }
        step
    }

    fn check(&self, seed: u64) {
        let writers = self.writers();
        assert!(writers.len() <= 1, "seed {seed}: two primaries");
        for writer in writers {
            let log = &self.nodes[&writer].log;
            assert!(self.acknowledged.iter().all(|commit| log.binary_search(commit).is_ok()), "seed {seed}: lost");
        }
    }
}

/// What is at `--data-dir`.
#[derive(Clone, Copy, PartialEq)]
enum Mount {
    Volume,
    Nothing,
    /// It has a database of the same name.
    AnotherVolume,
}

/// A host with its volume and its backups, and the Database object.
struct Site {
    world: World,
    mount: Mount,
    claim: Claim,
    vault: Vault,
    refusals: u32,
}

impl Site {
    fn new() -> Self {
        let (world, claim, vault) = (World::new(), Claim::default(), Vault::default());
        Self { world, mount: Mount::Volume, claim, vault, refusals: 0 }
    }

    fn disturb(&mut self, now: u32, rng: &mut Rng) {
        self.world.disturb(rng);
        match (rng.u8(0..200), self.mount) {
            (0..3, Mount::Volume) if self.claim.has_run => self.mount = Mount::Nothing,
            (3, Mount::Volume) if self.claim.has_run => self.mount = Mount::AnotherVolume,
            // Deleted and applied again: it adopts the kept data, or with `deletionPolicy: Delete` starts anew.
            (4, Mount::Volume) => self.claim = Claim::default(),
            (5, Mount::Volume) => {
                self.world = World { wanted: Wanted { version: OLD, ..self.world.wanted }, ..World::new() };
                (self.claim, self.world.record.tag) = (Claim::default(), now.to_string());
            }
            (0..50, Mount::Nothing | Mount::AnotherVolume) => self.mount = Mount::Volume,
            _ => {}
        }
    }

    /// One pass of the operator.
    fn step(&mut self, seed: u64) -> Option<Step> {
        let other = Record { tag: "other".to_owned(), ..self.world.record.clone() };
        let found = match self.mount {
            Mount::Volume => Found::Recorded(&self.world.record),
            Mount::Nothing => Found::Nothing,
            Mount::AnotherVolume => Found::Recorded(&other),
        };
        let verdict = judge(&self.claim, found);
        if self.mount != Mount::Volume {
            assert!(matches!(verdict, Verdict::Refuse(_)), "seed {seed}: the data was replaced");
            self.refusals += 1;
            return None;
        }
        assert_eq!(verdict, Verdict::Use, "seed {seed}");
        (self.claim.has_run, self.claim.data_id) = (true, Some(self.world.record.tag.clone()));
        Some(self.world.step())
    }

    fn back_up(&mut self, now: u32, rng: &mut Rng) {
        let Some(writer) = self.world.writers().pop().filter(|_| self.mount == Mount::Volume) else { return };
        // Only what no failover can take back.
        let (data_id, log) = (&self.world.record.tag, &self.world.nodes[&writer].log);
        let settled = &log[..log.partition_point(|commit| Some(commit) <= self.world.acknowledged.last())];
        self.vault.archive(data_id, settled);
        if rng.u8(0..8) == 0 {
            self.vault.take(now, data_id, settled, rng);
        }
    }
}

#[test]
fn no_acknowledged_commit_or_needed_backup_is_lost_and_calm_brings_rest() {
    let (mut elections, mut rested, mut refusals, mut restores) = (0, 0, 0, 0);
    for seed in 0..500 {
        let (mut site, mut rng) = (Site::new(), Rng::with_seed(seed));
        site.world.wanted.replicas = 3;
        for now in 0..100 {
            site.world.commit(now, &mut rng);
            site.disturb(now, &mut rng);
            site.step(seed);
            site.back_up(now, &mut rng);
            site.world.check(seed);
        }
        site.mount = Mount::Volume;
        let is_end = |step: &Step| matches!(step, Step::Rest | Step::Wait(Reason::CommitsAtRisk | Reason::DataMissing));
        let calm = |_| {
            site.world.catch_up();
            site.step(seed)
        };
        let end = (0..100).filter_map(calm).find(is_end);
        assert!(end.is_some(), "seed {seed}: never settles");
        site.world.check(seed);
        restores += site.vault.check(seed, 100);
        elections += site.world.elections;
        refusals += site.refusals;
        rested += u32::from(end == Some(Step::Rest));
    }
    let counts = [elections, rested, refusals, restores];
    assert!(counts.iter().all(|&count| count > 300), "the model is too tame or too harsh: {counts:?}");
}
