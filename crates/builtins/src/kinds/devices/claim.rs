//! ResourceClaim and its template. Whether a claim may ask for an administrator's access is the server's to judge.

use std::collections::HashSet;

use crdplane_object::release::Change;
use crdplane_object::{FieldError, Gate, Value, metadata, names};
use crdplane_resource::Part;

use super::{
    MAX_ITEMS, attribute_name, configuration, distinct, each_distinct, each_named, each_of, free_object, pool_name,
    selectors,
};
use crate::check::At;
use crate::pod::scheduling;
use crate::pod::vendors::driver_name;
use crate::rules::{Rules, Write};

pub const RULES: Rules = Rules {
    prepare: drop_released,
    validate: |at, old| {
        if old.is_none() || !at.has(Change::UpdatesValidatedOnce) {
            devices(&at.field("spec.devices"));
        }
        old.inspect(|old| at.immutable("spec", old));
    },
    validate_part: |at, old, _| status(&at.field("status"), old),
    ..Rules::GUARDED_STATUS
};

pub const TEMPLATE: Rules = Rules {
    spares_empty: |path| ["spec.metadata.finalizers", "spec.metadata.ownerReferences"].contains(&&*path.to_string()),
    validate: |at, old| {
        at.field("spec.metadata").template_metadata();
        devices(&at.field("spec.spec.devices"));
        old.inspect(|old| at.immutable("spec", old));
    },
    ..Rules::PLAIN
};

/// The names by which other parts of a claim refer to its requests.
struct Requests(HashSet<String>);

impl Requests {
    fn of(devices: &Value) -> Self {
        let mut all = HashSet::new();
        for request in devices["requests"].items() {
            let name = request["name"].text();
            all.insert(name.to_owned());
            all.extend(
                request["firstAvailable"].items().iter().map(|choice| format!("{name}/{}", choice["name"].text())),
            );
        }
        Self(all)
    }

    fn check(&self, at: &At<'_>) {
        let is_too_deep = at.text().matches('/').count() > 1;
        at.text().split('/').filter(|_| !is_too_deep).for_each(|part| at.check_text(part, names::dns_label));
        if is_too_deep || !self.0.contains(at.text()) {
            at.invalid(
                "must be the name of a request in the claim or the name of a request and a subrequest separated by '/'",
            );
        }
    }

    fn check_list(&self, holder: &At<'_>) {
        each_distinct(&holder.field("requests"), MAX_ITEMS, |name| self.check(name));
    }
}

fn devices(at: &At<'_>) {
    let requests = Requests::of(at);
    each_request(&at.field("requests"), MAX_ITEMS, request);
    each_of(&at.field("constraints"), MAX_ITEMS, |constraint| {
        requests.check_list(constraint);
        let given = ["matchAttribute", "distinctAttribute"].map(|key| constraint.optional(key));
        if given.iter().all(Option::is_none) {
            if constraint.has(Gate::DRAConsumableCapacity) {
                return constraint.required(r#"exactly one of "matchAttribute" or "distinctAttribute" is required, but multiple fields are set"#);
            }
            return constraint.field("matchAttribute").required("");
        }
        let checked = if at.has(Change::DeclarativeValidation) { 2 } else { 1 };
        given.iter().flatten().take(checked).for_each(full_attribute_name);
    });
    each_of(&at.field("config"), MAX_ITEMS, |config| {
        requests.check_list(config);
        configuration(config);
    });
}

fn full_attribute_name(at: &At<'_>) {
    attribute_name(at, at.has(Change::DeclarativeValidation));
    match (at.text().contains('/'), at.has(Change::DeviceNamesRevised)) {
        (false, true) => at.invalid("a fully qualified name must be a domain and a name separated by a slash"),
        (false, false) if !at.is_empty() => at.invalid("must include a domain"),
        _ => {}
    }
}

/// As [`each_named`]. Declared rules quote a repeated request whole.
fn each_request(list: &At<'_>, most: usize, check: impl Fn(&At<'_>)) {
    if !list.has(Change::DeclarativeValidation) {
        return each_named(list, most, check);
    }
    let is_examined = each_of(list, most, |item| {
        item.field("name").check(names::dns_label);
        check(item);
    });
    if is_examined {
        repeated_requests(list);
    }
}

fn repeated_requests(list: &At<'_>) {
    let mut seen = HashSet::new();
    for item in list.each().filter(|item| !seen.insert(item.value["name"].text())) {
        item.push(FieldError::duplicate(item.path, "").showing_text(in_go_order(item.value)));
    }
}

fn in_go_order(value: &Value) -> String {
    const FIRST: [&str; 5] = ["name", "deviceClassName", "selectors", "allocationMode", "count"];
    let mut entries: Vec<_> = value.entries().collect();
    entries.sort_by_key(|(key, _)| FIRST.iter().position(|it| it == key).unwrap_or(FIRST.len()));
    let entries = entries.iter().map(|(key, it)| format!("{}:{}", Value::from(*key), in_go_order(it)));
    match value {
        Value::Map(_) => format!("{{{}}}", entries.collect::<Vec<_>>().join(",")),
        Value::List(items) => format!("[{}]", items.iter().map(in_go_order).collect::<Vec<_>>().join(",")),
        other => other.to_string(),
    }
}

fn request(at: &At<'_>) {
    const ONE: &str = "exactly one of `exactly` or `firstAvailable` is required";
    let sorts = (at.optional("exactly"), at.optional("firstAvailable"));
    if !matches!(sorts, (Some(_), Some(_))) || !at.has(Change::DeviceUnions) {
        each_request(&at.field("firstAvailable"), 8, choice);
        at.optional("exactly").inspect(choice);
    } else if at.has(Change::DeclarativeValidation) {
        let choices = at.field("firstAvailable");
        let is_examined = each_of(&choices, 8, |choice| {
            choice.required_name("deviceClassName", names::dns_subdomain);
            declared_choice(choice);
        });
        if is_examined {
            repeated_requests(&choices);
        }
        declared_choice(&at.field("exactly"));
    }
    match sorts {
        (None, None) => at.required(ONE),
        (Some(_), Some(_)) => at.invalid_as(Value::Null, format!("{ONE}, but multiple fields are set")),
        _ => {}
    }
}

fn choice(at: &At<'_>) {
    at.required_name("deviceClassName", names::dns_subdomain);
    selectors(&at.field("selectors"));
    let count = at.field("count");
    match at["allocationMode"].text() {
        "All" if count.is_null() => {}
        "All" => count.invalid("must not be specified when allocationMode is 'All'"),
        "ExactCount" => count.at_least(1, "must be greater than zero"),
        _ => at.field("allocationMode").unsupported(&["All", "ExactCount"]),
    }
    at.field("tolerations").each().for_each(|it| toleration(&it));
}

/// The rules that hold even in a request that is refused as a whole.
fn declared_choice(at: &At<'_>) {
    at.field("selectors").max_items(MAX_ITEMS);
    at.field("allocationMode").one_of(&["All", "ExactCount"]);
    for toleration in at.field("tolerations").each() {
        toleration.optional_name("key", names::qualified_name);
        toleration.field("operator").one_of(&["Equal", "Exists"]);
        toleration.optional("effect").inspect(|effect| effect.one_of(&["NoExecute", "NoSchedule", "None"]));
    }
}

fn toleration(at: &At<'_>) {
    at.optional_name("key", names::qualified_name);
    match at["operator"].text() {
        "Exists" => _ = at.optional("value").inspect(|value| value.invalid("must be empty for operator `Exists`")),
        "Equal" => at.optional_name("value", names::label_value),
        _ => at.field("operator").unsupported(&["Equal", "Exists"]),
    }
    let known = if at.has(Change::NoneEffectTolerated) { 3 } else { 2 };
    at.optional("effect").inspect(|effect| effect.one_of(&["NoExecute", "NoSchedule", "None"][..known]));
}

fn device_id(device: &Value) -> String {
    let share = device["shareID"].as_str().map_or(String::new(), |share| format!("/{share}"));
    ["driver", "pool", "device"].map(|key| device[key].text()).join("/") + &share
}

fn allocated(status: &Value) -> HashSet<String> {
    status["allocation"]["devices"]["results"].items().iter().map(device_id).collect()
}

/// What a driver said of a device goes with the device.
fn drop_released(claim: &mut Value, write: Write<'_>) {
    let Some(old) = write.old.filter(|_| write.part == Part::Status) else { return };
    let status = claim.entry("status");
    let released = &allocated(&old["status"]) - &allocated(status);
    let kept: Vec<_> =
        status["devices"].items().iter().filter(|it| !released.contains(&device_id(it))).cloned().collect();
    status.set_or_remove("devices", Some(kept).filter(|kept| !kept.is_empty()));
}

fn device_name(at: &At<'_>) {
    driver_name(&at.field("driver"));
    pool_name(&at.field("pool"));
    at.field("device").check(names::dns_label);
    let is_hex = |part: &str| part.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    let is_uuid = |id: &str| id.split('-').map(str::len).eq([8, 4, 4, 4, 12]) && id.split('-').all(is_hex);
    if let Some(share) = at.optional("shareID").filter(|share| !is_uuid(share.text())) {
        share.invalid("must be a lowercase UUID in 8-4-4-4-12 format");
    }
}

fn status(at: &At<'_>, old: &Value) {
    let users = at.field("reservedFor");
    if each_of(&users, 256, |user| user.require_all(&["resource", "name", "uid"])) {
        distinct(&users, "uid");
    }
    let (allocated, mut seen) = (allocated(at), HashSet::new());
    for device in at.field("devices").each() {
        let id = device_id(&device);
        device_status(&device);
        if !allocated.contains(&id) {
            device.invalid_as(&id, "must be an allocated device in the claim");
        }
        if let Some(id) = seen.replace(id) {
            let place = if at.has(Change::DeviceListsCheckedWhole) { device } else { device.field("deviceID") };
            place.holding(&id.into()).duplicate();
        }
    }
    let earlier = old["status"]["reservedFor"].items();
    if !users.is_null() && at["allocation"].is_null() {
        users.forbidden("may not be specified when `allocated` is not set");
    } else if old.is_deleting() && users.items().iter().any(|user| !earlier.contains(user)) {
        users.forbidden("new entries may not be added while `deallocationRequested` or `deletionTimestamp` are set");
    }
    match at.optional("allocation") {
        Some(new) if old["status"]["allocation"].is_null() => allocation(&new, &Requests::of(&old["spec"]["devices"])),
        Some(_) => at.immutable("allocation", &old["status"]),
        None => {}
    }
}

fn allocation(at: &At<'_>, requests: &Requests) {
    each_of(&at.field("devices.results"), MAX_ITEMS, |result| {
        requests.check(&result.field("request"));
        device_name(result);
        super::slice::binding_conditions(result);
        if result.has(Change::DeviceRulesRevised) {
            result.field("tolerations").each().for_each(|it| toleration(&it));
        }
    });
    each_of(&at.field("devices.config"), 2 * MAX_ITEMS, |config| {
        config.require("source").inspect(|source| source.one_of(&["FromClaim", "FromClass"]));
        requests.check_list(config);
        configuration(config);
    });
    at.optional("nodeSelector").inspect(scheduling::node_selector);
}

fn device_status(at: &At<'_>) {
    device_name(at);
    let (conditions, addresses) = (at.field("conditions"), at.field("networkData.ips"));
    conditions.max_items(8);
    at.extend(metadata::conditions(&conditions, &conditions.path, at.release()));
    at.optional("data").inspect(free_object);
    at.field("networkData.interfaceName").max_bytes(256);
    at.field("networkData.hardwareAddress").max_bytes(128);
    each_distinct(&addresses, 16, |address| address.interface_address());
}
