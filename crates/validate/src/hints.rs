//! What the author probably meant.

use crdplane_object::go::quote;
use crdplane_object::yaml::needs_quotes;
use crdplane_patch::{Field, Form, Scalar, Type};
use crdplane_resource::Shape;

use crate::locate::{Place, Step};
use crate::report::{Code, Finding};

/// The name that `word` is a slip for: the same but for its case, and an edit for every three letters up to three.
pub fn closest<'a>(word: &str, names: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const MAX_EDITS: usize = 3;
    let (word, allowed) = (word.to_lowercase(), (word.len() / 3).min(MAX_EDITS));
    let near = names.into_iter().filter(|name| name.len().abs_diff(word.len()) <= allowed);
    let measured = near.map(|name| (strsim::osa_distance(&word, &name.to_lowercase()), name));
    measured.filter(|(edits, _)| *edits <= allowed).min().map(|(_, name)| name)
}

/// `root` is the type of the document.
pub fn for_field(finding: &Finding, place: &Place<'_>, root: Shape<'_>, is_secret: bool) -> Option<String> {
    if !place.rest.is_empty() {
        return None;
    }
    match finding.code {
        Code::UnknownField => for_unknown(place, root),
        Code::Invalid => for_value(&finding.message, place, shape_at(root, &place.steps)?, is_secret),
        _ => None,
    }
}

fn for_unknown(place: &Place<'_>, root: Shape<'_>) -> Option<String> {
    let (Step::Key(name), above) = place.steps.split_last()? else { return None };
    if let Some(written) = place.key?.plain_text().filter(|written| name != written) {
        return Some(format!("YAML reads the key {written} as {name}: quote it, {}", quote(written)));
    }
    let parent = shape_at(root, above)?;
    if let Some(meant) = closest(name, names(parent)) {
        return Some(format!("did you mean {}?", quote(meant)));
    }
    let has_it = |shape| names(shape).contains(&name.as_str());
    let outer = above.iter().rposition(|step| matches!(step, Step::Key(_))).and_then(|at| shape_at(root, &above[..at]));
    if outer.is_some_and(has_it) {
        return Some(format!("{} belongs one level up: check the indentation", quote(name)));
    }
    let holds_it = |sibling: &&str| child(parent, sibling).is_some_and(|shape| has_it(shape) || has_it(shape.item()));
    match names(parent).into_iter().filter(holds_it).collect::<Vec<_>>()[..] {
        [holder] => Some(format!("{} belongs inside {}: check the indentation", quote(name), quote(holder))),
        _ => None,
    }
}

fn for_value(message: &str, place: &Place<'_>, wanted: Shape<'_>, is_secret: bool) -> Option<String> {
    let (plain, quoted) = (place.node.plain_text(), place.node.quoted_text());
    let wants_string = match wanted {
        Shape::Custom { schema, .. } => schema.ty == crdplane_schema::Type::String,
        _ => wanted.form() == Form::Scalar(Scalar::String),
    };
    if let Some(text) = plain.filter(|text| wants_string && !matches!(*text, "" | "~" | "null") && needs_quotes(text)) {
        return Some(match is_secret {
            true => "YAML does not read this value as a string: quote it".to_owned(),
            false => format!("YAML does not read {text} as a string: quote it, {}", quote(text)),
        });
    }
    let is_int_or_string = matches!(wanted, Shape::Custom { schema, .. } if schema.int_or_string);
    if let Some(text) = plain.filter(|text| is_int_or_string && text.contains('.') && text.parse::<f64>().is_ok()) {
        return Some(format!("this field takes an integer or a string: quote the fraction, {}", quote(text)));
    }
    let is_meant_bare = |text: &&str| match wanted.form() {
        Form::Scalar(Scalar::Number) => text.parse().is_ok_and(f64::is_finite),
        Form::Scalar(Scalar::Boolean) => matches!(*text, "true" | "false"),
        _ => false,
    };
    if let Some(text) = quoted.filter(is_meant_bare) {
        return Some(format!("the quotes make it a string: write {text}"));
    }
    let is_list = matches!(wanted.form(), Form::AtomicList | Form::KeyedList | Form::Set);
    if is_list && message.contains("of type ") && !place.node.target().is_list() {
        return Some("this field is a list: start each item with `- `".to_owned());
    }
    let choices = message.split_once("supported values: ")?.1.split(", ").map(|choice| choice.trim_matches('"'));
    closest(plain.or(quoted)?, choices).map(|meant| format!("did you mean {}?", quote(meant)))
}

fn shape_at<'s>(root: Shape<'s>, steps: &[Step]) -> Option<Shape<'s>> {
    steps.iter().try_fold(root, |shape, step| match step {
        Step::Key(name) => child(shape, name),
        Step::Index(_) => Some(shape.item()),
    })
}

fn child<'s>(shape: Shape<'s>, name: &str) -> Option<Shape<'s>> {
    match shape.field(name) {
        Field::Declared(child) | Field::Extra(child) => Some(child),
        Field::Unknown => None,
    }
}

/// The fields that a type declares.
fn names(shape: Shape<'_>) -> Vec<&str> {
    match shape {
        Shape::Custom { schema, is_resource, .. } => {
            let implied = ["apiVersion", "kind", "metadata"].into_iter();
            let implied = implied.filter(|name| is_resource && schema.property(name).is_none());
            schema.properties.iter().map(|(name, _)| name.as_str()).chain(implied).collect()
        }
        Shape::Struct { message, .. } => message.fields().iter().map(|field| field.name).collect(),
        _ => Vec::new(),
    }
}
