//! Asks another server with a `SubjectAccessReview`, and remembers its answers.

use async_trait::async_trait;
use crdplane_cel::{Environment, Program, Type, Val};
use crdplane_cluster::access::{Action, Arbiter, Decision, User};
use crdplane_object::selector::{FieldSelector, FieldTerm, LabelSelector, Operator, Requirement};
use crdplane_object::{Release, Value, json, value};

use crate::config::{AuthorizationWebhook, ReviewVersion};
use crate::error::Error;
use crate::expiring::Expiring;
use crate::outbound::Service;

/// Must hold for the webhook to be asked.
pub struct Condition {
    source: String,
    program: Program,
}

impl Condition {
    pub fn compile(source: &str) -> Result<Self, String> {
        let environment = Environment::new().for_stored_expressions(true).variable("request", request_type());
        let checked = environment.check(source).map_err(|issues| format!("compilation failed: {issues}"))?;
        if *checked.result_type() != Type::Bool {
            return Err("must evaluate to bool".into());
        }
        Ok(Self { source: source.into(), program: checked.plan().map_err(|error| error.to_string())? })
    }
}

const RESOURCE_FIELDS: [&str; 7] = ["namespace", "verb", "group", "version", "resource", "subresource", "name"];

fn request_type() -> Type {
    let strings = || Type::list(Type::String);
    let requirement = [("key", Type::String), ("operator", Type::String), ("values", strings())];
    let requirements = Type::list(Type::object("kubernetes.SelectorRequirement", requirement));
    let selector = Type::object("kubernetes.Selector", [("rawSelector", Type::String), ("requirements", requirements)]);
    let selectors = ["fieldSelector", "labelSelector"].map(|name| (name, selector.clone()));
    let resource = RESOURCE_FIELDS.map(|name| (name, Type::String)).into_iter().chain(selectors);
    let path = ["path", "verb"].map(|name| (name, Type::String));
    let fields = [
        ("resourceAttributes", Type::object("kubernetes.ResourceAttributes", resource)),
        ("nonResourceAttributes", Type::object("kubernetes.NonResourceAttributes", path)),
        ("user", Type::String),
        ("uid", Type::String),
        ("groups", strings()),
        ("extra", Type::map(Type::String, strings())),
    ];
    Type::object("kubernetes.SubjectAccessReviewSpec", fields)
}

pub struct Webhook {
    service: Service,
    settings: AuthorizationWebhook,
    conditions: Vec<Condition>,
    answers: Expiring<Decision>,
}

impl Webhook {
    pub fn new(settings: &AuthorizationWebhook, conditions: Vec<Condition>) -> Result<Self, Error> {
        let service = Service::from_kubeconfig(&settings.kubeconfig)?;
        Ok(Self { service, settings: settings.clone(), conditions, answers: Expiring::default() })
    }

    /// One condition that is false outweighs those that fail.
    fn is_concerned(&self, spec: &Value) -> Result<bool, String> {
        let mut outcome = Ok(true);
        for Condition { source, program } in &self.conditions {
            match program.run(&[Ok(Val::json(spec))]).result {
                Ok(holds) if holds.as_bool() == Some(true) => {}
                Ok(_) => return Ok(false),
                Err(error) => {
                    outcome = Err(format!("cel evaluation error: expression '{source}' resulted in error: {error}"));
                }
            }
        }
        outcome
    }

    async fn review(&self, mut spec: Value) -> Result<Decision, String> {
        if !self.is_concerned(&spec)? {
            return Ok(Decision::default());
        }
        let question = json::to_vec(&spec);
        if let Some(known) = self.answers.get(&question) {
            return Ok(known);
        }
        let AuthorizationWebhook { version, allowed_for, refused_for, timeout, .. } = self.settings;
        if version == ReviewVersion::V1Beta1 {
            let groups = spec.remove("groups");
            spec.set_or_remove("group", groups);
        }
        drop_empty(&mut spec);
        spec.get_mut("resourceAttributes").into_iter().for_each(drop_empty);
        let api_version = format!("authorization.k8s.io/{}", version.name());
        let review = value!({
            "apiVersion": api_version, "kind": "SubjectAccessReview", "metadata": {}, "spec": spec, "status": {"allowed": false},
        });
        let answer = self.service.post(&review, timeout).await.map_err(|error| error.to_string())?;
        let status = &answer["status"];
        let (allowed, denied) = (status["allowed"].is_true(), status["denied"].is_true());
        let is_torn = allowed && denied;
        let error = is_torn.then(|| "webhook subject access review returned both allow and deny response".to_owned());
        let decision = Decision { allowed: allowed && !denied, denied, reason: status["reason"].text().into(), error };
        self.answers.put(&question, decision.clone(), if allowed { allowed_for } else { refused_for });
        Ok(decision)
    }
}

#[async_trait]
impl Arbiter for Webhook {
    fn name(&self) -> &str {
        &self.settings.name
    }

    async fn decide(&self, user: &User, action: &Action<'_>, particulars: &Value) -> Decision {
        self.review(spec(user, action, particulars)).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "the authorization webhook gave no answer");
            Decision { denied: self.settings.denies_on_failure, error: Some(error), ..Decision::default() }
        })
    }
}

fn drop_empty(map: &mut Value) {
    map.make_map().retain(|_, value| *value != "" && *value != value!([]) && *value != value!({}));
}

/// With its empty fields, as conditions see it.
fn spec(user: &User, action: &Action<'_>, particulars: &Value) -> Value {
    let extra: crdplane_object::Map = user.extra.clone().into_iter().collect();
    let mut spec = value!({"user": &user.name, "uid": &user.uid, "groups": user.groups.clone(), "extra": extra});
    let Action { verb, group, resource, subresource, namespace, name, path } = *action;
    if let Some(path) = path {
        spec.set("nonResourceAttributes", value!({"path": path, "verb": verb}));
        return spec;
    }
    let texts = [namespace, verb, group, particulars["version"].as_str().unwrap_or("*"), resource, subresource, name];
    let attributes = spec.entry("resourceAttributes");
    RESOURCE_FIELDS.into_iter().zip(texts).for_each(|(field, text)| attributes.set(field, text));
    let raw = |field: &str| particulars[field]["rawSelector"].text();
    // What cannot be passed on is left out, which only widens the question.
    let fields = FieldSelector::parse(raw("fieldSelector")).unwrap_or_default();
    let labels = LabelSelector::parse(raw("labelSelector"), Release::NEWEST).unwrap_or_default();
    let parsed: [(_, Vec<_>); 2] = [
        ("fieldSelector", fields.terms.iter().map(field_requirement).collect()),
        ("labelSelector", labels.requirements().iter().filter_map(label_requirement).collect()),
    ];
    for (field, mut requirements) in parsed {
        requirements.extend_from_slice(particulars[field]["requirements"].items());
        attributes.set_or_remove(field, (!requirements.is_empty()).then(|| value!({"requirements": requirements})));
    }
    spec
}

fn field_requirement(term: &FieldTerm) -> Value {
    let operator = if term.negated { "NotIn" } else { "In" };
    value!({"key": &term.field, "operator": operator, "values": [&term.value]})
}

fn label_requirement(Requirement { key, operator, values }: &Requirement) -> Option<Value> {
    let operator = match operator {
        Operator::Equals | Operator::DoubleEquals | Operator::In => "In",
        Operator::NotEquals | Operator::NotIn => "NotIn",
        Operator::Exists => "Exists",
        Operator::DoesNotExist => "DoesNotExist",
        Operator::GreaterThan | Operator::LessThan => return None,
    };
    let mut requirement = value!({"key": key, "operator": operator});
    requirement.set_or_remove("values", (!values.is_empty()).then(|| values.clone()));
    Some(requirement)
}
