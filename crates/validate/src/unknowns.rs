//! Values that are filled in later: `${VARIABLES}`, and what SOPS has encrypted. All the rest of an object is checked.

use std::collections::HashMap;

use crdplane_object::{Str, Value};

use crate::report::{Code, Finding};
use crate::write::Written;

const VARIABLE: &str = "${";
const ENCRYPTED: &str = "ENC[";
/// It is a name, a quantity, a port and base64 alike.
const STAND_IN: i64 = 1111;

pub fn may_be_in(text: &str) -> bool {
    text.contains(VARIABLE) || text.contains(ENCRYPTED)
}

struct Unknown {
    /// Keys, and the indexes of lists.
    steps: Vec<Str>,
    /// The same, joined by dots.
    field: String,
    stand_ins_tried: usize,
}

/// The findings of `submit` that hold whatever the unknown values are, and the fields that were excused.
pub fn submit_around(mut object: Value, submit: impl Fn(Value) -> Written) -> (Written, Vec<String>) {
    if object["sops"].as_map().is_some() {
        object.remove("sops");
    }
    let mut unknowns = Vec::new();
    find(&object, &mut Vec::new(), &mut unknowns);
    let stand_ins = [STAND_IN.to_string().into(), STAND_IN.into(), false.into(), Value::Null];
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
                excused.extend(
                    (unknown.stand_ins_tried == 0 && slot.text().contains(VARIABLE))
                        .then(|| misfits[&unknown.field].clone()),
                );
                (*slot, has_changed) = (stand_in.clone(), true);
                unknown.stand_ins_tried += 1;
            }
        }
        if has_changed {
            continue;
        }
        let doubtful = written.findings.extract_if(.., |finding| depends_on(finding, &unknowns));
        excused.extend(doubtful.filter(|it| it.message.contains(VARIABLE)).map(|it| it.field));
        if unknowns.iter().any(|unknown| unknown.stand_ins_tried > 0) {
            written.object = None;
        }
        return (written, excused);
    }
}

fn depends_on(finding: &Finding, unknowns: &[Unknown]) -> bool {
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
                || unknown.stand_ins_tried > 0 && message.contains(&STAND_IN.to_string())
                || (is_rule || is_policy && message.contains("denied request")) && is_around(unknown)
        })
}

/// The server writes a key of a map now with a dot and now in brackets.
fn dotted(field: &str) -> String {
    field.replace('[', ".").replace(']', "")
}

fn find(value: &Value, steps: &mut Vec<Str>, found: &mut Vec<Unknown>) {
    // A script or a configuration file has its own variables.
    if value.as_str().is_some_and(|text| may_be_in(text) && !text.contains('\n')) {
        found.push(Unknown { steps: steps.clone(), field: steps.join("."), stand_ins_tried: 0 });
    }
    let items = value.items().iter().enumerate().map(|(index, item)| (index.to_string().into(), item));
    for (step, child) in value.entries().map(|(key, child)| (Str::from(key), child)).chain(items) {
        steps.push(step);
        find(child, steps, found);
        steps.pop();
    }
}

fn slot<'a>(object: &'a mut Value, steps: &[Str]) -> Option<&'a mut Value> {
    steps.iter().try_fold(object, |value, step| match value {
        Value::List(items) => items.get_mut(step.parse::<usize>().ok()?),
        other => other.get_mut(step),
    })
}
