//! Runs a program and counts its cost.

mod calls;
mod macros;
mod meter;
mod paths;

use crdplane_object::Release;
use crdplane_object::Str;
use crdplane_object::release::Change;
pub use meter::COST_LIMIT;
pub(crate) use meter::MAX_VALUE_BYTES;
use meter::Meter;
use smallvec::SmallVec;

use crate::cost::{NEW_LIST, NEW_MAP, NEW_STRUCT, comparison};
use crate::error::fail;
use crate::plan::{Element, Node};
use crate::stack::with_room_for;
use crate::value::{Table, equal};
use crate::{EvalError, Outcome, Val};

/// An expression that is ready to run, on any thread and any number of times.
#[derive(Debug)]
pub struct Program {
    root: Node,
    height: usize,
    /// Whether what an optional holds is still read by its schema.
    keeps_shapes: bool,
}

/// What one run gave.
#[derive(Debug)]
pub struct Evaluation<'a> {
    pub result: Outcome<'a>,
    /// What Kubernetes would have counted. The run stops once it is past [`COST_LIMIT`].
    pub cost: u64,
}

/// What the host computes while a program runs.
pub trait Host<'a> {
    /// A field of [`Val::Lazy`], or none if it has no such field.
    fn field(&self, _name: &str) -> Option<Outcome<'a>> {
        None
    }

    /// Carries out a [`Function`](crate::Function). The arguments, the receiver first, have the declared types.
    fn call(&self, function: &str, _args: &[Val<'a>]) -> Outcome<'a> {
        fail!("no such overload: {function}")
    }
}

struct NoHost;

impl Host<'_> for NoHost {}

impl Program {
    pub(crate) fn new(root: Node, height: usize, release: Release) -> Self {
        Self { root, height, keeps_shapes: release.has(Change::CelRevised) }
    }

    /// Takes the variables in the order of their declaration. One that is an error, or missing, fails if it is read.
    pub fn run<'a>(&'a self, variables: &[Outcome<'a>]) -> Evaluation<'a> {
        self.run_with(variables, &NoHost)
    }

    pub fn run_with<'a>(&'a self, variables: &[Outcome<'a>], host: &dyn Host<'a>) -> Evaluation<'a> {
        let mut machine = Machine { keeps_shapes: self.keeps_shapes, ..Machine::new(variables, host) };
        let result = with_room_for(self.height, || machine.value(&self.root));
        // `||` and `&&` may have swallowed the error that a limit raised.
        Evaluation { result: machine.meter.within_limits().and(result), cost: machine.meter.cost }
    }
}

impl Node {
    /// The value of a node that has only constants below it.
    pub(crate) fn constant(&self) -> Outcome<'static> {
        let mut machine = Machine::new(&[], &NoHost);
        let constant = |_: &mut Machine<'_, 'static>, node: &Self| match node {
            Self::Constant(value) => Ok(value.clone()),
            _ => Err(EvalError::no_overload()),
        };
        match self {
            Self::List(elements) => machine.list(elements, constant),
            Self::Map(entries) => machine.map(None, entries, constant),
            Self::Call(call) => {
                let args: Result<Vec<_>, _> = call.args.iter().map(|arg| constant(&mut machine, arg)).collect();
                machine.dispatch(call, &args?)
            }
            _ => constant(&mut machine, self),
        }
    }
}

type Verdict = Result<bool, EvalError>;

struct Machine<'r, 'a> {
    variables: &'r [Outcome<'a>],
    host: &'r dyn Host<'a>,
    locals: SmallVec<[Outcome<'a>; 4]>,
    /// For a local of `optMap` that has not been read, what reading it will cost.
    unpaid: Vec<(usize, u64)>,
    meter: Meter,
    keeps_shapes: bool,
}

impl<'r, 'a> Machine<'r, 'a> {
    fn new(variables: &'r [Outcome<'a>], host: &'r dyn Host<'a>) -> Self {
        Self {
            variables,
            host,
            locals: SmallVec::new(),
            unpaid: Vec::new(),
            meter: Meter::default(),
            keeps_shapes: false,
        }
    }

    fn value(&mut self, node: &'a Node) -> Outcome<'a> {
        match node {
            Node::Constant(Val::String(text)) => Ok(Val::from(&**text)),
            Node::Constant(value) => Ok(value.clone()),
            Node::Path(path) => self.path(path),
            Node::Logic(..) | Node::Not(_) | Node::Equals { .. } | Node::OneOf(..) => self.test(node).map(Val::Bool),
            Node::Conditional(parts) => {
                let branch = if self.test(&parts[0])? { &parts[1] } else { &parts[2] };
                self.value(branch)
            }
            Node::Or { unwrap, is_strict, sides } => self.or(*unwrap, *is_strict, sides),
            Node::Call(call) => self.call(call),
            Node::List(elements) => self.list(elements, Self::value),
            Node::Map(entries) => self.map(None, entries, Self::value),
            Node::Struct(name, fields) => self.map(Some(name), fields, Self::value),
            Node::Macro(call) => self.expand(call),
        }
    }

    /// Evaluates what must be a bool.
    fn test(&mut self, node: &'a Node) -> Verdict {
        match node {
            Node::Logic(decisive, terms) => {
                let mut failure = None;
                for term in terms {
                    match self.test(term) {
                        Ok(verdict) if verdict == *decisive => return Ok(verdict),
                        Ok(_) => {}
                        Err(error) => failure = failure.or(Some(error)),
                    }
                }
                failure.map_or(Ok(!decisive), Err)
            }
            Node::Not(operand) => {
                self.meter.charge(1);
                self.test(operand).map(|verdict| !verdict)
            }
            Node::Equals { negated, sides } => self.equals(*negated, sides),
            Node::OneOf(item, choices) => {
                self.value(item).map(|item| choices.iter().any(|choice| matches!(equal(choice, &item), Ok(true))))
            }
            _ => self.value(node)?.as_bool().ok_or_else(EvalError::no_overload),
        }
    }

    fn equals(&mut self, negated: bool, [left, right]: &'a [Node; 2]) -> Verdict {
        let (left, right) = (self.value(left), self.value(right));
        self.meter.charge(match (left.as_ref().unwrap_or(&Val::Null), right.as_ref().unwrap_or(&Val::Null)) {
            (Val::Opaque(_), _) if !negated => 1,
            (left, right) => comparison(left, right),
        });
        let verdict = equal(&left?, &right?);
        if negated { Ok(!matches!(verdict, Ok(true))) } else { verdict }
    }

    fn or(&mut self, unwrap: bool, is_strict: bool, [first, second]: &'a [Node; 2]) -> Outcome<'a> {
        match self.value(first)? {
            Val::Optional(None) => self.value(second),
            Val::Optional(Some(inner)) if unwrap => Ok(Val::clone(&inner)),
            other if is_strict && !matches!(other, Val::Optional(_)) => Err(EvalError::no_overload()),
            other => Ok(other),
        }
    }

    fn list<'n>(&mut self, elements: &'n [Element], value: fn(&mut Self, &'n Node) -> Outcome<'a>) -> Outcome<'a> {
        self.meter.charge(NEW_LIST);
        let mut items = Vec::with_capacity(elements.len());
        for element in elements {
            match (value(self, &element.value)?, element.optional) {
                (item, false) => items.push(item),
                (Val::Optional(item), true) => items.extend(item.as_deref().cloned()),
                (item, true) => return fail!("cannot initialize optional list element from non-optional value {item}"),
            }
        }
        self.meter.admit(Val::list(items))
    }

    fn map<'n>(
        &mut self,
        type_name: Option<&Str>,
        entries: &'n [(Node, Element)],
        value: fn(&mut Self, &'n Node) -> Outcome<'a>,
    ) -> Outcome<'a> {
        self.meter.charge(if type_name.is_some() { NEW_STRUCT } else { NEW_MAP });
        let mut table = Table::of_type(type_name.cloned());
        for (key, element) in entries {
            match (value(self, key)?, value(self, &element.value)?, element.optional) {
                (key, entry, false) => table.insert(key, entry),
                (key, Val::Optional(Some(entry)), true) => table.insert(key, Val::clone(&entry)),
                (key, Val::Optional(None), true) => table.remove(&key),
                (key, entry, true) => {
                    return fail!("cannot initialize optional entry '{key}' from non-optional value {entry}");
                }
            }
        }
        self.meter.admit(table.into())
    }
}
