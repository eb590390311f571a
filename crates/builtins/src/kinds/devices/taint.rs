//! DeviceTaintRule, and the taints that slices have too.

use crdplane_object::time::{self, Timestamp};
use crdplane_object::{Value, metadata, names};

use super::pool_name;
use crate::check::At;
use crate::defaults::fill;
use crate::pod::vendors::driver_name;
use crate::rules::Rules;

pub const RULES: Rules = Rules {
    prepare: |rule, write| {
        let (taint, before) = (rule.entry("spec").entry("taint"), write.old.map(|old| &old["spec"]["taint"]));
        if before.is_some_and(|before| before["effect"] != taint["effect"] && before["timeAdded"] == taint["timeAdded"])
        {
            taint.remove("timeAdded");
        }
        stamp(taint, write.now);
    },
    validate: |at, _| {
        let selector = at.field("spec.deviceSelector");
        selector.optional("driver").inspect(driver_name);
        selector.optional("pool").inspect(pool_name);
        selector.optional_name("device", names::dns_label);
        check(&at.field("spec.taint"));
    },
    validate_part: |at, _, _| {
        let conditions = at.field("status.conditions");
        at.extend(metadata::conditions(&conditions, &conditions.path, at.release()));
        conditions.max_items(8);
    },
    ..Rules::GUARDED
};

pub fn stamp(taint: &mut Value, now: Timestamp) {
    fill(taint, "timeAdded", time::format(now));
}

pub fn check(taint: &At<'_>) {
    taint.field("key").check(names::qualified_name);
    taint.optional_name("value", names::label_value);
    effect(taint);
}

pub fn effect(taint: &At<'_>) {
    taint.require("effect").inspect(|effect| effect.one_of(&["NoExecute", "NoSchedule", "None"]));
}
