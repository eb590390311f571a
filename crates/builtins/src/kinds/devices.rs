//! Dynamic resource allocation: the devices that drivers offer, their classes, and the claims on them.

mod capacity;
pub mod claim;
pub mod slice;
pub mod taint;

use std::collections::HashSet;
use std::sync::LazyLock;

use crdplane_cel::{CompileError, Environment, Type};
use crdplane_object::release::Change;
use crdplane_object::{FieldError, names};

use crate::check::At;
use crate::pod::vendors::driver_name;
use crate::rules::Rules;

const MAX_ITEMS: usize = 32;
const MAX_BYTES: usize = 10 << 10;

pub const CLASS: Rules = Rules {
    validate: |at, _| {
        selectors(&at.field("spec.selectors"));
        each_of(&at.field("spec.config"), MAX_ITEMS, configuration);
        at.optional("spec.extendedResourceName").inspect(extended_resource);
    },
    ..Rules::COUNTED
};

fn extended_resource(name: &At<'_>) {
    let text = name.text();
    if !text.contains('/')
        || text.contains("kubernetes.io/")
        || text.starts_with("requests.")
        || !names::is_qualified(&format!("requests.{text}"))
    {
        name.invalid("must be a valid extended resource name");
    }
}

/// Whether its items were looked at.
fn each_of(list: &At<'_>, most: usize, check: impl Fn(&At<'_>)) -> bool {
    let is_examined = list.max_items(most) || !list.has(Change::DeviceListsCheckedWhole);
    list.each().filter(|_| is_examined).for_each(|item| check(&item));
    is_examined
}

/// As [`each_of`], for texts that differ.
fn each_distinct(list: &At<'_>, most: usize, check: impl Fn(&At<'_>)) {
    if each_of(list, most, check) {
        list.no_repeats();
    }
}

/// Reports the items whose `key` repeats an earlier one's.
fn distinct(list: &At<'_>, key: &str) {
    if !list.has(Change::DeviceListsCheckedWhole) {
        return list.distinct(key, |name| name.duplicate());
    }
    let mut seen = HashSet::new();
    for item in list.each().filter(|item| !seen.insert(item.value[key].text())) {
        item.holding(&item.value[key]).duplicate();
    }
}

/// As [`each_of`], for items whose names differ.
fn each_named(list: &At<'_>, most: usize, check: impl Fn(&At<'_>)) {
    let is_examined = each_of(list, most, |item| {
        item.field("name").check(names::dns_label);
        check(item);
    });
    if is_examined {
        distinct(list, "name");
    }
}

fn selectors(list: &At<'_>) {
    each_of(list, MAX_ITEMS, |selector| {
        selector.require("cel").inspect(|cel| expression(&cel.field("expression")));
    });
}

fn expression(at: &At<'_>) {
    static DEVICE: LazyLock<Environment> = LazyLock::new(|| {
        let by_domain = |value| Type::map(Type::String, Type::map(Type::String, value));
        let fields = [
            ("driver", Type::String),
            ("allowMultipleAllocations", Type::Bool),
            ("attributes", by_domain(Type::Dyn)),
            ("capacity", by_domain(Type::Opaque("kubernetes.Quantity"))),
        ];
        Environment::new().variable("device", Type::object("kubernetes.DRADevice", fields))
    });
    if at.text().len() > MAX_BYTES {
        return at.max_bytes(MAX_BYTES);
    }
    // Only these expressions have `cel.bind`, which the checker lacks.
    if at.text().contains("cel.bind") && crdplane_cel::check_syntax(at.text()).is_ok() {
        return;
    }
    let environment = DEVICE.clone().of_release(at.release());
    match environment.check(at.text()) {
        Ok(checked) if matches!(checked.result_type(), Type::Bool | Type::Dyn) => {}
        Ok(checked) => at.invalid(format!("must evaluate to bool or the unknown type, not {}", checked.result_type())),
        Err(issues) => at.invalid(CompileError::from(issues).to_string()),
    }
}

fn configuration(at: &At<'_>) {
    if let Some(opaque) = at.require("opaque") {
        driver_name(&opaque.field("driver"));
        match opaque.field("parameters") {
            absent if absent.is_null() => absent.required(""),
            parameters => free_object(&parameters),
        }
    }
}

/// JSON that only the driver understands.
fn free_object(at: &At<'_>) {
    if at.to_string().len() > MAX_BYTES {
        at.push(FieldError::too_long(at.path, MAX_BYTES));
    } else if at.as_map().is_none() {
        at.invalid_as("<value omitted>", "must be a valid JSON object");
    }
}

fn pool_name(at: &At<'_>) {
    if at.is_empty() {
        return at.required("");
    }
    at.max_bytes(253);
    at.text().split('/').for_each(|part| at.check_text(part, names::dns_subdomain));
}

/// `NAME` or `DOMAIN/NAME`. Kubernetes lets a name with more slashes pass. A declared rule has words of its own.
fn attribute_name(at: &At<'_>, is_declared: bool) {
    let identifier = |text: &str| {
        at.holding(&text.into()).max_bytes(32);
        at.check_text(text, names::c_identifier);
    };
    let is_revised = at.has(Change::DeviceNamesRevised);
    let lacks = |part: &str, declared: &str| match format!("the {part} must not be empty") {
        _ if is_declared => at.invalid_as("", format!("{declared} must not be empty")),
        detail if is_revised => at.invalid_as("", detail),
        detail => at.required(detail),
    };
    match at.text().split('/').collect::<Vec<_>>()[..] {
        [""] if !is_revised => at.required("name required"),
        [name] => identifier(name),
        [domain, name] => {
            if domain.is_empty() {
                lacks("domain", "prefix");
            } else if is_declared {
                at.holding(&domain.into()).max_bytes(63);
                names::dns_subdomain(domain).iter().for_each(|fault| at.invalid_as(domain, format!("prefix: {fault}")));
            } else {
                driver_name(&at.holding(&domain.into()));
            }
            if name.is_empty() { lacks("name", "name") } else { identifier(name) }
        }
        _ => {}
    }
}
