//! The kinds that configure admission. This file has the webhook configurations.

mod matching;
mod mutating;
mod policy;

use std::collections::HashSet;

use crdplane_object::release::Change;
use crdplane_object::{Gate, Value, names};
use crdplane_resource::definition::webhook::{check_service, check_url};
pub use mutating::{MUTATING_BINDING, MUTATING_POLICY};
pub use policy::{BINDING, POLICY};

use crate::check::At;
use crate::expressions::Scope;
use crate::pod::warnings::indexed;
use crate::rules::{Rules, Warnings};

const REVIEW_VERSIONS: [&str; 2] = ["v1", "v1beta1"];

pub const WEBHOOKS: Rules = Rules {
    generation: &[&["webhooks"]],
    spares_empty: |path| path.to_string().starts_with("webhooks"),
    counts_empty: true,
    validate,
    warn,
    ..Rules::PLAIN
};

const STATIC_SUFFIX: &str = ".static.k8s.io";
const RESERVED: &str = "names ending with \".static.k8s.io\" are reserved for static manifest-based configurations and \
    cannot be managed via the API";

fn check_name(at: &At<'_>, old: Option<&Value>) {
    if old.is_none() && at.name().ends_with(STATIC_SUFFIX) && at.has(Gate::ManifestBasedAdmissionControlConfig) {
        at.field("metadata.name").invalid(RESERVED);
    }
}

fn warn_of_name(object: &Value, _: Option<&Value>, warnings: &mut Warnings) {
    if object.name().ends_with(STATIC_SUFFIX) && warnings.release.has(Change::StaticSuffixReserved) {
        warnings.push(format!("metadata.name: {RESERVED}"));
    }
}

fn warn(configuration: &Value, old: Option<&Value>, warnings: &mut Warnings) {
    warn_of_name(configuration, old, warnings);
    let release = warnings.release;
    let reviews = crate::resources(release).iter().filter(|it| crate::is_review(it));
    let reviews = reviews.filter(|_| release.has(Gate::ExcludeAdmissionWebhookVirtualResources));
    for (index, webhook) in indexed(&configuration["webhooks"]) {
        for (position, rule) in indexed(&webhook["rules"]) {
            let names = |key: &str, name: &str| {
                rule[key].strings().any(|it| it == name) && rule[key].strings().all(|it| it != "*")
            };
            for review in reviews.clone().filter(|it| names("apiGroups", &it.group) && names("resources", &it.plural)) {
                warnings.push(format!(
                    "webhooks[{index}].rules[{position}]: {} is excluded from admission webhooks; this rule will have no effect",
                    review.qualified()
                ));
            }
        }
    }
}

fn validate(at: &At<'_>, old: Option<&Value>) {
    check_name(at, old);
    let webhooks = at.field("webhooks");
    webhooks.each().for_each(|webhook| check_webhook(&webhook));
    distinct_by(&webhooks, "name");
}

fn check_webhook(webhook: &At<'_>) {
    let name = webhook.field("name");
    webhook.extend(names::fully_qualified_name(&name.path, name.text()));
    webhook.field("rules").each().for_each(|rule| matching::rule(&rule));
    webhook.field("failurePolicy").one_of(&["Fail", "Ignore"]);
    matching::selectors_and_policy(webhook);
    match webhook.optional("sideEffects") {
        Some(effects) => effects.one_of(&["None", "NoneOnDryRun"]),
        None => webhook.field("sideEffects").required("must specify one of None, NoneOnDryRun"),
    }
    let timeout = webhook.field("timeoutSeconds");
    if !(1..=30).contains(&timeout.int()) {
        timeout.invalid("the timeout value must be between 1 and 30 seconds");
    }
    webhook.optional("reinvocationPolicy").inspect(|policy| policy.one_of(&["IfNeeded", "Never"]));
    let client = webhook.field("clientConfig");
    match (client.optional("url"), client.optional("service")) {
        (Some(url), None) => client.extend(check_url(url.text(), &url.path)),
        (None, Some(service)) => client.extend(check_service(&service, &service.path)),
        _ => client.required("exactly one of url or service is required"),
    }
    matching::conditions(webhook, &Scope::without_params(webhook.release()));
    check_review_versions(&webhook.field("admissionReviewVersions"));
}

fn check_review_versions(versions: &At<'_>) {
    let known = REVIEW_VERSIONS.join(", ");
    if versions.is_empty() {
        return versions.required(format!("must specify one of {known}"));
    }
    let mut seen = HashSet::new();
    for version in versions.each() {
        if seen.insert(version.value.text()) {
            version.check(names::dns_1035_label);
        } else {
            version.invalid("duplicate version");
        }
    }
    if !REVIEW_VERSIONS.iter().any(|version| seen.contains(version)) {
        versions.invalid(format!("must include at least one of {known}"));
    }
}

/// Reports the items whose string under `key` repeats an earlier one. Those that lack it are faulty already.
fn distinct_by(list: &At<'_>, key: &str) {
    let mut seen = HashSet::new();
    for item in list.each() {
        let text = item.value[key].text();
        if !text.is_empty() && !seen.insert(text) {
            item.field(key).duplicate();
        }
    }
}
