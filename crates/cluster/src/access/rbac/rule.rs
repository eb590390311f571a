//! One rule of a role.

use crdplane_object::{Str, Value, value};

use crate::access::Action;

#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Rule {
    pub groups: Vec<Str>,
    pub resources: Vec<Str>,
    pub names: Vec<Str>,
    pub paths: Vec<Str>,
    pub verbs: Vec<Str>,
}

fn has(listed: &[Str], wanted: &str) -> bool {
    listed.iter().any(|entry| entry == "*" || entry == wanted)
}

impl Rule {
    pub fn read(rule: &Value) -> Self {
        let list = |key: &str| rule[key].strings().map(Str::from).collect();
        Self {
            groups: list("apiGroups"),
            resources: list("resources"),
            names: list("resourceNames"),
            paths: list("nonResourceURLs"),
            verbs: list("verbs"),
        }
    }

    pub fn all_of(role: &Value) -> Vec<Self> {
        role["rules"].items().iter().map(Self::read).collect()
    }

    /// Every verb on every resource and path.
    pub fn everything() -> Vec<Self> {
        let all = || vec!["*".into()];
        vec![
            Self { groups: all(), resources: all(), verbs: all(), ..Self::default() },
            Self { paths: all(), verbs: all(), ..Self::default() },
        ]
    }

    pub fn allows(&self, action: &Action<'_>) -> bool {
        if !has(&self.verbs, action.verb) {
            return false;
        }
        if let Some(path) = action.path {
            let fits = |listed: &Str| {
                listed == path || listed.ends_with('*') && path.starts_with(listed.trim_end_matches('*'))
            };
            return self.paths.iter().any(fits);
        }
        let fits = |listed: &Str| {
            listed == "*"
                || match listed.split_once('/') {
                    Some((resource, subresource)) => {
                        !subresource.is_empty()
                            && subresource == action.subresource
                            && (resource == "*" || resource == action.resource)
                    }
                    None => listed == action.resource && action.subresource.is_empty(),
                }
        };
        has(&self.groups, action.group)
            && self.resources.iter().any(fits)
            && (self.names.is_empty() || self.names.iter().any(|name| name == action.name))
    }

    /// As a rules review lists it.
    pub fn to_value(&self) -> Value {
        let mut rule = value!({"verbs": self.verbs.clone()});
        for (key, list) in [
            ("apiGroups", &self.groups),
            ("resources", &self.resources),
            ("resourceNames", &self.names),
            ("nonResourceURLs", &self.paths),
        ] {
            rule.set_or_remove(key, (!list.is_empty()).then(|| list.clone()));
        }
        rule
    }
}
