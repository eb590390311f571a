//! What an expression may refer to.

use std::sync::Arc;

use crdplane_object::release::Change;
use crdplane_object::{Release, Str};

use crate::cost::Cost;
use crate::library::{self, Body, Offered, Overload};
use crate::syntax::{self, Expr};
use crate::{CompileError, EvalError, Issues, Program, Shape, Type, check, estimate, plan};

/// Kubernetes' libraries, and the variables and functions of the host.
#[derive(Debug, Clone, Default)]
pub struct Environment {
    pub(crate) variables: Vec<(Str, Type)>,
    functions: Vec<Arc<Overload>>,
    sizes: Option<Shape>,
    stored: bool,
    release: Release,
    pub(crate) builds_patches: bool,
}

impl Environment {
    /// The libraries that the newest release of Kubernetes allows in a new expression, and no variables.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the libraries, messages and costs of another release, such as `"1.35".parse()?`.
    pub fn of_release(self, release: Release) -> Self {
        Self { release, ..self }
    }

    /// Lets expressions build `Object{…}`, `Object.spec{…}` and `JSONPatch{…}`, as a mutating policy's do.
    pub fn with_patch_types(self) -> Self {
        Self { builds_patches: true, ..self }
    }

    /// Also allows what is accepted only in expressions that are already stored: in 1.34, CEL's list extension.
    pub fn for_stored_expressions(self, stored: bool) -> Self {
        Self { stored, ..self }
    }

    /// Declares a variable. [`Program::run`] takes the values in the order of their declaration.
    pub fn variable(mut self, name: &str, declared: Type) -> Self {
        self.variables.push((name.into(), declared));
        self
    }

    /// Declares a function that [`Host::call`](crate::Host::call) carries out.
    pub fn function(mut self, function: Function) -> Self {
        self.functions.push(Arc::new(function.0));
        self
    }

    /// Bounds the estimate of cost by the sizes in `shape`. As in Kubernetes, it stands for every variable.
    pub fn sizes_from(self, shape: &Shape) -> Self {
        Self { sizes: Some(shape.clone()), ..self }
    }

    /// Parses `source` and checks its types.
    pub fn check(&self, source: &str) -> Result<Checked<'_>, Issues> {
        let mut expr = syntax::parse(source, self.has_list_extension())?;
        let used = check::check(self, source, &mut expr)?;
        Ok(Checked { environment: self, expr, used })
    }

    /// Checks and plans in one step.
    pub fn compile(&self, source: &str) -> Result<Program, CompileError> {
        Ok(self.check(source)?.plan()?)
    }

    fn has_list_extension(&self) -> bool {
        self.stored || self.release.has(Change::CelListExtension)
    }

    fn offers(&self, overload: &Overload) -> bool {
        match overload.offered {
            Offered::Always => true,
            Offered::WithListExtension => self.has_list_extension(),
            Offered::WithPatchTypes => self.builds_patches,
            Offered::Since(change) => self.release.has(change),
            Offered::Until(change) => !self.release.has(change),
        }
    }

    pub(crate) fn overloads<'e>(&'e self, name: &'e str) -> impl Iterator<Item = &'e Arc<Overload>> {
        let built_in = library::overloads(name).iter().filter(|overload| self.offers(overload));
        built_in.chain(self.functions.iter().filter(move |overload| overload.name == name))
    }
}

/// The declaration of a function of the host. Several may share a name.
#[derive(Debug)]
pub struct Function(Overload);

impl Function {
    /// Called as `name(a, b)`. It costs 1.
    pub fn global(name: &'static str, parameters: impl Into<Vec<Type>>, result: Type) -> Self {
        Self(Overload::new(name, false, parameters.into(), result, Body::Host))
    }

    /// Called as `a.name(b)`: the receiver is the first parameter. It costs 1.
    pub fn method(name: &'static str, parameters: impl Into<Vec<Type>>, result: Type) -> Self {
        Self(Overload::new(name, true, parameters.into(), result, Body::Host))
    }

    /// Gives the cost of a call from the size of its last argument, which in an estimate may be `u64::MAX`.
    pub fn costing(mut self, cost: fn(u64) -> u64) -> Self {
        self.0.cost = Cost::Host(cost);
        self
    }
}

/// An expression whose types are sound.
#[derive(Debug)]
pub struct Checked<'e> {
    environment: &'e Environment,
    expr: Expr,
    used: Vec<Str>,
}

impl Checked<'_> {
    pub fn result_type(&self) -> &Type {
        &self.expr.ty
    }

    /// Whether it reads a variable of this name.
    pub fn uses(&self, variable: &str) -> bool {
        self.used.iter().any(|name| name == variable)
    }

    /// What Kubernetes takes to be the most that one evaluation can cost.
    pub fn estimated_cost(&self) -> u64 {
        estimate::max_cost(&self.expr, self.environment.sizes.as_ref())
    }

    /// Makes it ready to run. Fails if a constant part has no value.
    pub fn plan(&self) -> Result<Program, EvalError> {
        plan::plan(&self.expr, &self.environment.variables, self.environment.release)
    }
}
