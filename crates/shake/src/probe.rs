//! Sits inside one run's server: records what the operator does, and carries out the plan.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crdplane_cluster::faults::{Attempt, Delivery, Faults, Refusal};
use crdplane_cluster::journal::{Entry, Reader, Stage};
use crdplane_cluster::resources::CREDENTIALS;
use crdplane_object::Str;
use crdplane_report::is_heartbeat;
use crdplane_store::{Change, Key, Object, Revision};
use parking_lot::{Mutex, MutexGuard};

use crate::operator::{Operator, is_operator};
use crate::plan::{Fault, Mishap, Plan, WriteKind};
use crate::process::Log;
use crate::state::Names;

/// How long events are held back.
pub const HOLD: Duration = Duration::from_millis(1200);

/// Older clients elect a leader by this annotation.
const LEADER: &str = "control-plane.alpha.kubernetes.io/leader";

fn is_lock(object: &Object) -> bool {
    match &*object.key().resource {
        "configmaps" | "endpoints" => object.value().metadata()["annotations"].get(LEADER).is_some(),
        resource => resource.starts_with("leases."),
    }
}

/// Whether it is written over and over by design, or is the server's own.
fn is_noise(object: &Object) -> bool {
    is_heartbeat(&object.key().resource) || object.key().resource == CREDENTIALS || is_lock(object)
}

/// One write of the operator's that changed something.
#[derive(Debug)]
pub struct Write {
    pub step: usize,
    pub user: Str,
    /// It came before the workload began.
    pub is_setting_up: bool,
    verb: &'static str,
    pub key: Key,
    subresource: Str,
}

impl Write {
    pub fn kind(&self, names: &Names) -> WriteKind {
        WriteKind { verb: self.verb, target: names.identify(&self.key), subresource: self.subresource.clone() }
    }
}

/// What happened in a run. Leases and Events are left out.
#[derive(Debug, Default)]
pub struct Trace {
    pub writes: Vec<Write>,
    /// By anybody, each with its step.
    pub changes: Vec<(usize, Arc<Change>)>,
    /// The objects that the operator or the workload wrote.
    pub touched: BTreeSet<Key>,
    pub watched: BTreeSet<Str>,
    pub lists_any_version: bool,
    /// The longest that the operator took to follow a change with a write.
    pub slowest_reaction: Duration,
    /// How many changes there were before the fault, once it has struck.
    pub struck: Option<usize>,
}

pub struct Shared {
    pub operator: Operator,
    pub log: Log,
    pub trace: Trace,
    pub step: usize,
    pub is_setting_up: bool,
    pub last_change: Instant,
    /// When the operator first asked for an object after `last_change`.
    first_look: Instant,
    /// When the operator made its very first request.
    pub first_word: Option<Instant>,
    /// When the operator first asked for an object since it was started.
    pub awake: Option<Instant>,
    /// The users that were killed, until one of them asks for an object again.
    killed: BTreeSet<Str>,
    /// The Leases that each user holds, which its successor would have to wait out.
    leases: BTreeSet<(Str, Key)>,
    pub held_until: Option<Instant>,
    /// The revision, and the types that have it. Without any, all do.
    pub older_view: Option<(Revision, Vec<Str>)>,
}

impl Shared {
    pub fn strike(&mut self, plan: &Plan) {
        self.trace.struck = Some(self.trace.changes.len());
        self.last_change = Instant::now();
        self.log.remark(&plan.to_string());
    }

    pub fn kill(&mut self, users: BTreeSet<Str>) {
        self.operator.kill(&users);
        (self.awake, self.killed) = (None, users);
    }

    /// For how long the operator can have known of the last change. One that polls must have looked since.
    pub fn time_to_react(&self) -> Duration {
        if !self.trace.watched.is_empty() || self.operator.is_absent() {
            self.last_change.elapsed()
        } else if self.first_look > self.last_change {
            self.first_look.elapsed()
        } else {
            Duration::ZERO
        }
    }

    /// A Pod's program takes a moment to end, in which it must have no effect.
    fn is_dead(&self, user: &str) -> bool {
        self.killed.contains(user) && self.operator.is_down()
    }

    /// Those of the users that were killed, or all after a crash.
    pub fn abandoned_leases(&mut self) -> Vec<Key> {
        let is_abandoned = |(user, _): &(Str, Key)| self.killed.is_empty() || self.killed.contains(user);
        self.leases.extract_if(.., is_abandoned).map(|(_, lease)| lease).collect()
    }
}

pub struct Probe {
    plan: Option<(Plan, Arc<Names>)>,
    shared: Mutex<Shared>,
}

impl fmt::Debug for Probe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Probe").field("plan", &self.plan).finish_non_exhaustive()
    }
}

impl Probe {
    pub fn new(operator: Operator, log: Log, plan: Option<(Plan, Arc<Names>)>) -> Self {
        let (trace, first_word, killed, leases, awake, held_until, older_view) = Default::default();
        let last_change = Instant::now();
        let shared = Shared {
            operator,
            log,
            trace,
            step: 0,
            is_setting_up: true,
            last_change,
            first_look: last_change,
            first_word,
            awake,
            killed,
            leases,
            held_until,
            older_view,
        };
        Self { plan, shared: Mutex::new(shared) }
    }

    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock()
    }

    pub fn observe(&self, change: &Arc<Change>) {
        if !is_noise(&change.object) {
            let shared = &mut *self.lock();
            shared.trace.changes.push((shared.step, change.clone()));
        }
    }

    /// The plan, while it has yet to strike in this step.
    fn due(&self, shared: &Shared) -> Option<&Plan> {
        self.plan
            .as_ref()
            .map(|(plan, _)| plan)
            .filter(|plan| plan.step == shared.step && shared.trace.struck.is_none())
    }

    fn mishap_at(&self, shared: &Shared, write: &Write) -> Option<(&Plan, &Mishap)> {
        let (plan, names) = (self.due(shared)?, &self.plan.as_ref()?.1);
        let Fault::AtWrite { kind, earlier, mishap } = &plan.fault else { return None };
        let is_of_kind = |write: &&Write| write.step == plan.step && write.kind(names) == *kind;
        (is_of_kind(&write) && shared.trace.writes.iter().filter(is_of_kind).count() == *earlier)
            .then_some((plan, mishap))
    }
}

fn write_of(attempt: &Attempt<'_>, shared: &Shared) -> Option<Write> {
    let Shared { step, is_setting_up, .. } = *shared;
    let write = || Write {
        step,
        is_setting_up,
        user: attempt.user.into(),
        verb: attempt.verb,
        key: attempt.key.clone(),
        subresource: attempt.subresource.into(),
    };
    (is_operator(attempt.user) && !is_heartbeat(&attempt.key.resource)).then(write)
}

impl Faults for Probe {
    fn before_commit(&self, attempt: &Attempt<'_>) -> Option<Refusal> {
        let shared = &mut *self.lock();
        if shared.is_dead(attempt.user) {
            return Some(Refusal::Failure);
        }
        let write = write_of(attempt, shared)?;
        // The event may go out before the commit returns.
        if let Some(plan) = self.due(shared).filter(|plan| plan.fault == Fault::HoldEvents(write.key.resource.clone()))
        {
            shared.held_until = Some(Instant::now() + HOLD);
            shared.strike(plan);
        }
        let (plan, Mishap::Refuse(refusal)) = self.mishap_at(shared, &write)? else { return None };
        shared.strike(plan);
        Some(*refusal)
    }

    fn loses_reply(&self, attempt: &Attempt<'_>) -> bool {
        let shared = &mut *self.lock();
        if is_operator(attempt.user) && attempt.stored.as_deref().is_some_and(is_lock) {
            shared.leases.insert((attempt.user.into(), attempt.key.clone()));
            return false;
        }
        let Some(write) = write_of(attempt, shared) else { return false };
        let mishap =
            self.mishap_at(shared, &write).filter(|(_, mishap)| matches!(mishap, Mishap::Kill | Mishap::LoseReply));
        shared.trace.slowest_reaction = shared.trace.slowest_reaction.max(shared.last_change.elapsed());
        shared.trace.writes.push(write);
        let Some((plan, mishap)) = mishap else { return false };
        shared.strike(plan);
        if *mishap == Mishap::Kill {
            shared.kill([attempt.user.into()].into());
        }
        true
    }

    fn before_event(&self, user: &str, _: &str, resource: &str) -> Delivery {
        let shared = &mut *self.lock();
        let Some((plan, _)) = self.plan.as_ref().filter(|_| is_operator(user)) else { return Delivery::Now };
        match &plan.fault {
            Fault::ExpireWatch(ended) if ended == resource && self.due(shared).is_some() => {
                shared.strike(plan);
                Delivery::Expired
            }
            Fault::HoldEvents(held) if held != resource => Delivery::Now,
            _ => shared.held_until.map_or(Delivery::Now, Delivery::At),
        }
    }

    fn stale_view(&self, user: &str, resource: &str) -> Option<Revision> {
        let shared = &mut *self.lock();
        let (revision, types) = shared.older_view.clone().filter(|_| is_operator(user))?;
        if !types.is_empty() && !types.iter().any(|name| name.as_str() == resource) {
            return None;
        }
        let until = *shared.held_until.get_or_insert_with(|| Instant::now() + HOLD);
        (Instant::now() < until).then_some(revision)
    }
}

impl Reader for Probe {
    fn read(&self, stage: Stage, entry: &Entry) {
        let (target, shared) = (&entry.target, &mut *self.lock());
        let user = entry.request.as_ref().and(entry.user.as_ref()).map(|user| &user.name);
        if user.is_some_and(|user| is_operator(user)) {
            shared.first_word.get_or_insert_with(Instant::now);
        }
        if let Some(user) = user.filter(|user| is_operator(user) && !shared.is_dead(user))
            && stage == Stage::Received
            && target.path.is_none()
            && target.resource != "leases"
        {
            if shared.first_look <= shared.last_change {
                shared.first_look = Instant::now();
            }
            // One that watches is not at work before it does so again.
            let is_at_work = target.verb == "watch" || shared.trace.watched.is_empty();
            if is_at_work && (shared.killed.is_empty() || shared.killed.contains(user)) {
                shared.killed.clear();
                shared.awake.get_or_insert_with(Instant::now);
            }
            let resource = if target.group.is_empty() {
                target.resource.clone()
            } else {
                format!("{}.{}", target.resource, target.group).into()
            };
            shared.trace.watched.extend((target.verb == "watch").then_some(resource));
            let mut parameters = entry.request.iter().flat_map(|request| request.uri.split(['?', '&']));
            shared.trace.lists_any_version |= target.verb == "list" && parameters.any(|it| it == "resourceVersion=0");
        }
        let changed = entry.changes.iter().filter_map(|change| change.after.as_ref().or(change.before.as_ref()));
        for key in changed.filter(|object| !is_noise(object)).map(|object| object.key()) {
            shared.last_change = Instant::now();
            shared.trace.touched.extend(entry.request.as_ref().map(|_| key.clone()));
        }
    }
}
