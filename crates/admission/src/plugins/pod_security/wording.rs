//! Finding who in a Pod breaks a rule, and naming them as Kubernetes does.

use std::collections::BTreeSet;

use crdplane_object::Value;

use super::{Subject, Violation};
use crate::plugins::pods::containers;

pub type Rule = fn(&Subject<'_>) -> Option<Violation>;

pub fn violation(rule: &str, how: String) -> Option<Violation> {
    Some(Violation(rule.into(), how))
}

pub fn quoted(items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().map(|item| format!("\"{}\"", item.as_ref())).collect::<Vec<_>>().join(", ")
}

pub fn plural(noun: &str, count: usize) -> String {
    format!("{noun}{}", if count == 1 { "" } else { "s" })
}

/// `container "a"` or `containers "a", "b"`.
pub fn listed(noun: &str, names: &[&str]) -> String {
    format!("{} {}", plural(noun, names.len()), quoted(names))
}

/// Who breaks a rule, and with which values.
#[derive(Default)]
pub struct Culprits<'a> {
    pub pod: bool,
    pub containers: Vec<&'a str>,
    pub values: BTreeSet<String>,
}

impl Culprits<'_> {
    pub fn any(self) -> Option<Self> {
        (self.pod || !self.containers.is_empty()).then_some(self)
    }

    pub fn names(&self) -> Vec<String> {
        let containers = (!self.containers.is_empty()).then(|| listed("container", &self.containers));
        self.pod.then(|| "pod".to_owned()).into_iter().chain(containers).collect()
    }

    pub fn who(&self) -> String {
        self.names().join(" and ")
    }

    pub fn what(&self) -> String {
        quoted(&self.values)
    }

    pub const fn uses(&self) -> &'static str {
        if self.containers.len() == 1 { "uses" } else { "use" }
    }
}

impl<'a> Subject<'a> {
    /// The containers in which `offences` finds anything.
    pub(super) fn containers_with<I>(&self, offences: impl Fn(&'a Value) -> I) -> Culprits<'a>
    where
        I: IntoIterator<Item: ToString>,
    {
        let mut culprits = Culprits::default();
        for container in containers(self.spec) {
            let found: Vec<_> = offences(container).into_iter().map(|offence| offence.to_string()).collect();
            culprits.containers.extend((!found.is_empty()).then(|| container["name"].text()));
            culprits.values.extend(found);
        }
        culprits
    }

    /// The same for security contexts, the Pod's own included.
    pub(super) fn contexts_with<I>(&self, offences: impl Fn(&'a Value) -> I) -> Culprits<'a>
    where
        I: IntoIterator<Item: ToString>,
    {
        let mut culprits = self.containers_with(|container| offences(&container["securityContext"]));
        for offence in offences(&self.spec["securityContext"]) {
            culprits.pod = true;
            culprits.values.insert(offence.to_string());
        }
        culprits
    }

    /// The containers whose security context is faulty.
    pub(super) fn containers_where(&self, is_faulty: impl Fn(&Value) -> bool) -> Option<Culprits<'a>> {
        self.containers_with(|container| is_faulty(&container["securityContext"]).then_some("")).any()
    }

    pub(super) fn contexts_where(&self, is_faulty: impl Fn(&Value) -> bool) -> Option<Culprits<'a>> {
        self.contexts_with(|context| is_faulty(context).then_some("")).any()
    }

    /// Who sets the seccomp or AppArmor profile under `key` to one that confines nothing.
    pub(super) fn unconfined(&self, key: &str) -> Culprits<'a> {
        self.contexts_with(|context| {
            context[key]["type"].as_str().filter(|it| !matches!(*it, "RuntimeDefault" | "Localhost"))
        })
    }

    /// The containers that add capabilities beyond `allowed`, as a complaint.
    pub(super) fn added_capabilities(&self, allowed: &[&str]) -> Option<String> {
        let added = |container: &'a Value| container["securityContext"]["capabilities"]["add"].strings();
        let culprits =
            self.containers_with(|container| added(container).filter(|name| !allowed.contains(name))).any()?;
        Some(format!("{} must not include {} in securityContext.capabilities.add", culprits.who(), culprits.what()))
    }
}
