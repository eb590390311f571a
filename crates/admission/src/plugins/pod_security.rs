//! The Pod Security Standards, as a namespace's labels ask for them.

mod baseline;
mod restricted;
mod wording;

use std::collections::BTreeMap;
use std::fmt;

use crdplane_cluster::resources::NAMESPACES;
use crdplane_object::{ApiError, FieldError, FieldErrors, Qualified, Value, go};
use crdplane_store::Key;

use super::Attempt;
use super::pods::containers;

const PREFIX: &str = "pod-security.kubernetes.io/";
const LATEST: u32 = u32::MAX;
/// How many existing Pods a change of level is tried on.
const MOST_PODS: usize = 3000;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Privileged,
    Baseline,
    Restricted,
}

const LEVELS: [(Level, &str); 3] =
    [(Level::Privileged, "privileged"), (Level::Baseline, "baseline"), (Level::Restricted, "restricted")];

/// A level as one minor version of Kubernetes defined it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Standard {
    level: Level,
    minor: u32,
}

impl fmt::Display for Standard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let level = LEVELS[self.level as usize].1;
        if self.minor == LATEST { write!(f, "\"{level}:latest\"") } else { write!(f, "\"{level}:v1.{}\"", self.minor) }
    }
}

/// A Pod or a template, under one standard.
struct Subject<'a> {
    annotations: &'a Value,
    spec: &'a Value,
    minor: u32,
}

impl Subject<'_> {
    /// Root in a user namespace is nobody on the host.
    fn has_own_users(&self) -> bool {
        self.minor >= 35 && self.spec["hostUsers"].as_bool() == Some(false)
    }
}

/// The name of a broken rule, and how it is broken.
struct Violation(String, String);

impl Standard {
    fn violations(self, pod: &Value, attempt: Attempt<'_>) -> Vec<Violation> {
        let minor = self.minor.min(attempt.call.cluster.release().minor().into());
        let subject = Subject { annotations: pod.annotations(), spec: &pod["spec"], minor };
        let is_restricted = self.level == Level::Restricted;
        let applies = |since: u32| is_restricted && minor >= since;
        let baseline = baseline::RULES.iter().filter(|(_, superseded)| !superseded.is_some_and(applies));
        let restricted = restricted::RULES.iter().filter(|(_, since)| applies(*since));
        let rules = baseline.map(|(rule, _)| rule).chain(restricted.map(|(rule, _)| rule));
        rules.filter(|_| self.level != Level::Privileged).filter_map(|rule| rule(&subject)).collect()
    }

    fn complaint(self, pod: &Value, attempt: Attempt<'_>) -> Option<String> {
        let details: Vec<_> =
            self.violations(pod, attempt).iter().map(|Violation(rule, how)| format!("{rule} ({how})")).collect();
        (!details.is_empty()).then(|| format!("PodSecurity {self}: {}", details.join(", ")))
    }
}

struct Policy {
    enforce: Standard,
    warn: Standard,
    errors: FieldErrors,
}

impl Policy {
    fn of(labels: &Value) -> Self {
        let mut errors = FieldErrors::new();
        let mut read = |mode: &str, if_unknown: Level| {
            let mut label = |key: String, is_valid: &dyn Fn(&str) -> bool, detail: &str| {
                let text = labels[key.as_str()].as_str()?;
                errors.extend(
                    (!is_valid(text)).then(|| FieldError::invalid(format!("metadata.labels[{key}]"), text, detail)),
                );
                Some(text)
            };
            let level = label(
                format!("{PREFIX}{mode}"),
                &|it| parse_level(it).is_some(),
                "must be one of privileged, baseline, restricted",
            );
            let version = label(
                format!("{PREFIX}{mode}-version"),
                &|it| parse_minor(it).is_some(),
                r#"must be "latest" or "v1.x""#,
            );
            (level.map(|it| parse_level(it).unwrap_or(if_unknown)), version.map(|it| parse_minor(it).unwrap_or(LATEST)))
        };
        let (level, minor) = read("enforce", Level::Restricted);
        let enforce = Standard { level: level.unwrap_or(Level::Privileged), minor: minor.unwrap_or(LATEST) };
        read("audit", Level::Privileged);
        let warn = match read("warn", Level::Privileged) {
            (Some(level), minor) => Standard { level, minor: minor.unwrap_or(LATEST) },
            (None, minor) => Standard { minor: minor.unwrap_or(enforce.minor), ..enforce },
        };
        Self { enforce, warn, errors }
    }

    /// None where no label asks for anything, as in most namespaces.
    fn around(attempt: Attempt<'_>) -> Option<Self> {
        let namespace = attempt.call.cluster.store.cached(&Key::new(NAMESPACES, "", attempt.call.namespace))?;
        let labels = &namespace.meta().labels.to_value();
        labels.entries().any(|(key, _)| key.starts_with(PREFIX)).then(|| Self::of(labels))
    }

    fn warn_of(&self, attempt: Attempt<'_>, pod: &Value) {
        if let Some(complaint) = self.warn.complaint(pod, attempt) {
            attempt.call.notes.warn(format!("would violate {complaint}"));
        }
    }
}

fn parse_level(text: &str) -> Option<Level> {
    LEVELS.iter().find(|(_, name)| *name == text).map(|(level, _)| *level)
}

fn parse_minor(text: &str) -> Option<u32> {
    let canonical = |digits: &str| digits.parse().ok().filter(|minor: &u32| minor.to_string() == digits);
    if text == "latest" { Some(LATEST) } else { text.strip_prefix("v1.").and_then(canonical) }
}

pub fn check_pod(attempt: Attempt<'_>, pod: &Value) -> Result<(), ApiError> {
    fn images(pod: &Value) -> impl Iterator<Item = &Value> {
        containers(&pod["spec"]).map(|container| &container["image"])
    }
    let runs_other_code = attempt.old.is_none_or(|old| !images(old).eq(images(pod)));
    let Some(policy) = Policy::around(attempt).filter(|_| runs_other_code) else { return Ok(()) };
    if let Some(complaint) = policy.enforce.complaint(pod, attempt) {
        return Err(attempt.forbidden(pod, format_args!("violates {complaint}")));
    }
    policy.warn_of(attempt, pod);
    Ok(())
}

pub fn warn_of_workload(attempt: Attempt<'_>, workload: &Value) -> Result<(), ApiError> {
    let holders = [workload, &workload["spec"], &workload["spec"]["jobTemplate"]["spec"]];
    if let Some((policy, template)) =
        Policy::around(attempt).zip(holders.iter().find_map(|holder| holder.get("template")))
    {
        policy.warn_of(attempt, template);
    }
    Ok(())
}

pub fn check_namespace(attempt: Attempt<'_>, namespace: &Value) -> Result<(), ApiError> {
    let (new, old) = (Policy::of(namespace.labels()), attempt.old.map(|old| Policy::of(old.labels())));
    if !new.errors.is_empty() && old.as_ref().is_none_or(|old| old.errors != new.errors) {
        return Err(ApiError::invalid(Qualified::new("", "Namespace"), namespace.name(), new.errors));
    }
    let is_no_stricter = |old: Policy| old.enforce.minor == new.enforce.minor && old.enforce.level >= new.enforce.level;
    if new.enforce.level == Level::Privileged || old.is_none_or(is_no_stricter) {
        return Ok(());
    }
    let mut offenders = BTreeMap::<String, Vec<_>>::new();
    for pod in attempt.call.cluster.store.cached_list("pods", Some(namespace.name())).take(MOST_PODS) {
        let rules: Vec<_> =
            new.enforce.violations(&pod.value(), attempt).into_iter().map(|violation| violation.0).collect();
        if !rules.is_empty() {
            offenders.entry(rules.join(", ")).or_default().push(pod.key().name.clone());
        }
    }
    let mut warnings: Vec<_> = (offenders.iter())
        .map(|(rules, pods)| match pods.len() - 1 {
            0 => format!("{}: {rules}", pods[0]),
            1 => format!("{} (and 1 other pod): {rules}", pods[0]),
            others => format!("{} (and {others} other pods): {rules}", pods[0]),
        })
        .collect();
    if !warnings.is_empty() {
        warnings.sort();
        let (name, standard) = (go::quote(namespace.name()), new.enforce);
        warnings.insert(
            0,
            format!("existing pods in namespace {name} violate the new PodSecurity enforce level {standard}"),
        );
    }
    attempt.call.notes.warn_all(warnings);
    Ok(())
}
