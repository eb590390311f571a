//! Which requests are logged, and how much of each.

use std::path::Path;

use crdplane_cluster::access::{Action, User};
use crdplane_object::{Value, value, yaml};

use crate::error::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    None,
    Metadata,
    Request,
    RequestResponse,
}

impl Level {
    const ALL: [Self; 4] = [Self::None, Self::Metadata, Self::Request, Self::RequestResponse];

    pub fn name(self) -> &'static str {
        ["None", "Metadata", "Request", "RequestResponse"][self as usize]
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    RequestReceived,
    ResponseStarted,
    ResponseComplete,
    Panic,
}

impl Stage {
    const ALL: [Self; 4] = [Self::RequestReceived, Self::ResponseStarted, Self::ResponseComplete, Self::Panic];

    pub fn name(self) -> &'static str {
        ["RequestReceived", "ResponseStarted", "ResponseComplete", "Panic"][self as usize]
    }
}

#[derive(Debug, Clone)]
pub struct Treatment {
    pub level: Level,
    pub omitted_stages: Vec<Stage>,
    pub omits_managed_fields: bool,
}

/// Each rule as it was written, with what it prescribes. The first that matches decides.
#[derive(Debug)]
pub struct Policy(Vec<(Value, Treatment)>);

const LISTS: [&str; 7] = ["users", "userGroups", "verbs", "namespaces", "resources", "nonResourceURLs", "omitStages"];

impl Policy {
    pub fn metadata_of_everything() -> Self {
        let omitted_stages = vec![Stage::RequestReceived];
        Self(vec![(value!({}), Treatment { level: Level::Metadata, omitted_stages, omits_managed_fields: false })])
    }

    pub fn read(path: &Path) -> Result<Self, Error> {
        let document = yaml::parse(&std::fs::read(path).map_err(Error::file(path))?);
        Self::parse(&document.map_err(|error| Error::content(path, error))?)
            .map_err(|problem| Error::content(path, problem))
    }

    fn parse(policy: &Value) -> Result<Self, String> {
        if (policy.api_version(), policy.kind()) != ("audit.k8s.io/v1", "Policy") {
            return Err("an audit policy has apiVersion audit.k8s.io/v1 and kind Policy".into());
        }
        if policy["rules"].items().is_empty() {
            return Err("the audit policy has no rules".into());
        }
        let parse_rule = |(index, rule): (usize, &Value)| {
            let treatment = treatment(policy, rule).map_err(|problem| format!("rules[{index}]: {problem}"))?;
            Ok((rule.clone(), treatment))
        };
        policy["rules"].items().iter().enumerate().map(parse_rule).collect::<Result<_, _>>().map(Self)
    }

    pub fn treatment(&self, user: &User, action: &Action<'_>) -> Option<Treatment> {
        let (rule, treatment) = self.0.iter().find(|(rule, _)| matches(rule, user, action))?;
        // A Secret's content is logged only if the rule asks for it by name.
        let names_secrets =
            |group: &Value| names_resource(group, action) && group["resources"].strings().any(|name| name == "secrets");
        let is_withheld =
            (action.group, action.resource) == ("", "secrets") && !rule["resources"].items().iter().any(names_secrets);
        let level = if is_withheld { treatment.level.min(Level::Metadata) } else { treatment.level };
        (level != Level::None).then(|| Treatment { level, ..treatment.clone() })
    }
}

fn treatment(policy: &Value, rule: &Value) -> Result<Treatment, String> {
    // A misspelt condition would widen its rule to every request.
    for (key, content) in rule.entries() {
        if LISTS.contains(&key) && content.as_list().is_none() && !content.is_null() {
            return Err(format!("{key} must be a list"));
        }
        if !LISTS.contains(&key) && !matches!(key, "level" | "omitManagedFields") {
            return Err(format!("unknown field {key:?}"));
        }
    }
    if !rule["nonResourceURLs"].items().is_empty() && selects_resources(rule) {
        return Err("a rule is either for resources or for nonResourceURLs".into());
    }
    let level = Level::ALL.into_iter().find(|level| level.name() == rule["level"].text());
    let stage =
        |name| Stage::ALL.into_iter().find(|stage| stage.name() == name).ok_or(format!("unknown stage {name:?}"));
    Ok(Treatment {
        level: level.ok_or("level must be None, Metadata, Request or RequestResponse")?,
        omitted_stages: policy["omitStages"]
            .strings()
            .chain(rule["omitStages"].strings())
            .map(stage)
            .collect::<Result<_, _>>()?,
        omits_managed_fields: rule["omitManagedFields"].as_bool().or(policy["omitManagedFields"].as_bool())
            == Some(true),
    })
}

fn selects_resources(rule: &Value) -> bool {
    !rule["resources"].items().is_empty() || !rule["namespaces"].items().is_empty()
}

/// An empty list sets no condition.
fn admits(list: &Value, test: impl Fn(&str) -> bool) -> bool {
    list.items().is_empty() || list.strings().any(test)
}

fn matches(rule: &Value, user: &User, action: &Action<'_>) -> bool {
    let fits_target = match action.path {
        Some(path) => {
            let covers = |url: &str| url == path || url.strip_suffix('*').is_some_and(|start| path.starts_with(start));
            !selects_resources(rule) && admits(&rule["nonResourceURLs"], covers)
        }
        None => {
            let groups = rule["resources"].items();
            rule["nonResourceURLs"].items().is_empty()
                && admits(&rule["namespaces"], |namespace| namespace == action.namespace)
                && (groups.is_empty() || groups.iter().any(|group| names_resource(group, action)))
        }
    };
    fits_target
        && admits(&rule["users"], |name| name == user.name)
        && admits(&rule["userGroups"], |group| user.is_in(group))
        && admits(&rule["verbs"], |verb| verb == action.verb)
}

fn names_resource(group: &Value, action: &Action<'_>) -> bool {
    let covers = |pattern: &str| match pattern.split_once('/') {
        None => pattern == "*" || pattern == action.resource && action.subresource.is_empty(),
        Some((resource, "*")) => resource == action.resource,
        Some((resource, subresource)) => {
            [action.resource, "*"].contains(&resource) && subresource == action.subresource
        }
    };
    group["group"].text() == action.group
        && admits(&group["resources"], covers)
        && admits(&group["resourceNames"], |name| name == action.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn policy(rules: &str) -> Result<Policy, String> {
        let text = format!("{{apiVersion: audit.k8s.io/v1, kind: Policy, rules: [{rules}]}}");
        Policy::parse(&yaml::parse(text.as_bytes()).unwrap())
    }

    #[test]
    fn the_first_matching_rule_decides() {
        let policy = policy(
            "{level: None, nonResourceURLs: ['/healthz*']},
             {level: Request, resources: [{group: '', resources: [pods, '*/scale']}], namespaces: [a]},
             {level: RequestResponse, userGroups: [ops], verbs: [delete]},
             {level: Metadata}",
        )
        .unwrap();
        let user = User::authenticated("u".into(), vec!["ops".into()]);
        let level = |action| policy.treatment(&user, &action).map(|treatment| treatment.level);
        let pod = Action { verb: "get", resource: "pods", namespace: "a", ..Action::default() };
        assert_eq!(level(Action { path: Some("/healthz/ping"), ..Action::default() }), None);
        assert_eq!(level(Action { path: Some("/version"), ..Action::default() }), Some(Level::Metadata));
        assert_eq!(level(pod), Some(Level::Request));
        assert_eq!(level(Action { resource: "others", subresource: "scale", ..pod }), Some(Level::Request));
        assert_eq!(level(Action { subresource: "status", ..pod }), Some(Level::Metadata));
        assert_eq!(level(Action { verb: "delete", namespace: "b", ..pod }), Some(Level::RequestResponse));
    }

    #[test]
    fn a_faulty_rule_is_named() {
        for (rules, problem) in [
            ("", "the audit policy has no rules"),
            ("{level: None}, {level: None, user: [a]}", "rules[1]: unknown field \"user\""),
            ("{level: None, users: a}", "rules[0]: users must be a list"),
            ("{level: None, omitStages: [Soon]}", "rules[0]: unknown stage \"Soon\""),
            ("{level: All}", "rules[0]: level must be None, Metadata, Request or RequestResponse"),
        ] {
            assert_eq!(policy(rules).unwrap_err(), problem);
        }
    }
}
