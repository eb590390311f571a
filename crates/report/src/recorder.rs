//! The reader of the journal.

use crdplane_cluster::Cluster;
use crdplane_cluster::journal::{Detail, Entry, Reader, Remark, Stage};
use crdplane_object::{Value, value};
use parking_lot::Mutex;

use crate::clients::{Clients, Need};
use crate::finding::{Check, Finding, Findings};
use crate::leftovers::Leftovers;
use crate::loops::Loops;
use crate::report::Report;
use crate::roles::Roles;
use crate::step::{Step, failure_of, key_of, need_of};
use crate::timeline::{self, Timeline};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Moment {
    /// The clients are still at work.
    Meanwhile,
    End,
}

#[derive(Default)]
pub struct Recorder {
    roles: Option<Roles>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    clients: Clients,
    findings: Findings,
    loops: Loops,
    leftovers: Leftovers,
    timeline: Option<Timeline>,
}

impl Recorder {
    /// Only the page needs the timeline.
    pub fn new(roles: Option<Roles>, keeps_timeline: bool) -> Self {
        Self {
            roles,
            state: Mutex::new(State { timeline: keeps_timeline.then(Timeline::default), ..State::default() }),
        }
    }

    pub(crate) fn witness(&self, step: Step) {
        let State { clients, findings, loops, timeline, .. } = &mut *self.state.lock();
        loops.read(&step, clients, findings);
        timeline.iter_mut().for_each(|timeline| timeline.push(step.clone()));
    }

    /// Without the cluster, what stays behind is not checked.
    pub fn report(&self, cluster: Option<&Cluster>, moment: Moment) -> Report {
        let state = self.state.lock();
        let (mut findings, clients) = (state.findings.clone(), state.clients.clone());
        cluster.inspect(|cluster| state.leftovers.report(cluster, moment, &mut findings));
        drop(state);
        self.roles.iter().for_each(|roles| roles.compare(&clients, &mut findings));
        let mut findings = findings.into_vec();
        // Any right may still be needed.
        findings.retain(|finding| moment == Moment::End || finding.check != Check::UnusedVerb);
        Report { findings, clients }
    }

    /// What the page shows: the report, and the steps from number `first` on.
    pub fn page_data(&self, report: &Report, first: usize) -> Value {
        let state = self.state.lock();
        let (steps, next) = state.timeline.as_ref().map(|timeline| timeline.since(first)).unwrap_or_default();
        let dropped = state.timeline.as_ref().map_or(0, |timeline| timeline.dropped);
        drop(state);
        let steps: Value = timeline::to_values(&steps).collect();
        value!({"report": report.to_value(), "steps": steps, "next": next, "dropped": dropped})
    }
}

impl Reader for Recorder {
    fn detail(&self, entry: &Entry) -> Detail {
        if entry.target.path.is_some() { Detail::Outline } else { Detail::Request }
    }

    fn read(&self, stage: Stage, entry: &Entry) {
        // A stream counts when it begins.
        let is_stream = entry.outcome.is_some_and(|outcome| outcome.is_stream);
        if entry.target.path.is_some() || stage != if is_stream { Stage::Streaming } else { Stage::Complete } {
            return;
        }
        // The page asks `doctor`, which must not show up in it.
        if entry.changes.is_empty() && entry.request.as_ref().is_some_and(|it| it.user_agent.starts_with("crdplane/")) {
            return;
        }
        let State { clients, findings, loops, leftovers, timeline } = &mut *self.state.lock();
        let Some(client) = clients.of(entry) else { return };
        let (need, target, code) = (need_of(&entry.target), &entry.target, entry.outcome.map_or(0, |it| it.code));
        let mut found = |check, message, detail| {
            findings.add(Finding { detail, ..Finding::new(check, &client, &key_of(entry), message) });
        };
        let is_denied = entry.decision.as_ref().is_some_and(|decision| !decision.allowed)
            || code == 403 && failure_of(entry).contains("is attempting to grant RBAC permissions");
        let may_not_create = entry.remarks.iter().any(|remark| matches!(remark, Remark::MayNotCreate));
        if is_denied || may_not_create {
            let verb = if may_not_create { "create" } else { &need.verb };
            found(Check::Denied, format!("was denied {verb} on {}", need.type_name()), failure_of(entry).into());
        }
        for remark in entry.remarks.iter().filter(|_| client.is_operator()) {
            match remark {
                Remark::Pruned(path) => {
                    let message =
                        format!("writes {} to {}, and the server drops it", without_indices(path), need.type_name());
                    found(Check::PrunedField, message, String::new());
                }
                Remark::MayNotCreate => {}
                Remark::Deprecated(warning) => {
                    let message =
                        format!("uses the deprecated version {} of {}", target.version, key_of(entry).resource);
                    found(Check::DeprecatedApi, message, warning.clone());
                }
            }
        }
        if !client.is_server {
            // An apply that creates needs both rights.
            if may_not_create || code == 201 && need.verb != "create" {
                clients.count(&client, Need { verb: "create".into(), ..need.clone() }, &target.namespace, &target.name);
            }
            clients.count(&client, need, &target.namespace, &target.name);
        }
        for step in Step::all_of(entry, &client) {
            loops.read(&step, clients, findings);
            leftovers.read(&step, clients);
            if let Some(timeline) = timeline.as_mut().filter(|_| !step.key.resource.starts_with("leases.")) {
                timeline.push(step);
            }
        }
    }
}

/// `items[].size` for `items[3].size`, so that all items are one finding.
fn without_indices(path: &str) -> String {
    let parts = path.split('[').enumerate();
    let parts = parts
        .map(|(place, part)| if place == 0 { part } else { part.trim_start_matches(|c: char| c.is_ascii_digit()) });
    parts.collect::<Vec<_>>().join("[")
}
