//! The CEL of admission: what the expressions of webhooks and policies may name, and what they must give.

use std::collections::{BTreeMap, HashMap};
use std::sync::LazyLock;

use crdplane_cel::{CompileError, Environment, Function, Program, Type};
use crdplane_object::{Release, Str, Value};

pub const AUTHORIZER: &str = "kubernetes.authorization.Authorizer";
pub const PATH_CHECK: &str = "kubernetes.authorization.PathCheck";
pub const GROUP_CHECK: &str = "kubernetes.authorization.GroupCheck";
pub const RESOURCE_CHECK: &str = "kubernetes.authorization.ResourceCheck";
pub const DECISION: &str = "kubernetes.authorization.Decision";

/// So dear that one expression can afford two.
const CHECK_COST: u64 = 350_000;

/// Where an expression stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    Condition,
    Variable,
    Validation,
    Message,
    Annotation,
    ApplyConfiguration,
    JsonPatch,
}

#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error(transparent)]
    Compile(#[from] CompileError),
    #[error("must evaluate to {expected} but got {found}")]
    ResultType { expected: &'static str, found: Type },
}

/// Compiles the expressions of one webhook or policy. Their programs take these values, in this order: `object`,
/// `oldObject`, `request`, `namespaceObject`, `params`, `authorizer`, `authorizer.requestResource`, `variables`.
pub struct Scope {
    release: Release,
    has_params: bool,
    variables: HashMap<Str, Type>,
}

impl Scope {
    pub fn without_params(release: Release) -> Self {
        Self { release, has_params: false, variables: HashMap::new() }
    }

    pub fn of_policy(spec: &Value, release: Release) -> Self {
        Self { release, has_params: !spec["paramKind"].is_null(), variables: HashMap::new() }
    }

    pub fn compile(&self, purpose: Purpose, source: &str) -> Result<Program, Fault> {
        self.typed(purpose, source).map(|(program, _)| program)
    }

    /// Compiles a variable, which later expressions can then name, even if it is faulty.
    pub fn declare(&mut self, name: &str, source: &str) -> Result<Program, Fault> {
        let compiled = self.typed(Purpose::Variable, source);
        self.variables.insert(name.into(), compiled.as_ref().map_or(Type::Dyn, |(_, result)| as_variable(result)));
        compiled.map(|(program, _)| program)
    }

    fn typed(&self, purpose: Purpose, source: &str) -> Result<(Program, Type), Fault> {
        let environment = self.environment(purpose, source);
        let checked = environment.check(source).map_err(CompileError::from)?;
        let found = checked.result_type().clone();
        let wanted = if purpose == Purpose::JsonPatch { "list(JSONPatch)" } else { "Object" };
        let expected = match (purpose, &found) {
            (Purpose::ApplyConfiguration | Purpose::JsonPatch, _) if found.to_string() != wanted => wanted,
            (Purpose::Variable | Purpose::ApplyConfiguration | Purpose::JsonPatch, _)
            | (Purpose::Condition | Purpose::Validation, Type::Bool)
            | (Purpose::Message | Purpose::Annotation, Type::String)
            | (Purpose::Annotation, Type::Null) => return Ok((checked.plan().map_err(CompileError::from)?, found)),
            (Purpose::Condition | Purpose::Validation, _) => "bool",
            (Purpose::Message, _) => "string",
            (Purpose::Annotation, _) => "one of [string null_type]",
        };
        Err(Fault::ResultType { expected, found })
    }

    fn environment(&self, purpose: Purpose, source: &str) -> Environment {
        // What is out of scope keeps its place under a name that nobody can spell.
        let only_if = |is_in_scope: bool, name| if is_in_scope { name } else { "@" };
        // Declaring only the variables that the text mentions keeps a policy with many of them linear.
        let words = source.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let mentioned: BTreeMap<_, _> =
            words.filter_map(|word| Some((word, self.variables.get(word)?.clone()))).collect();
        let common = COMMON.clone().of_release(self.release);
        // Not even a mutating policy's variables may build a patch.
        (if matches!(purpose, Purpose::ApplyConfiguration | Purpose::JsonPatch) {
            common.with_patch_types()
        } else {
            common
        })
        .variable(only_if(self.has_params, "params"), Type::Dyn)
        .variable(only_if(purpose != Purpose::Message, "authorizer"), Type::Opaque(AUTHORIZER))
        .variable(only_if(purpose != Purpose::Message, "authorizer.requestResource"), Type::Opaque(RESOURCE_CHECK))
        .variable(only_if(purpose != Purpose::Condition, "variables"), Type::object("kubernetes.variables", mentioned))
    }
}

/// A variable keeps only the plain part of its expression's type.
fn as_variable(result: &Type) -> Type {
    match result {
        Type::List(item) => Type::list(as_variable(item)),
        Type::Map(key, value) => Type::map(as_variable(key), as_variable(value)),
        Type::Object(_) | Type::Opaque(_) | Type::Optional(_) | Type::Meta(_) => Type::Dyn,
        scalar => scalar.clone(),
    }
}

static COMMON: LazyLock<Environment> = LazyLock::new(|| {
    let environment = Environment::new()
        .variable("object", Type::Dyn)
        .variable("oldObject", Type::Dyn)
        .variable("request", request_type())
        .variable("namespaceObject", namespace_type());
    authorizer_functions().into_iter().fold(environment, Environment::function)
});

fn authorizer_functions() -> Vec<Function> {
    let step = |from, name, to| Function::method(name, [Type::Opaque(from), Type::String], Type::Opaque(to));
    let answer = |name, result| Function::method(name, [Type::Opaque(DECISION)], result);
    // A list, a scan of the text, and a requirement for every two characters.
    let selector_cost = |length: u64| length.div_ceil(2).saturating_mul(50).saturating_add(10 + length.div_ceil(10));
    vec![
        Function::method(
            "serviceAccount",
            [Type::Opaque(AUTHORIZER), Type::String, Type::String],
            Type::Opaque(AUTHORIZER),
        ),
        step(AUTHORIZER, "path", PATH_CHECK),
        step(AUTHORIZER, "group", GROUP_CHECK),
        step(GROUP_CHECK, "resource", RESOURCE_CHECK),
        step(RESOURCE_CHECK, "subresource", RESOURCE_CHECK),
        step(RESOURCE_CHECK, "namespace", RESOURCE_CHECK),
        step(RESOURCE_CHECK, "name", RESOURCE_CHECK),
        step(RESOURCE_CHECK, "fieldSelector", RESOURCE_CHECK).costing(selector_cost),
        step(RESOURCE_CHECK, "labelSelector", RESOURCE_CHECK).costing(selector_cost),
        step(PATH_CHECK, "check", DECISION).costing(|_| CHECK_COST),
        step(RESOURCE_CHECK, "check", DECISION).costing(|_| CHECK_COST),
        answer("allowed", Type::Bool),
        answer("reason", Type::String),
        answer("errored", Type::Bool),
        answer("error", Type::String),
    ]
}

/// An object whose fields are the strings in `texts`, and `others`.
fn object<const N: usize>(name: &str, texts: &'static str, others: [(&'static str, Type); N]) -> Type {
    let texts = texts.split_whitespace().map(|field| (field, Type::String));
    Type::object(&format!("kubernetes.{name}"), texts.chain(others))
}

fn request_type() -> Type {
    let strings = Type::list(Type::String);
    let kind = object("GroupVersionKind", "group version kind", []);
    let resource = object("GroupVersionResource", "group version resource", []);
    let user =
        object("UserInfo", "username uid", [("groups", strings.clone()), ("extra", Type::map(Type::String, strings))]);
    let others = [
        ("kind", kind.clone()),
        ("requestKind", kind),
        ("resource", resource.clone()),
        ("requestResource", resource),
        ("userInfo", user),
        ("dryRun", Type::Bool),
        ("options", Type::Dyn),
    ];
    object("AdmissionRequest", "subResource requestSubResource name namespace operation", others)
}

fn namespace_type() -> Type {
    let (strings, labels) = (Type::list(Type::String), Type::map(Type::String, Type::String));
    let metadata = [
        ("labels", labels.clone()),
        ("annotations", labels),
        ("creationTimestamp", Type::Timestamp),
        ("deletionTimestamp", Type::Timestamp),
        ("deletionGracePeriodSeconds", Type::Int),
        ("generation", Type::Int),
        ("finalizers", strings.clone()),
    ];
    let condition =
        object("NamespaceCondition", "type status reason message", [("lastTransitionTime", Type::Timestamp)]);
    let parts = [
        // `UID` is how Kubernetes declares it, although no object spells it so.
        ("metadata", object("NamespaceMetadata", "name generateName namespace UID resourceVersion", metadata)),
        ("spec", object("NamespaceSpec", "", [("finalizers", strings)])),
        ("status", object("NamespaceStatus", "phase", [("conditions", Type::list(condition))])),
    ];
    object("Namespace", "", parts)
}
