//! Values that are filled in later: `${VARIABLES}`, placeholders, and what SOPS has encrypted. All the rest of an
//! object is checked.

use std::collections::HashMap;

use crdplane_object::{Str, Value};

use crate::placeholders;
use crate::report::{Code, Finding};
use crate::write::Written;

const VARIABLE: &str = "${";
const ENCRYPTED: &str = "ENC[";
const VARIABLE_EXCUSE: &str = "not checked, because it has a variable that must be filled in before it is applied";
/// It is a name, a quantity, a port and base64 alike.
const STAND_IN: i64 = 1111;
/// Text, a number, a boolean, and nothing.
const STAND_INS: usize = 4;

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
    fn of(value: &Value, has_placeholders: bool) -> Option<Self> {
        // A script or a configuration file has its own variables.
        match value.as_str().filter(|text| !text.contains('\n')) {
            Some(text) if text.contains(VARIABLE) => Some(Self::Variable),
            Some(text) if text.contains(ENCRYPTED) => Some(Self::Encrypted),
            _ => (has_placeholders && placeholders::stands_for(value)).then_some(Self::Placeholder),
        }
    }

    fn excuse(self, field: &str) -> Option<Finding> {
        let why = match self {
            Self::Variable => VARIABLE_EXCUSE,
            Self::Encrypted => return None,
            Self::Placeholder => placeholders::EXCUSE,
        };
        Some(Finding::about(Code::NotChecked, field, why))
    }
}

struct Unknown {
    mark: Mark,
    /// Keys, and the indexes of lists.
    steps: Vec<Str>,
    /// The same, joined by dots.
    field: String,
    stand_ins_tried: usize,
}

impl Unknown {
    /// Whether a finding on another field may be due to the stand-in.
    fn may_have_caused(&self, finding: &Finding) -> bool {
        let problem = finding.message.strip_prefix(&finding.field).unwrap_or(&finding.message);
        let is_named = |name: &Str| {
            name.parse::<usize>().is_err() && problem.split(|c: char| !c.is_alphanumeric()).any(|word| word == name)
        };
        let is_beside = |top: &Str| finding.field.split(['.', '[']).next() == Some(top);
        match self.stand_ins_tried {
            0 => false,
            // A whole list or mapping is missing, which anything around it may refer to.
            STAND_INS => self.steps.first().is_some_and(is_beside) && !finding.is_about_type(),
            _ => problem.contains(&STAND_IN.to_string()) || self.steps.last().is_some_and(is_named),
        }
    }
}

/// The findings of `submit` that hold whatever the unknown values are, and warnings on what was not checked.
pub fn submit_around(
    mut object: Value,
    has_placeholders: bool,
    submit: impl Fn(Value) -> Written,
) -> (Written, Vec<Finding>) {
    if object["sops"].as_map().is_some() {
        object.remove("sops");
    }
    let mut unknowns = Vec::new();
    find(&object, has_placeholders, &mut Vec::new(), &mut unknowns);
    let stand_ins: [Value; STAND_INS] = [STAND_IN.to_string().into(), STAND_IN.into(), false.into(), Value::Null];
    let mut excused = Vec::new();
    loop {
        let (mut written, mut has_changed) = (submit(object.clone()), false);
        // A value of the wrong type keeps the server from looking further.
        let misfits = written.findings.iter().filter(|it| !written.is_decoded || it.is_about_type());
        let misfits: HashMap<_, _> = misfits.map(|finding| (dotted(&finding.field), &finding.field)).collect();
        for unknown in unknowns.iter_mut().filter(|unknown| misfits.contains_key(&unknown.field)) {
            if let Some((slot, stand_in)) =
                slot(&mut object, &unknown.steps).zip(stand_ins.get(unknown.stand_ins_tried))
            {
                excused.extend(unknown.mark.excuse(misfits[&unknown.field]).filter(|_| unknown.stand_ins_tried == 0));
                (*slot, has_changed) = (stand_in.clone(), true);
                unknown.stand_ins_tried += 1;
            }
        }
        if has_changed {
            continue;
        }
        // Much that looks like a placeholder is none, such as `$(POD_IP)`, unless its field takes no text.
        unknowns.retain(|unknown| unknown.mark != Mark::Placeholder || unknown.stand_ins_tried > 0);
        let is_decoded = written.is_decoded;
        let doubtful = written.findings.extract_if(.., |finding| depends_on(finding, &unknowns, is_decoded));
        excused.extend(
            doubtful.filter(|it| it.message.contains(VARIABLE)).filter_map(|it| Mark::Variable.excuse(&it.field)),
        );
        if unknowns.iter().any(|unknown| unknown.stand_ins_tried > 0) {
            written.object = None;
        }
        return (written, excused);
    }
}

fn depends_on(finding: &Finding, unknowns: &[Unknown], is_decoded: bool) -> bool {
    let (field, message) = (dotted(&finding.field), &finding.message);
    if finding.code == Code::UnknownField || unknowns.is_empty() {
        return false;
    }
    // A rule or a policy judges a whole object, and does not say which part it minds.
    let shown = message.split_once("Invalid value: ").map(|(_, shown)| shown);
    let is_rule =
        shown.is_some_and(|it| !it.starts_with('"') || it.starts_with("\"object\"") || it.starts_with("\"array\""));
    let is_around = |unknown: &Unknown| field.is_empty() || unknown.field.starts_with(&format!("{field}."));
    let is_policy = finding.code == Code::Denied;
    may_be_in(message)
        || unknowns.iter().any(|unknown| {
            unknown.field == field
                || is_decoded && unknown.may_have_caused(finding)
                || (is_rule || is_policy && message.contains("denied request")) && is_around(unknown)
        })
}

/// The server writes a key of a map now with a dot and now in brackets.
fn dotted(field: &str) -> String {
    field.replace('[', ".").replace(']', "")
}

fn find(value: &Value, has_placeholders: bool, steps: &mut Vec<Str>, found: &mut Vec<Unknown>) {
    if let Some(mark) = Mark::of(value, has_placeholders) {
        found.push(Unknown { mark, steps: steps.clone(), field: steps.join("."), stand_ins_tried: 0 });
    }
    let items = value.items().iter().enumerate().map(|(index, item)| (index.to_string().into(), item));
    for (step, child) in value.entries().map(|(key, child)| (Str::from(key), child)).chain(items) {
        steps.push(step);
        find(child, has_placeholders, steps, found);
        steps.pop();
    }
}

fn slot<'a>(object: &'a mut Value, steps: &[Str]) -> Option<&'a mut Value> {
    steps.iter().try_fold(object, |value, step| match value {
        Value::List(items) => items.get_mut(step.parse::<usize>().ok()?),
        other => other.get_mut(step),
    })
}
