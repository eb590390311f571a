//! LimitRange and ResourceQuota.

use std::collections::{BTreeSet, HashSet};

use crdplane_object::release::Change;
use crdplane_object::{Value, names};

use crate::check::{At, quantity};
use crate::pod::resources;
use crate::rules::{Rules, Warnings};

pub const LIMIT_RANGE: Rules = Rules {
    // It alone needs no name.
    prepare: |range, write| {
        if write.old.is_none() && range.name().is_empty() {
            let name = range.uid().to_owned();
            range.metadata_mut().set("name", name);
        }
    },
    validate: limit_range,
    ..Rules::PLAIN
};

pub const QUOTA: Rules = Rules {
    validate: quota,
    warn: warn_of_requests,
    validate_part: |at, _, _| ["status.hard", "status.used"].iter().for_each(|key| items(&at.field(key))),

    ..Rules::PLAIN
};

const BOUNDS: [&str; 5] = ["max", "min", "default", "defaultRequest", "maxLimitRequestRatio"];

fn limit_range(at: &At<'_>, _: Option<&Value>) {
    let (list, mut seen) = (at.field("spec.limits"), HashSet::new());
    for limit in list.each() {
        let (holder, faults) = (limit.field("type"), limit.fault_count());
        holder.check(names::qualified_name);
        let is_known =
            matches!(holder.text(), "Pod" | "Container" | "PersistentVolumeClaim") || holder.text().contains('/');
        if !is_known && limit.fault_count() == faults {
            holder.invalid("must be a standard limit type or fully qualified");
        }
        if !seen.insert(limit.value["type"].text()) {
            holder.duplicate();
        }
        let mut named = BTreeSet::new();
        for key in BOUNDS {
            let Some(bound) = limit.optional(key) else { continue };
            if *holder == "Pod" && key.starts_with("default") {
                bound.forbidden("may not be specified when `type` is 'Pod'");
                continue;
            }
            for (name, _) in limit.value[key].entries() {
                let check = if matches!(holder.text(), "Pod" | "Container") {
                    resources::container_name
                } else {
                    resources::name
                };
                check(&bound.key(name), name);
                named.insert(name);
            }
        }
        if *holder == "PersistentVolumeClaim" && limit["min"]["storage"].is_null() && limit["max"]["storage"].is_null()
        {
            limit
                .field("limits")
                .required("either minimum or maximum storage value is required, but neither was provided");
        }
        named.into_iter().for_each(|name| bounds_in_order(&limit, name));
    }
}

fn bounds_in_order(limit: &At<'_>, name: &str) {
    let counts = |key: &str| limit["type"] != "Pod" || !key.starts_with("default");
    let [max, min, default, request, ratio] =
        BOUNDS.map(|key| limit[key].get(name).filter(|_| counts(key)).map(quantity));
    // The field at fault, the value that it shows, and a pair that must be in order.
    let orders = [
        ("min", &min, ("min value", &min), ("max value", &max)),
        ("defaultRequest", &request, ("min value", &min), ("default request value", &request)),
        ("defaultRequest", &request, ("default request value", &request), ("max value", &max)),
        ("defaultRequest", &request, ("default request value", &request), ("default limit value", &default)),
        ("default", &min, ("min value", &min), ("default value", &default)),
        ("default", &max, ("default value", &default), ("max value", &max)),
    ];
    for (key, shown, (lower, low), (upper, high)) in orders {
        if let (Some(shown), Some(low), Some(high)) = (shown, low, high)
            && low > high
        {
            limit
                .field(key)
                .key(name)
                .invalid_as(shown.to_string(), format!("{lower} {low} is greater than {upper} {high}"));
        }
    }
    if let Some((default, request)) =
        default.zip(request).filter(|(default, request)| resources::is_exact(name) && default != request)
    {
        limit
            .field("defaultRequest")
            .key(name)
            .invalid(format!("default value {default} must equal to defaultRequest value {request} in {name}"));
    }
    let (Some(ratio), ratios) = (ratio, limit.field("maxLimitRequestRatio")) else { return };
    if ratio < 1.into() {
        ratios.key(name).invalid(format!("ratio {ratio} is less than 1"));
    }
    if let Some(widest) =
        max.zip(min).map(|(max, min)| max.approximate() / min.approximate()).filter(|it| ratio.approximate() > *it)
    {
        ratios.key(name).invalid(format!("ratio {ratio} is greater than max/min = {widest:.6}"));
    }
}

fn items(list: &At<'_>) {
    for (name, _) in list.entries() {
        let item = list.key(name);
        resources::name(&item, name);
        if !name.contains('/') && (!resources::is_standard(name) || name == "storage") {
            item.invalid_as(name, "must be a standard resource for quota");
        }
        resources::amount(&item, name);
    }
}

fn quota(at: &At<'_>, old: Option<&Value>) {
    let (spec, scopes) = (at.field("spec"), at.field("spec.scopes"));
    items(&spec.field("hard"));
    check_scopes(
        &scopes,
        |_| scopes.invalid("unsupported scope"),
        &scopes.value.strings().collect::<Vec<_>>(),
        &spec["hard"],
    );
    let expressions = spec.field("scopeSelector.matchExpressions");
    let selected: Vec<_> = expressions.value.items().iter().map(|expression| expression["scopeName"].text()).collect();
    check_scopes(
        &expressions,
        |name| expressions.field("scopeName").invalid_as(name, "unsupported scope"),
        &selected,
        &spec["hard"],
    );
    for expression in expressions.items().iter().map(|expression| expressions.holding(expression)) {
        let (operator, values) = (expression.field("operator"), expression.field("values"));
        if matches!(
            expression["scopeName"].text(),
            "BestEffort" | "NotBestEffort" | "Terminating" | "NotTerminating" | "CrossNamespacePodAffinity"
        ) && *operator != "Exists"
        {
            operator.invalid(
                "must be 'Exists' when scope is any of ResourceQuotaScopeTerminating, ResourceQuotaScopeNotTerminating, \
                 ResourceQuotaScopeBestEffort, ResourceQuotaScopeNotBestEffort or ResourceQuotaScopeCrossNamespacePodAffinity",
            );
        }
        match (operator.text(), values.is_empty()) {
            ("In" | "NotIn", true) => {
                values.required("must be at least one value when `operator` is 'In' or 'NotIn' for scope selector")
            }
            ("Exists" | "DoesNotExist", false) => {
                values.invalid("must be no value when `operator` is 'Exist' or 'DoesNotExist' for scope selector")
            }
            ("In" | "NotIn" | "Exists" | "DoesNotExist", _) => {}
            _ => operator.invalid("not a valid selector operator"),
        }
    }
    if old.is_some_and(|old| old["spec"]["scopes"].strings().collect::<HashSet<_>>() != scopes.strings().collect()) {
        scopes.invalid_as(scopes.value, "field is immutable");
    }
}

fn check_scopes(at: &At<'_>, unknown: impl Fn(&str), scopes: &[&str], hard: &Value) {
    let is_compute = |name: &str| matches!(name.rsplit('.').next(), Some("cpu" | "memory"));
    for scope in scopes {
        let tracks = |name: &str| match *scope {
            "BestEffort" => Some(name == "pods"),
            "Terminating" | "NotTerminating" | "NotBestEffort" | "PriorityClass" | "CrossNamespacePodAffinity" => {
                Some(name == "pods" || is_compute(name))
            }
            "VolumeAttributesClass" => Some(matches!(name, "persistentvolumeclaims" | "requests.storage")),
            _ => None,
        };
        if tracks("").is_none() {
            unknown(scope);
        }
        let standard =
            hard.entries().map(|(name, _)| name).filter(|name| resources::is_standard(name) && *name != "storage");
        standard
            .filter(|name| tracks(name) == Some(false))
            .take(1)
            .for_each(|_| at.invalid("unsupported scope applied to resource"));
    }
    for pair in [["BestEffort", "NotBestEffort"], ["Terminating", "NotTerminating"]] {
        if pair.iter().all(|scope| scopes.contains(scope)) {
            at.invalid("conflicting scopes");
        }
    }
}

fn warn_of_requests(quota: &Value, old: Option<&Value>, warnings: &mut Warnings) {
    if old.is_some() || !warnings.release.has(Change::QuotaAboveLimitWarning) {
        return;
    }
    let hard = &quota["spec"]["hard"];
    for name in ["cpu", "memory", "storage", "ephemeral-storage"] {
        let (prefixed, limit) = (format!("requests.{name}"), format!("limits.{name}"));
        let request = if hard.get(&prefixed).is_none() && matches!(name, "cpu" | "memory") { name } else { &prefixed };
        if let Some((asked, most)) =
            hard.get(request).zip(hard.get(&limit)).filter(|(asked, most)| quantity(asked) > quantity(most))
        {
            warnings.push(format!(
                "ResourceQuota {request} ({}) should be less than {limit} ({})",
                asked.text(),
                most.text()
            ));
        }
    }
}
