//! A number of pods, or a percentage of them.

use crdplane_object::names;

use crate::check::At;

fn percentage(at: &At<'_>) -> Option<i64> {
    at.text().strip_suffix('%').filter(|_| names::percent(at.text()).is_empty())?.parse().ok()
}

/// Returns the number, whichever it is.
pub fn check(at: &At<'_>) -> i64 {
    if at.as_str().is_some() {
        at.check(names::percent)
    } else {
        at.non_negative()
    }
    percentage(at).or(at.text().parse().ok()).unwrap_or(at.int())
}

pub fn at_most_all(at: &At<'_>) {
    if percentage(at) > Some(100) {
        at.invalid("must not be greater than 100%");
    }
}
