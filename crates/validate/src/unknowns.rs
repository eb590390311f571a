//! Values that are filled in later: `${VARIABLES}`, placeholders, and what SOPS has encrypted. All the rest of an
//! object is checked.

use std::collections::{HashMap, HashSet};

use crdplane_object::{Str, Value};

use crate::placeholders::{self, Placeholders};
use crate::report::{Code, Finding, Reason};
use crate::write::Written;

const VARIABLE: &str = "${";
const ENCRYPTED: &str = "ENC[";
const VARIABLE_EXCUSE: &str = "not checked, because it has a variable that must be filled in before it is applied";
/// A finding counts only if each of these brings it about. With four digits, each is a name, a quantity and base64 alike.
const GUESSES: [i64; 3] = [1111, 1, 5];

pub fn may_be_in(text: &str) -> bool {
    text.contains(VARIABLE) || text.contains(ENCRYPTED)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mark {
    Variable,
    Encrypted,
    Placeholder,
}

impl Mark {
    fn of(value: &Value, placeholders: &Placeholders<'_>) -> Option<Self> {
        // A script or a configuration file has its own variables.
        match value.as_str().filter(|text| !text.contains('\n')) {
            Some(text) if text.contains(VARIABLE) => Some(Self::Variable),
            Some(text) if text.contains(ENCRYPTED) => Some(Self::Encrypted),
            _ => placeholders.include(value).then_some(Self::Placeholder),
        }
    }

    fn excuse(self, field: &str) -> Option<Finding> {
        let not_checked = |why| Finding::about(Code::NotChecked, field, why);
        match self {
            Self::Variable => Some(not_checked(VARIABLE_EXCUSE)),
            Self::Encrypted => None,
            Self::Placeholder => Some(not_checked(placeholders::EXCUSE).because(Reason::Placeholder)),
        }
    }
}

/// What takes the place of a value that its field cannot hold, in the order of trying.
#[derive(Clone, Copy, PartialEq, Eq)]
enum StandIn {
    Text,
    Number,
    Boolean,
    /// For a list or a mapping.
    Nothing,
}

impl StandIn {
    const fn after(tried: Option<Self>) -> Option<Self> {
        match tried {
            None => Some(Self::Text),
            Some(Self::Text) => Some(Self::Number),
            Some(Self::Number) => Some(Self::Boolean),
            Some(Self::Boolean) => Some(Self::Nothing),
            Some(Self::Nothing) => None,
        }
    }

    fn value(self, guess: i64) -> Value {
        match self {
            Self::Text => format!("{guess:04}").into(),
            Self::Number => guess.into(),
            Self::Boolean => (guess == 1).into(),
            Self::Nothing => Value::Null,
        }
    }
}

struct Unknown {
    mark: Mark,
    /// Keys, and the indexes of lists.
    steps: Vec<Str>,
    /// The same, joined by dots.
    field: String,
    stand_in: Option<StandIn>,
}

impl Unknown {
    fn fill(&self, object: &mut Value, guess: i64) {
        if let Some((stand_in, slot)) = self.stand_in.zip(slot(object, &self.steps)) {
            *slot = stand_in.value(guess);
        }
    }

    /// `field` is the finding's, with dots.
    fn may_explain(&self, finding: &Finding, field: &str) -> bool {
        let message = &finding.message;
        let is_within = |outer: &str, inner: &str| inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.'));
        let is_around = field.is_empty() || is_within(field, &self.field);
        // A rule or a policy judges a whole object, and does not say which part it minds.
        let is_rule =
            |shown: &str| !shown.starts_with('"') || shown.starts_with("\"object\"") || shown.starts_with("\"array\"");
        let is_by_rule = || message.split_once("Invalid value: ").is_some_and(|(_, shown)| is_rule(shown));
        let misses_it = || {
            let is_near = is_around || is_within(&self.field.replace("stringData", "data"), field);
            finding.code == Code::Denied
                || is_near && finding.is(Reason::Required)
                || finding.is(Reason::NotFound)
                || message.contains("does not match")
        };
        self.field == field
            || is_around && (is_by_rule() || finding.is(Reason::Policy))
            || self.stand_in == Some(StandIn::Nothing) && misses_it()
            // No stand-in is a certificate.
            || self.stand_in.is_some() && finding.code == Code::ServerWarning && is_within("data", &self.field)
    }
}

/// The findings of `submit` that hold whatever the unknown values are, and warnings on what was not checked.
pub fn submit_around(
    mut object: Value,
    placeholders: &Placeholders<'_>,
    submit: impl Fn(Value) -> Written,
) -> (Written, Vec<Finding>) {
    if object["sops"].as_map().is_some() {
        object.remove("sops");
    }
    let (mut unknowns, mut excuses) = (Vec::new(), Vec::new());
    find(&object, placeholders, &mut Vec::new(), &mut unknowns);
    let mut written = submit(object.clone());
    while replace_misfits(&written, &mut object, &mut unknowns, &mut excuses) {
        written = submit(object.clone());
    }
    // Much that looks like a placeholder is none, such as `$(POD_IP)`, unless its field takes no text.
    unknowns.retain(|unknown| unknown.mark != Mark::Placeholder || unknown.stand_in.is_some());
    let is_doubtful = |finding: &mut Finding| {
        let field = dotted(&finding.field);
        let quotes_one = !unknowns.is_empty() && may_be_in(&finding.message);
        finding.code != Code::UnknownField
            && (quotes_one || unknowns.iter().any(|unknown| unknown.may_explain(finding, &field)))
    };
    let doubtful = written.findings.extract_if(.., is_doubtful).filter(|it| it.message.contains(VARIABLE));
    excuses.extend(doubtful.filter_map(|it| Mark::Variable.excuse(&it.field)));
    if unknowns.iter().any(|unknown| unknown.stand_in.is_some()) {
        written.object = None;
        for guess in &GUESSES[1..] {
            if written.findings.is_empty() {
                break;
            }
            unknowns.iter().for_each(|unknown| unknown.fill(&mut object, *guess));
            let again = HashSet::<String>::from_iter(submit(object.clone()).findings.into_iter().map(|it| it.message));
            written.findings.retain(|finding| again.contains(&finding.message));
        }
    }
    (written, excuses)
}

/// A value of the wrong type keeps the server from looking further. Returns whether one got another stand-in.
fn replace_misfits(
    written: &Written,
    object: &mut Value,
    unknowns: &mut [Unknown],
    excuses: &mut Vec<Finding>,
) -> bool {
    let misfits = written.findings.iter().filter(|it| !written.is_decoded || it.is_about_type());
    let misfits: HashMap<_, _> = misfits.map(|finding| (dotted(&finding.field), &finding.field)).collect();
    let mut has_changed = false;
    for unknown in unknowns {
        if let Some((field, next)) = misfits.get(&unknown.field).zip(StandIn::after(unknown.stand_in)) {
            excuses.extend(unknown.mark.excuse(field).filter(|_| unknown.stand_in.is_none()));
            (unknown.stand_in, has_changed) = (Some(next), true);
            unknown.fill(object, GUESSES[0]);
        }
    }
    has_changed
}

/// The server writes a key of a map now with a dot and now in brackets.
fn dotted(field: &str) -> String {
    field.replace('[', ".").replace(']', "")
}

fn find(value: &Value, placeholders: &Placeholders<'_>, steps: &mut Vec<Str>, found: &mut Vec<Unknown>) {
    if let Some(mark) = Mark::of(value, placeholders) {
        found.push(Unknown { mark, steps: steps.clone(), field: steps.join("."), stand_in: None });
    }
    let items = value.items().iter().enumerate().map(|(index, item)| (index.to_string().into(), item));
    for (step, child) in value.entries().map(|(key, child)| (Str::from(key), child)).chain(items) {
        steps.push(step);
        find(child, placeholders, steps, found);
        steps.pop();
    }
}

fn slot<'a>(object: &'a mut Value, steps: &[Str]) -> Option<&'a mut Value> {
    steps.iter().try_fold(object, |value, step| match value {
        Value::List(items) => items.get_mut(step.parse::<usize>().ok()?),
        other => other.get_mut(step),
    })
}
