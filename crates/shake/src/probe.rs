//! Sits inside one run's server: records what the operator does, and carries out the plan.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use crdplane_cluster::Call;
use crdplane_cluster::faults::{Attempt, Delivery, Faults, Refusal};
use crdplane_cluster::journal::{Entry, Reader, Stage};
use crdplane_cluster::resources::CREDENTIALS;
use crdplane_object::Str;
use crdplane_report::is_heartbeat;
use crdplane_server::OPERATOR;
use crdplane_store::{Change, Key, Revision};
use parking_lot::{Mutex, MutexGuard};

use crate::operator::Process;
use crate::plan::{Fault, Mishap, Plan, WriteKind};
use crate::state::Names;

/// How long events are held back.
pub const HOLD: Duration = Duration::from_millis(1200);

/// One write of the operator's that changed something.
#[derive(Debug)]
pub struct Write {
    pub step: usize,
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

#[derive(Debug)]
pub struct Shared {
    pub operator: Process,
    pub trace: Trace,
    pub step: usize,
    pub last_change: Instant,
    /// When the operator first asked for an object since it was started.
    pub awake: Option<Instant>,
    /// The Leases that it holds, which its successor would have to wait out.
    pub leases: BTreeSet<Key>,
    pub held_until: Option<Instant>,
    pub older_view: Option<Revision>,
}

impl Shared {
    pub fn strike(&mut self, plan: &Plan) {
        self.trace.struck = Some(self.trace.changes.len());
        self.last_change = Instant::now();
        self.operator.remark(&plan.to_string());
    }

    pub fn kill(&mut self) {
        self.operator.kill();
        self.awake = None;
    }
}

#[derive(Debug)]
pub struct Probe {
    plan: Option<(Plan, Arc<Names>)>,
    shared: Mutex<Shared>,
}

impl Probe {
    pub fn new(operator: Process, plan: Option<(Plan, Arc<Names>)>) -> Self {
        let (trace, leases, last_change) = (Trace::default(), BTreeSet::new(), Instant::now());
        let shared =
            Shared { operator, trace, step: 0, last_change, awake: None, leases, held_until: None, older_view: None };
        Self { plan, shared: Mutex::new(shared) }
    }

    pub fn lock(&self) -> MutexGuard<'_, Shared> {
        self.shared.lock()
    }

    pub fn observe(&self, change: &Arc<Change>) {
        let resource = &change.object.key().resource;
        if !is_heartbeat(resource) && resource != CREDENTIALS {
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

fn write_of(call: &Call<'_>, attempt: &Attempt<'_>, step: usize) -> Option<Write> {
    let write = || Write { step, verb: attempt.verb, key: attempt.key.clone(), subresource: call.subresource.into() };
    (call.user.name == OPERATOR && !is_heartbeat(&attempt.key.resource)).then(write)
}

impl Faults for Probe {
    fn before_commit(&self, call: &Call<'_>, attempt: &Attempt<'_>) -> Option<Refusal> {
        let shared = &mut *self.lock();
        let write = write_of(call, attempt, shared.step)?;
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

    fn loses_reply(&self, call: &Call<'_>, attempt: &Attempt<'_>) -> bool {
        let shared = &mut *self.lock();
        if call.user.name == OPERATOR && attempt.key.resource.starts_with("leases.") {
            shared.leases.insert(attempt.key.clone());
        }
        let Some(write) = write_of(call, attempt, shared.step) else { return false };
        let mishap =
            self.mishap_at(shared, &write).filter(|(_, mishap)| matches!(mishap, Mishap::Kill | Mishap::LoseReply));
        shared.trace.slowest_reaction = shared.trace.slowest_reaction.max(shared.last_change.elapsed());
        shared.trace.writes.push(write);
        let Some((plan, mishap)) = mishap else { return false };
        shared.strike(plan);
        if *mishap == Mishap::Kill {
            shared.kill();
        }
        true
    }

    fn before_event(&self, user: &str, _: &str, resource: &str) -> Delivery {
        let shared = &mut *self.lock();
        let Some((plan, _)) = self.plan.as_ref().filter(|_| user == OPERATOR) else { return Delivery::Now };
        match &plan.fault {
            Fault::ExpireWatch(ended) if ended == resource && self.due(shared).is_some() => {
                shared.strike(plan);
                Delivery::Expired
            }
            Fault::HoldEvents(held) if held != resource => Delivery::Now,
            _ => shared.held_until.map_or(Delivery::Now, Delivery::At),
        }
    }

    fn stale_view(&self, call: &Call<'_>) -> Option<Revision> {
        let shared = &mut *self.lock();
        let revision = shared.older_view.filter(|_| call.user.name == OPERATOR)?;
        let until = *shared.held_until.get_or_insert_with(|| Instant::now() + HOLD);
        (Instant::now() < until).then_some(revision)
    }
}

impl Reader for Probe {
    fn read(&self, stage: Stage, entry: &Entry) {
        let (target, shared) = (&entry.target, &mut *self.lock());
        let is_operator = entry.user.as_ref().is_some_and(|user| user.name == OPERATOR);
        if stage == Stage::Received && is_operator && target.path.is_none() && target.resource != "leases" {
            shared.awake.get_or_insert_with(Instant::now);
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
        for key in changed.map(|object| object.key()).filter(|key| !is_heartbeat(&key.resource)) {
            shared.last_change = Instant::now();
            shared.trace.touched.extend(entry.request.as_ref().map(|_| key.clone()));
        }
    }
}
