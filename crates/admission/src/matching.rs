//! Whether a webhook, a policy or a binding concerns a write, and in which version it wants to see it.

use crdplane_cluster::Operation;
use crdplane_object::selector::LabelSelector;
use crdplane_object::{ApiError, Str, Value};
use crdplane_resource::Resource;

use crate::attempt::{Attempt, Objects};

pub struct Criteria {
    /// With none, everything matches.
    rules: Option<Vec<Rule>>,
    excluded: Vec<Rule>,
    takes_equivalents: bool,
    namespaces: LabelSelector,
    objects: LabelSelector,
}

struct Rule {
    operations: Choices,
    groups: Choices,
    versions: Choices,
    /// Each with its subresource, which may be empty.
    resources: Vec<(Str, Str)>,
    scope: Str,
    names: Vec<Str>,
}

struct Choices(Vec<Str>);

fn covers(pattern: &str, text: &str) -> bool {
    pattern == "*" || pattern == text
}

impl Choices {
    fn cover(&self, text: &str) -> bool {
        self.0.iter().any(|choice| covers(choice, text))
    }
}

impl Rule {
    fn read(rule: &Value) -> Self {
        let texts = |key: &str| rule[key].strings().map(Str::from).collect();
        let split = |pattern: &str| {
            let (resource, subresource) = pattern.split_once('/').unwrap_or((pattern, ""));
            (resource.into(), subresource.into())
        };
        Self {
            operations: Choices(texts("operations")),
            groups: Choices(texts("apiGroups")),
            versions: Choices(texts("apiVersions")),
            resources: rule["resources"].strings().map(split).collect(),
            scope: rule["scope"].as_str().unwrap_or("*").into(),
            names: texts("resourceNames"),
        }
    }

    fn covers(&self, attempt: &Attempt<'_>, version: &Resource) -> bool {
        let is_named = |(resource, subresource): &(Str, Str)| {
            covers(resource, &version.plural) && covers(subresource, attempt.call.subresource)
        };
        self.groups.cover(&version.group)
            && self.resources.iter().any(is_named)
            && self.versions.cover(&version.version)
            && self.operations.cover(attempt.operation.as_str())
            && covers(&self.scope, if version.namespaced { "Namespaced" } else { "Cluster" })
            && (self.names.is_empty() || self.names.iter().any(|name| name == attempt.name))
    }
}

fn read_rules(rules: &Value) -> Vec<Rule> {
    rules.items().iter().map(Rule::read).collect()
}

/// Validation lets no faulty selector be stored; an absent one selects everything.
pub fn read_selector(selector: &Value) -> LabelSelector {
    LabelSelector::from_value(selector).ok().filter(|_| !selector.is_null()).unwrap_or_default()
}

impl Criteria {
    pub fn of_webhook(webhook: &Value) -> Self {
        Self { rules: Some(read_rules(&webhook["rules"])), ..Self::of_resources(webhook) }
    }

    /// From a policy's `matchConstraints` or a binding's `matchResources`.
    pub fn of_resources(resources: &Value) -> Self {
        Self {
            rules: Some(read_rules(&resources["resourceRules"])).filter(|rules| !rules.is_empty()),
            excluded: read_rules(&resources["excludeResourceRules"]),
            takes_equivalents: resources["matchPolicy"] == "Equivalent",
            namespaces: read_selector(&resources["namespaceSelector"]),
            objects: read_selector(&resources["objectSelector"]),
        }
    }

    /// The version in which the write matches, if it does.
    pub fn select<'a>(&self, attempt: &Attempt<'a>, objects: &Objects<'_>) -> Result<Option<&'a Resource>, ApiError> {
        let found = match &self.rules {
            Some(rules) => self.first_covered(rules, attempt),
            None => Some(attempt.call.resource()),
        };
        let is_selected = found.is_some()
            && self.first_covered(&self.excluded, attempt).is_none()
            && self.selects_either(objects)
            && self.selects_namespace(attempt, objects)?;
        Ok(found.filter(|_| is_selected))
    }

    fn first_covered<'a>(&self, rules: &[Rule], attempt: &Attempt<'a>) -> Option<&'a Resource> {
        let call = attempt.call;
        if rules.iter().any(|rule| rule.covers(attempt, call.resource())) {
            return Some(call.resource());
        }
        let has_subresource = |version: &&Resource| match call.subresource {
            "" => true,
            "status" => version.has_status,
            "scale" => version.scale.is_some(),
            name => version.subresources.iter().any(|subresource| subresource.name == name),
        };
        // Only built-in kinds have equivalents in another group, and finding those takes a search.
        let may_cover = |rule: &&Rule| rule.groups.cover(&call.resource().group) || !call.resource().custom;
        let rules = rules.iter().filter(|rule| self.takes_equivalents && may_cover(rule));
        let mut rules =
            rules.filter(|rule| rule.resources.iter().any(|(name, _)| covers(name, &call.resource().plural)));
        rules.find_map(|rule| {
            let mut versions = call.endpoint.versions().map(|version| &**version).filter(has_subresource);
            versions.find(|version| rule.covers(attempt, version))
        })
    }

    fn selects_either(&self, objects: &Objects<'_>) -> bool {
        let is_selected = |object: &Value| !object.is_null() && self.objects.matches_labels(object.labels());
        self.objects.is_empty() || is_selected(&objects.new) || is_selected(&objects.old)
    }

    fn selects_namespace(&self, attempt: &Attempt<'_>, objects: &Objects<'_>) -> Result<bool, ApiError> {
        let (call, is_namespace) = (attempt.call, attempt.call.resource().is_namespace());
        if self.namespaces.is_empty() || attempt.namespace.is_empty() && !is_namespace {
            return Ok(true);
        }
        let sets_the_labels = is_namespace && call.subresource.is_empty() && attempt.operation != Operation::Delete;
        if sets_the_labels {
            return Ok(self.namespaces.matches_labels(objects.new.labels()));
        }
        let namespace = attempt.stored_namespace()?;
        Ok(self.namespaces.matches(|key| namespace.meta().labels.get(key)))
    }
}
