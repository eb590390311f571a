//! IPAddress and ServiceCIDR.

use crdplane_object::ip::Network;
use crdplane_object::names::{self, NameRule};
use crdplane_object::{Gate, Value};

use crate::address::{is_one_family_twice, parse};
use crate::check::At;
use crate::rules::Rules;

pub const ADDRESS: Rules = Rules {
    name: NameRule::Any,
    // A generated name is its prefix alone. With the random letters it is no address.
    prepare: |address, write| {
        let prefix = address.metadata()["generateName"].text().to_owned();
        let is_generated =
            !prefix.is_empty() && address.name().strip_prefix(&prefix).is_some_and(|rest| rest.len() == 5);
        if write.old.is_none() && is_generated && parse(address.name()).is_none() {
            address.metadata_mut().set("name", prefix);
        }
    },
    validate: |at, old| {
        ["metadata.name", "metadata.generateName"]
            .iter()
            .filter_map(|key| at.filled(key))
            .for_each(|name| _ = name.strict_ip());
        if let Some(parent) = at.require("spec.parentRef") {
            parent.optional_name("group", names::dns_subdomain);
            ["resource", "name"].iter().for_each(|key| parent.required_name(key, names::path_segment));
            parent.optional_name("namespace", names::path_segment);
        }
        old.inspect(|old| at.immutable("spec.parentRef", old));
    },
    ..Rules::PLAIN
};

pub const RANGE: Rules = Rules {
    creates_status: true,
    prepare: |range, write| {
        if write.old.is_none() && write.release.has(Gate::ServiceCIDRStatusFieldWiping) {
            range.set("status", crdplane_object::Map::new());
        }
    },
    validate: range,
    ..Rules::GUARDED_STATUS
};

/// The only change is to gain a range of the other family.
fn range(at: &At<'_>, old: Option<&Value>) {
    let list = at.field("spec.cidrs");
    let Some(before) = old.map(|old| old["spec"]["cidrs"].items()) else { return ranges(&list) };
    match (before.len(), list.items().len()) {
        (1, 2) => ranges(&list),
        (was, is) if was != is => return list.invalid_as(list.value, "field is immutable"),
        _ => {}
    }
    list.each()
        .zip(before)
        .filter(|(range, before)| range.value != *before)
        .for_each(|(range, _)| range.invalid("field is immutable"));
}

fn ranges(list: &At<'_>) {
    match list.items().len() {
        0 => return list.required("at least one CIDR required"),
        3.. => return list.invalid("may only hold up to 2 values"),
        _ => list.each().for_each(|range| range.strict_cidr()),
    }
    let families: Vec<_> =
        list.strings().filter_map(Network::parse_lax).map(|range| range.address().is_ipv4()).collect();
    if is_one_family_twice(&families) {
        list.invalid("may specify no more than one IP for each IP family, i.e 192.168.0.0/24 and 2001:db8::/64");
    }
}
