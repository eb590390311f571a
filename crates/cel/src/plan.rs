//! Turns a checked expression into the tree that runs.
//!
//! Constants are folded exactly where Kubernetes folds them, as what is folded costs nothing.

use std::sync::Arc;

use crdplane_object::release::Change;
use crdplane_object::{Release, Str};
use crdplane_re2::Regex;

use crate::cost::Cost;
use crate::error::fail;
use crate::escape::unescape;
use crate::library::{Body, Overload, regex};
use crate::stack::with_room;
use crate::syntax::{
    self, CONDITIONAL, EQUALS, Expr, Form, IN, INDEX, MacroKind, NOT, NOT_EQUALS, OPTIONAL_INDEX, Selection,
};
use crate::{EvalError, Program, Type, Val};

#[derive(Debug)]
pub(crate) enum Node {
    Constant(Val<'static>),
    Path(Box<Path>),
    Logic(bool, Box<[Node]>),
    Not(Box<Node>),
    Equals {
        negated: bool,
        sides: Box<[Node; 2]>,
    },
    Conditional(Box<[Node; 3]>),
    /// `x in [constants]`
    OneOf(Box<Node>, Box<[Val<'static>]>),
    /// `a.or(b)`, and `a.orValue(b)`, which unwraps.
    Or {
        unwrap: bool,
        /// Whether a first side that is no optional is an error.
        is_strict: bool,
        sides: Box<[Node; 2]>,
    },
    Call(Box<Call>),
    List(Box<[Element]>),
    Map(Box<[(Node, Element)]>),
    Struct(Str, Box<[(Node, Element)]>),
    Macro(Box<Macro>),
}

/// A start, and the fields and indexes that follow it.
#[derive(Debug)]
pub(crate) struct Path {
    pub start: Start,
    /// What is charged apart from the steps.
    pub cost: u64,
    pub steps: Vec<Step>,
}

#[derive(Debug)]
pub(crate) enum Start {
    Variable(usize, Str),
    Local(usize),
    /// The variable of `optMap`, which is paid for when it is first read.
    Bound(usize),
    Computed(Node),
}

#[derive(Debug)]
pub(crate) struct Step {
    pub key: StepKey,
    pub selection: Selection,
}

#[derive(Debug)]
pub(crate) enum StepKey {
    /// The key as written, and the property that it stands for in an object.
    Field(Str, Option<Str>),
    Computed(Node),
}

#[derive(Debug)]
pub(crate) struct Call {
    pub overloads: Box<[Arc<Overload>]>,
    pub cost: Cost,
    pub args: Box<[Node]>,
    /// The second argument, if it is a constant regular expression.
    pub pattern: Option<Regex>,
    /// Whether, even with two arguments, the second is skipped if the first fails.
    pub stops_early: bool,
    pub release: Release,
}

#[derive(Debug)]
pub(crate) struct Element {
    pub optional: bool,
    pub value: Node,
}

#[derive(Debug)]
pub(crate) struct Macro {
    pub kind: MacroKind,
    pub target: Node,
    pub two_variables: bool,
    pub filter: Option<Node>,
    pub body: Node,
}

type Planned<T = Node> = Result<T, EvalError>;

pub(crate) fn plan(expr: &Expr, variables: &[(Str, Type)], release: Release) -> Planned<Program> {
    let mut planner = Planner { variables, release, bound: Vec::new(), depth: 0, height: 0 };
    planner.node(expr).map(|root| Program::new(root, planner.height, release))
}

struct Planner<'e> {
    variables: &'e [(Str, Type)],
    release: Release,
    /// For each local, whether it is an optional's value.
    bound: Vec<bool>,
    depth: usize,
    /// The greatest depth so far.
    height: usize,
}

impl Planner<'_> {
    fn node(&mut self, expr: &Expr) -> Planned {
        self.depth += 1;
        self.height = self.height.max(self.depth);
        let node = with_room(|| self.translate(expr));
        self.depth -= 1;
        node
    }

    fn translate(&mut self, expr: &Expr) -> Planned {
        let read = |start| Node::Path(Box::new(Path { start, cost: 1, steps: Vec::new() }));
        Ok(match &expr.form {
            Form::Literal(value) => Node::Constant(value.clone()),
            Form::TypeName(_, Some(name)) => Node::Constant(Val::Type(name)),
            Form::Variable(index) => read(Start::Variable(*index, self.variables[*index].0.clone())),
            Form::Local(index) => read(if self.bound[*index] { Start::Bound(*index) } else { Start::Local(*index) }),
            Form::Select(operand, field, selection) => {
                self.node(operand)?.followed_by(StepKey::field(field), *selection)
            }
            Form::Logic(decisive, terms) => Node::Logic(*decisive, self.nodes(terms)?.into()),
            Form::Call(call) => return self.call(call),
            Form::List(elements) => return self.list(elements),
            Form::Map(entries) => return self.map(entries),
            Form::Message(name, fields) => Node::Struct(name.clone(), self.entries(fields)?.into()),
            Form::Macro(call) => return self.expand(call),
            Form::TypeName(name, None) | Form::Name(name) => {
                return fail!("reference to undefined type: {name}");
            }
            Form::Invalid => return Err(EvalError::no_overload()),
        })
    }

    fn nodes(&mut self, exprs: &[Expr]) -> Planned<Vec<Node>> {
        let mut nodes = Vec::with_capacity(exprs.len());
        for expr in exprs {
            nodes.push(self.node(expr)?);
        }
        Ok(nodes)
    }

    fn element(&mut self, element: &syntax::Element) -> Planned<Element> {
        Ok(Element { optional: element.optional, value: self.node(&element.value)? })
    }

    fn list(&mut self, elements: &[syntax::Element]) -> Planned {
        let mut planned = Vec::with_capacity(elements.len());
        for element in elements {
            planned.push(self.element(element)?);
        }
        let constant = planned.iter().all(|element| element.value.is_constant());
        Ok(Node::List(planned.into()).folded_if(constant))
    }

    fn entries(&mut self, entries: &[(Expr, syntax::Element)]) -> Planned<Vec<(Node, Element)>> {
        let mut planned = Vec::with_capacity(entries.len());
        for (key, element) in entries {
            planned.push((self.node(key)?, self.element(element)?));
        }
        Ok(planned)
    }

    fn map(&mut self, entries: &[(Expr, syntax::Element)]) -> Planned {
        let planned = self.entries(entries)?;
        let constant = planned.iter().all(|(key, element)| key.is_constant() && element.value.is_constant());
        Ok(Node::Map(planned.into()).folded_if(constant))
    }

    fn expand(&mut self, call: &syntax::Macro) -> Planned {
        let target = self.node(&call.target)?;
        let outer = self.bound.len();
        self.bound.resize(outer + call.variables.len(), matches!(call.kind, MacroKind::OptMap | MacroKind::OptFlatMap));
        let filter = call.filter.as_ref().map(|filter| self.node(filter)).transpose()?;
        let body = self.node(&call.body)?;
        self.bound.truncate(outer);
        Ok(Node::Macro(Box::new(Macro {
            kind: call.kind,
            target,
            two_variables: call.variables.len() == 2,
            filter,
            body,
        })))
    }

    fn call(&mut self, call: &syntax::Call) -> Planned {
        let args = self.nodes(&call.args)?;
        if let (INDEX | OPTIONAL_INDEX, [_, Node::Constant(key)]) = (call.name.as_str(), args.as_slice()) {
            key.check_as_key()?;
        }
        operator(call, args, self.release).or_else(|args| function(call, args, self.release))
    }
}

/// Gives the arguments back if the call is an ordinary one.
fn operator(call: &syntax::Call, args: Vec<Node>, release: Release) -> Result<Node, Vec<Node>> {
    Ok(match call.name.as_str() {
        NOT => <[_; 1]>::try_from(args).map(|[operand]| Node::Not(operand.into()))?,
        EQUALS | NOT_EQUALS => Node::Equals { negated: call.name == NOT_EQUALS, sides: args.try_into()? },
        "or" | "orValue" => Node::Or {
            unwrap: call.name == "orValue",
            is_strict: release.has(Change::CelRevised),
            sides: args.try_into()?,
        },
        CONDITIONAL => {
            let [condition, then, otherwise] = args.try_into()?;
            Node::Conditional(Box::new([condition, then.read_for_free(), otherwise.read_for_free()]))
        }
        INDEX | OPTIONAL_INDEX => {
            let [container, index] = args.try_into()?;
            let key = match index {
                Node::Constant(Val::String(name)) => StepKey::field(&name),
                computed => StepKey::Computed(computed.read_for_free()),
            };
            container.followed_by(key, if call.name == INDEX { Selection::Plain } else { Selection::Optional })
        }
        IN if call.overloads.len() == 1 => match <[_; 2]>::try_from(args)? {
            [_, Node::Constant(Val::List(list))] if list.items.is_empty() => Node::Constant(false.into()),
            [item, Node::Constant(Val::List(list))] if list.items.iter().all(Val::is_primitive) => {
                Node::OneOf(item.into(), list.items.clone().into())
            }
            args => return Err(args.into()),
        },
        _ => return Err(args),
    })
}

fn function(call: &syntax::Call, args: Vec<Node>, release: Release) -> Planned {
    let first = call.overloads.first().ok_or_else(EvalError::no_overload)?;
    let cost = if call.overloads.len() == 1 { first.cost } else { first.cost.when_ambiguous() };
    let pattern = match (&first.body, args.get(1)) {
        (Body::Pattern(_), Some(Node::Constant(Val::String(pattern)))) => Some(regex::compile(pattern)?),
        _ => None,
    };
    let dispatches = call.overloads.len() > 1
        && matches!(first.body, Body::Guarded(_) | Body::ByRelease(_) | Body::Zoned(_) | Body::Host);
    let stops_early = dispatches || pattern.is_some() || first.name == "format";
    const CONVERSIONS: [&str; 10] =
        ["bool", "bytes", "double", "duration", "dyn", "int", "string", "timestamp", "type", "uint"];
    let constant = CONVERSIONS.contains(&first.name) && args.iter().all(Node::is_constant);
    let node = Node::Call(Box::new(Call {
        overloads: call.overloads.clone().into(),
        cost,
        args: args.into(),
        pattern,
        stops_early,
        release,
    }));
    if constant { node.constant().map(Node::Constant) } else { Ok(node) }
}

impl StepKey {
    fn field(name: &str) -> Self {
        Self::Field(name.into(), unescape(name).map(Str::from))
    }
}

impl Node {
    pub const fn is_constant(&self) -> bool {
        matches!(self, Self::Constant(_))
    }

    fn folded_if(self, constant: bool) -> Self {
        constant.then(|| self.constant().ok()).flatten().map_or(self, Self::Constant)
    }

    /// Kubernetes does not charge for starting a path that is an index or a branch.
    fn read_for_free(mut self) -> Self {
        if let Self::Path(path) = &mut self {
            path.cost = 0;
        }
        self
    }

    fn followed_by(self, key: StepKey, selection: Selection) -> Self {
        let mut path = match self {
            Self::Path(path) if path.steps.last().is_none_or(|step| step.selection != Selection::Presence) => path,
            other => {
                let cost = u64::from(!matches!(other, Self::Conditional(_)));
                Box::new(Path { start: Start::Computed(other), cost, steps: Vec::new() })
            }
        };
        if selection == Selection::Presence {
            path.cost = 0;
        }
        path.steps.push(Step { key, selection });
        Self::Path(path)
    }
}
