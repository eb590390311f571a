//! What the clean runs agree on, and how a run with a fault departs from it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use crdplane_cluster::resources::CLAIMS;
use crdplane_object::Value;
use crdplane_object::text::{counted, excerpt};
use crdplane_store::{Change, ChangeKind};

use crate::plan::{Fault, Plan};
use crate::probe::Trace;
use crate::run::Run;
use crate::state::{CURRENT, Fields, Identity, Names, State, fields_of};
use crate::workload::Workload;

/// Shorter values can be equal by chance.
const RANDOM_LENGTH: usize = 6;

pub struct Model {
    pub clean: Vec<Run>,
    pub names: Arc<Names>,
    pub slowest_reaction: Duration,
    /// The objects that the operator or the workload writes. The rest is the simulation's.
    judged: BTreeSet<Identity>,
    /// For each step, the view of each clean run.
    views: Vec<Vec<View>>,
    /// The fields whose values differ between clean runs, and those that only some have.
    random: BTreeSet<Place>,
    optional: BTreeSet<Place>,
}

type Place = (Identity, String);

/// For each identity: how many objects have it, and the values of each field among them.
type View = BTreeMap<Identity, (usize, BTreeMap<String, Vec<String>>)>;

pub struct Difference {
    /// The same for two runs that went wrong in the same way.
    pub cause: String,
    pub text: String,
    is_absence: bool,
}

impl Difference {
    /// One that is its own cause.
    pub fn new(text: String) -> Self {
        Self { cause: text.clone(), text, is_absence: false }
    }
}

fn shown(identity: &Identity, values: Option<&Vec<String>>) -> String {
    match values {
        None => "nothing".to_owned(),
        Some(_) if identity.0.resource == "secrets" => "a value".to_owned(),
        Some(values) => excerpt(&Value::from(values.join(", "))),
    }
}

/// The map or list that a field is in.
fn container(path: &str) -> &str {
    path.split_once('[')
        .map_or_else(|| path.rsplit_once('.').map_or("", |(container, _)| container), |(container, _)| container)
}

impl Model {
    pub fn new(clean: Vec<Run>) -> Self {
        let names = Arc::new(Names::shared_by(clean.iter().map(Run::keys).collect::<Vec<_>>().iter()));
        let judged = clean.iter().flat_map(|run| &run.trace.touched).map(|key| names.identify(key)).collect();
        let slowest_reaction = clean.iter().map(|run| run.trace.slowest_reaction).min().unwrap_or_default();
        let (views, random, optional) = Default::default();
        let mut model = Self { clean, names, slowest_reaction, judged, views, random, optional };
        let steps = model.clean.iter().map(|run| run.states.len()).min().unwrap_or(0);
        let of_step = |step: usize| {
            model.clean.iter().filter_map(|run| Some(model.view(run.states[step].as_ref()?, &run.trace))).collect()
        };
        model.views = (0..steps).map(of_step).collect();
        for views in &model.views {
            for (identity, (_, fields)) in views.iter().flatten() {
                for (path, values) in fields {
                    for other in views.iter().filter_map(|view| view.get(identity)).map(|(_, fields)| fields.get(path))
                    {
                        if other != Some(values) {
                            if other.is_some() { &mut model.random } else { &mut model.optional }
                                .insert((identity.clone(), path.clone()));
                        }
                    }
                }
            }
        }
        model
    }

    /// Takes in a clean run that was given more time. What it reached is right too.
    pub fn admit(&mut self, patient: &Run) {
        for (step, state) in patient.states.iter().enumerate().take(self.views.len()) {
            let view = state.as_ref().map(|state| self.view(state, &patient.trace));
            self.views[step].extend(view);
        }
    }

    fn is_judged(&self, identity: &Identity, key: &crdplane_store::Key, trace: &Trace) -> bool {
        key.resource == CLAIMS || trace.touched.contains(key) || self.judged.contains(identity)
    }

    fn view(&self, state: &State, trace: &Trace) -> View {
        let mut view = View::new();
        for object in state {
            let identity = self.names.identify(object.key());
            if self.is_judged(&identity, object.key(), trace) {
                let (count, fields) = view.entry(identity).or_default();
                *count += 1;
                for (path, value) in fields_of(object) {
                    let values = fields.entry(path).or_default();
                    values.push(value.as_str().map_or_else(|| value.to_string(), str::to_owned));
                    values.sort();
                }
            }
        }
        view
    }

    pub fn accepts(&self, step: usize, state: &State, trace: &Trace) -> bool {
        self.differences(step, state, trace).is_empty()
    }

    /// From the clean run that it is closest to.
    fn differences(&self, step: usize, state: &State, trace: &Trace) -> Vec<Difference> {
        let (view, clean) = (self.view(state, trace), self.views.get(step).map_or(&[][..], Vec::as_slice));
        let closest =
            clean.iter().map(|expected| self.compare(&view, expected)).min_by_key(Vec::len).unwrap_or_default();
        if closest.is_empty() { self.broken_copies(&view, clean) } else { closest }
    }

    fn compare(&self, found: &View, expected: &View) -> Vec<Difference> {
        let (mut in_existence, mut in_fields, nothing) = (Vec::new(), Vec::new(), Default::default());
        for identity in found.keys().chain(expected.keys()).collect::<BTreeSet<_>>() {
            let [(count, fields), (right_count, right_fields)] =
                [found, expected].map(|view| view.get(identity).unwrap_or(&nothing));
            if count != right_count {
                let is_stuck = fields.contains_key(".metadata.deletionTimestamp");
                let text = match (identity.is_one_object(), count) {
                    (true, 0) => format!("{identity} is missing"),
                    (true, _) if is_stuck => format!("the deletion of {identity} never ends"),
                    (true, _) => format!("{identity} is left over"),
                    (false, _) => {
                        let names = fields
                            .get(".metadata.name")
                            .map(|names| format!(" ({})", names.join(", ")))
                            .unwrap_or_default();
                        format!(
                            "{identity} are {}{names}, and {right_count} without the fault",
                            counted(count, "object")
                        )
                    }
                };
                in_existence.push(Difference {
                    cause: format!("{identity} {}", count > right_count),
                    text,
                    is_absence: count < right_count,
                });
                continue;
            }
            let has_optional_keys = |path: &str| {
                self.optional.iter().any(|(it, other)| it == identity && container(other) == container(path))
            };
            for path in fields.keys().chain(right_fields.keys()).collect::<BTreeSet<_>>() {
                let (values, right, place) =
                    (fields.get(path), right_fields.get(path), (identity.clone(), path.clone()));
                let is_excused = match (values, right) {
                    _ if values == right || self.optional.contains(&place) => true,
                    (Some(values), Some(_)) => self.random.contains(&place) || values.iter().all(|it| it == CURRENT),
                    (Some(_), None) => has_optional_keys(path),
                    (None, _) => false,
                };
                if !is_excused {
                    let [values, right] = [values, right].map(|values| shown(identity, values));
                    let right = if values == right { "another".to_owned() } else { right };
                    let text = format!("{identity} has {values} at {path}, and {right} without the fault");
                    in_fields.push(Difference { cause: format!("{identity} {path}"), ..Difference::new(text) });
                }
            }
        }
        // A status mostly follows from what else is wrong.
        in_fields.sort_by_key(|difference| difference.cause.contains(" .status"));
        in_existence.into_iter().chain(in_fields).collect()
    }

    /// A random value that stands in two places in every clean run, such as a password or a generated name, must still do so.
    fn broken_copies(&self, found: &View, clean: &[View]) -> Vec<Difference> {
        let value = |view: &View, (identity, path): &Place| Some(view.get(identity)?.1.get(path)?.clone());
        let mut copies = BTreeMap::<_, Vec<_>>::new();
        for place in &self.random {
            let values: Option<Vec<_>> = clean.iter().map(|view| value(view, place)).collect();
            if let Some(values) = values.filter(|values| values.iter().flatten().all(|it| it.len() >= RANDOM_LENGTH)) {
                copies.entry(values).or_default().push(place);
            }
        }
        let pairs = copies.values().flat_map(|places| places.iter().zip(&places[1..]));
        let broken = pairs.filter(|(one, other)| value(found, one) != value(found, other));
        let describe = |(&(one, path), &(other, other_path)): (&&Place, &&Place)| {
            let text = format!("{path} of {one} no longer agrees with {other_path} of {other}");
            Difference::new(text)
        };
        broken.map(describe).collect()
    }

    /// What a change does that cannot be undone.
    fn harms(&self, change: &Change, trace: &Trace) -> Vec<String> {
        let identity = self.names.identify(change.object.key());
        let Some(previous) = change.previous.as_ref().filter(|_| self.is_judged(&identity, change.object.key(), trace))
        else {
            return Vec::new();
        };
        if change.kind == ChangeKind::Deleted || change.object.meta().deleting {
            // A surplus object with a generated name may be cleaned up.
            return Vec::from_iter(
                (identity.is_one_object() && !previous.meta().deleting).then(|| format!("{identity} was deleted")),
            );
        }
        let (before, after): (Fields, Fields) = (fields_of(previous), fields_of(&change.object));
        let is_secret = |path: &String| {
            path.starts_with(".data")
                && (identity.0.resource == "secrets" || self.random.contains(&(identity.clone(), path.clone())))
        };
        let replaced =
            before.iter().filter(|(path, value)| is_secret(path) && after.get(*path).is_some_and(|new| new != *value));
        replaced.map(|(path, _)| format!("{path} of {identity} was replaced")).collect()
    }

    fn harms_in(&self, trace: &Trace, steps: std::ops::RangeInclusive<usize>) -> BTreeSet<String> {
        let changes = trace.changes.iter().filter(|(step, _)| steps.contains(step));
        changes.flat_map(|(_, change)| self.harms(change, trace)).collect()
    }

    /// Everything that is wrong with a run in which the fault struck, the most telling first.
    pub fn judge(&self, plan: &Plan, run: &Run, workload: &Workload) -> Vec<Difference> {
        let (trace, mut found) = (&run.trace, Vec::new());
        let Some(struck) = trace.struck else { return found };
        if let Some((step, state)) =
            run.states.iter().enumerate().next_back().and_then(|(step, state)| Some((step, state.as_ref()?)))
        {
            found = self.differences(step, state, trace);
            // What was made and deleted unseen need not leave behind what it usually does, such as a claim.
            if plan.fault == Fault::Down(2) && step == plan.step + 1 && workload.0[step].is_deletion() {
                found.retain(|difference| !difference.is_absence);
            }
        }
        let mut note = |text: String| found.push(Difference::new(text));
        let settled: BTreeSet<_> = run.states.iter().flatten().flatten().map(|object| object.meta().uid).collect();
        let mut passing = BTreeSet::new();
        for (step, change) in &trace.changes[struck..] {
            let meta = change.object.meta();
            if change.previous.is_none() && !settled.contains(meta.uid) {
                passing.insert(meta.uid);
            }
            // A late cache can make an object once more. Nothing is lost if that goes again before anything rests on it.
            if passing.contains(meta.uid) && (change.kind == ChangeKind::Deleted || meta.deleting) {
                continue;
            }
            for harm in self.harms(change, trace) {
                // An operator that was down does the work of earlier steps late.
                let first = if plan.is_down_in(*step) { plan.step } else { *step };
                let is_usual = |run: &Run| self.harms_in(&run.trace, first..=*step).contains(&harm);
                let is_idle = *step == plan.step && matches!(plan.fault, Fault::IdleRestart | Fault::OlderView(..));
                if is_idle || !self.clean.iter().any(is_usual) {
                    note(format!("{harm} in step {}, which no run without the fault did then", step + 1));
                }
            }
            if let Some(previous) =
                change.previous.as_ref().filter(|_| plan.fault == Fault::IdleRestart && *step == plan.step)
            {
                let (identity, before, after) =
                    (self.names.identify(previous.key()), fields_of(previous), fields_of(&change.object));
                let is_changed = |path: &&String| !path.starts_with(".status") && before.get(*path) != after.get(*path);
                if let Some(path) = after
                    .keys()
                    .chain(before.keys())
                    .find(is_changed)
                    .filter(|_| trace.touched.contains(previous.key()))
                {
                    note(format!("{path} of {identity} was changed"));
                }
            }
        }
        if plan.fault == Fault::Down(2) && workload.0[plan.step].is_deletion() {
            let steps = || plan.step..=plan.step + 1;
            let always =
                self.clean.iter().map(|run| self.harms_in(&run.trace, steps())).reduce(|left, right| &left & &right);
            for missed in always.unwrap_or_default().difference(&self.harms_in(trace, steps())) {
                note(format!("without the fault {missed}, and now it survives its owner's deletion"));
            }
        }
        if run.never_settled {
            note("the operator never settles".to_owned());
        }
        if run.failed_test.is_some() {
            note("the test fails".to_owned());
        }
        let mut seen = BTreeSet::new();
        found.retain(|difference| seen.insert(difference.cause.clone()));
        found
    }
}
