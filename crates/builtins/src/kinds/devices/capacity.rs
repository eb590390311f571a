//! How much of a shared device one may ask for.

use std::collections::HashSet;

use crdplane_object::FieldError;
use crdplane_object::quantity::Quantity;
use crdplane_object::release::Change;

use super::each_of;
use crate::check::{At, quantity};

pub fn check(capacity: &At<'_>, is_shared: bool) {
    let Some(policy) = capacity.optional("requestPolicy") else { return };
    let whole = quantity(&capacity["value"]);
    match (policy.optional("validValues"), policy.optional("validRange"), policy.optional("default")) {
        _ if !is_shared => policy.forbidden("allowMultipleAllocations must be true"),
        (Some(_), Some(_), _) => policy.forbidden(
            r#"exactly one policy can be specified, cannot specify "validValues" and "validRange" at the same time"#,
        ),
        (Some(_), _, None) => policy.field("default").required("required when validValues is defined"),
        (_, Some(_), None) => policy.field("default").required("required when validRange is defined"),
        (Some(list), _, Some(default)) => choices(&list, &quantity(&default), &whole),
        (_, Some(bounds), Some(default)) => range(&bounds, &bounds.field("default").holding(default.value), &whole),
        (None, None, _) => {}
    }
}

fn choices(list: &At<'_>, default: &Quantity, whole: &Quantity) {
    for (choice, _) in list.each().skip(1).zip(list.items()).filter(|(it, before)| quantity(before) > quantity(it)) {
        choice.invalid("values must be sorted in ascending order");
    }
    let is_examined = each_of(list, 10, |choice| {
        if quantity(choice) > *whole {
            choice.invalid(format!("option is larger than capacity value: {whole}"));
        }
    });
    let mut seen = HashSet::new();
    for choice in list.each().filter(|_| is_examined) {
        if let Some(count) = seen.replace(count(&choice)) {
            choice.holding(&count.to_string().into()).duplicate();
        }
    }
    if !is_examined || list.items().iter().all(|choice| quantity(choice) != *default) {
        list.invalid_as(default.to_string(), "default value is not valid according to the requestPolicy");
    }
}

fn range(at: &At<'_>, default: &At<'_>, whole: &Quantity) {
    let Some(least) = at.require_because("min", "required when validRange is defined") else { return };
    let (most, step, is_revised) = (at.optional("max"), at.optional("step"), at.has(Change::DeviceRulesRevised));
    for (name, bound) in [("min", Some(least)), ("max", most)] {
        let excess = bound.filter(|it| quantity(it) > *whole);
        excess.inspect(|it| it.invalid(format!("{name} is larger than capacity value: {whole}")));
    }
    let blame_default = |bound: &At<'_>, fault: &str| {
        let place = if is_revised { default.path } else { bound.path };
        at.push(FieldError::invalid(place, default.value, format!("{fault}: {}", bound.text())));
    };
    if quantity(default) < quantity(&least) {
        blame_default(&least, "default is less than min");
    }
    if let Some(most) = most {
        if quantity(&least) > quantity(&most) {
            most.invalid_as(least.value, format!("min is larger than max: {}", most.text()));
        }
        if quantity(default) > quantity(&most) {
            blame_default(&most, "default is more than max");
        }
    }

    let Some(step) = step else { return };
    if is_revised && quantity(&step).sign() <= 0 {
        return step.invalid("must be greater than zero");
    }
    if let Some(first) = quantity(&least).checked_add(&quantity(&step)).filter(|first| first > whole) {
        step.invalid(format!("one step {first} is larger than capacity value: {whole}"));
    }
    let faults = at.fault_count();
    for amount in [*default, least, step].iter().chain(&most).filter(|_| is_revised) {
        amount.non_negative_quantity();
        if quantity(amount) > i64::MAX.into() {
            amount.invalid(format!("must not be larger than {}", i64::MAX));
        }
    }
    let is_off = |end: &At<'_>| (count(end) - count(&least)).checked_rem(count(&step)).is_some_and(|rest| rest != 0);
    if at.fault_count() == faults {
        for end in [Some(*default), most].into_iter().flatten().filter(is_off) {
            let detail = format!("value is not a multiple of a given step ({}) from ({})", step.text(), least.text());
            step.invalid_as(end.value, detail);
        }
    }
}

/// In whole units, rounded up.
fn count(amount: &At<'_>) -> i128 {
    quantity(amount).scaled(0).unwrap_or(0).into()
}
