//! The faults to try, one for each run.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crdplane_cluster::faults::Refusal;
use crdplane_object::Str;

use crate::model::Model;
use crate::state::Identity;
use crate::workload::{Action, Workload};

/// A kind of write that the operator makes in a step.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct WriteKind {
    pub verb: &'static str,
    pub target: Identity,
    pub subresource: Str,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Mishap {
    Kill,
    Refuse(Refusal),
    LoseReply,
}

/// Each type has a cache of its own, in the server and in the client, so one can lag alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lag {
    AllTypes,
    TypesOfTheStep,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Fault {
    /// At the write of that kind which has `earlier` ones before it in the step.
    AtWrite {
        kind: WriteKind,
        earlier: usize,
        mishap: Mishap,
    },
    /// The events of this type, from the operator's first write to it.
    HoldEvents(Str),
    ExpireWatch(Str),
    /// After the step, a restart on the state just after this earlier one was applied.
    OlderView(usize, Lag),
    /// From the step's start, for this many steps.
    Down(usize),
    /// After the step.
    IdleRestart,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Plan {
    /// Counted from zero.
    pub step: usize,
    pub fault: Fault,
}

impl Plan {
    /// The likeliest to find something come first, in case the time runs out.
    pub fn all(model: &Model, workload: &Workload) -> Vec<Self> {
        let mut plans = Vec::new();
        for (step, action) in workload.0.iter().map(|step| &step.action).enumerate() {
            let mut faults = vec![Fault::IdleRestart];
            let writes = writes_in(model, step);
            for (kind, &count) in &writes {
                let mut mishaps = vec![
                    Mishap::Kill,
                    Mishap::Refuse(Refusal::Failure),
                    Mishap::LoseReply,
                    Mishap::Refuse(Refusal::Throttled),
                ];
                // To a create, 409 says that the object exists, which would be a lie.
                mishaps.extend((kind.verb == "update").then_some(Mishap::Refuse(Refusal::Conflict)));
                for earlier in 0..count {
                    faults.extend(mishaps.iter().map(|mishap| Fault::AtWrite {
                        kind: kind.clone(),
                        earlier,
                        mishap: mishap.clone(),
                    }));
                }
            }
            for resource in model.clean.iter().flat_map(|run| &run.trace.watched).collect::<BTreeSet<_>>() {
                let is_changed = model
                    .clean
                    .iter()
                    .flat_map(|run| &run.trace.changes)
                    .any(|(at, it)| *at == step && it.object.key().resource == *resource);
                faults.extend(is_changed.then(|| Fault::ExpireWatch(resource.clone())));
                let is_written = writes.keys().any(|kind| kind.target.0.resource == *resource);
                faults.extend(is_written.then(|| Fault::HoldEvents(resource.clone())));
            }
            if !matches!(action, Action::Test(_)) {
                faults.extend([1, 2].into_iter().filter(|steps| step + steps <= workload.0.len()).map(Fault::Down));
                // Only a list that takes any version may be answered with an old one.
                let takes_old_views = model.clean.iter().any(|run| run.trace.lists_any_version);
                for lag in [Lag::AllTypes, Lag::TypesOfTheStep] {
                    faults.extend((0..step).filter(|_| takes_old_views).map(|earlier| Fault::OlderView(earlier, lag)));
                }
            }
            plans.extend(faults.into_iter().map(|fault| Self { step, fault }));
        }
        plans.sort_by_key(|plan| match &plan.fault {
            Fault::AtWrite { mishap: Mishap::Refuse(Refusal::Conflict | Refusal::Throttled), .. } => 2,
            Fault::AtWrite { mishap: Mishap::Refuse(_) | Mishap::LoseReply, .. } => 1,
            _ => 0,
        });
        plans
    }

    /// The same from one campaign to the next, and one word to a shell.
    pub fn id(&self) -> String {
        let what = match &self.fault {
            Fault::AtWrite { kind: WriteKind { verb, target, subresource }, earlier, mishap } => {
                let mishap = match mishap {
                    Mishap::Kill => "kill".to_owned(),
                    Mishap::Refuse(refusal) => refusal.code().to_string(),
                    Mishap::LoseReply => "lost-reply".to_owned(),
                };
                let target = target.to_string().replace(" in ", "/").replace('*', "any");
                [mishap, verb.to_string(), target, subresource.to_string(), (earlier + 1).to_string()].join(" ")
            }
            Fault::HoldEvents(resource) => format!("late-events {resource}"),
            Fault::ExpireWatch(resource) => format!("expired-watch {resource}"),
            Fault::OlderView(earlier, Lag::AllTypes) => format!("older-view {}", earlier + 1),
            Fault::OlderView(earlier, Lag::TypesOfTheStep) => format!("older-objects {}", earlier + 1),
            Fault::Down(steps) => format!("down {steps}"),
            Fault::IdleRestart => "restart".to_owned(),
        };
        let words = what.split(|c: char| !c.is_ascii_alphanumeric() && c != '.').filter(|word| !word.is_empty());
        format!("{}-{}", self.step + 1, words.collect::<Vec<_>>().join("-"))
    }

    /// Whether the operator is down during `step`.
    pub fn is_down_in(&self, step: usize) -> bool {
        matches!(self.fault, Fault::Down(steps) if (self.step..self.step + steps).contains(&step))
    }
}

/// How many of each kind a clean run made at most.
fn writes_in(model: &Model, step: usize) -> BTreeMap<WriteKind, usize> {
    let mut most = BTreeMap::new();
    for run in &model.clean {
        let mut counts = BTreeMap::<_, usize>::new();
        run.trace
            .writes
            .iter()
            .filter(|write| write.step == step)
            .for_each(|write| *counts.entry(write.kind(&model.names)).or_default() += 1);
        for (kind, count) in counts {
            let known = most.entry(kind).or_default();
            *known = count.max(*known);
        }
    }
    most
}

impl fmt::Display for Plan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let step = self.step + 1;
        match &self.fault {
            Fault::AtWrite { kind: WriteKind { verb, target, subresource }, earlier, mishap } => {
                let part = if subresource.is_empty() { String::new() } else { format!(" ({subresource})") };
                let number = if *earlier == 0 { String::new() } else { format!(" number {}", earlier + 1) };
                let write = format!("`{} {target}{part}`{number} in step {step}", verb.to_uppercase());
                match mishap {
                    Mishap::Kill => write!(f, "Killed after {write}"),
                    Mishap::Refuse(refusal) => write!(f, "Answered {} to {write}", refusal.code()),
                    Mishap::LoseReply => write!(f, "Lost the reply to {write}"),
                }
            }
            Fault::HoldEvents(resource) => write!(f, "Held back the events of {resource} in step {step}"),
            Fault::ExpireWatch(resource) => write!(f, "Ended the watch of {resource} with 410 in step {step}"),
            Fault::OlderView(earlier, lag) => {
                let view = if *lag == Lag::AllTypes { "a view" } else { "the workload's objects" };
                write!(f, "Restarted after step {step} on {view} from step {}", earlier + 1)
            }
            Fault::Down(1) => write!(f, "Kept down during step {step}"),
            Fault::Down(steps) => write!(f, "Kept down from step {step} to step {}", self.step + steps),
            Fault::IdleRestart => write!(f, "Restarted with nothing to do after step {step}"),
        }
    }
}
