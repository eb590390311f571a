//! The tree of an expression. The parser builds it; the checker resolves its names and fills in its types.

mod lexer;
mod literal;
mod macros;
mod parser;
mod recovery;
mod token;

use std::sync::Arc;

use crdplane_object::Str;
pub(crate) use parser::parse;

use crate::library::Overload;
use crate::stack::with_room;
use crate::{Type, Val};

#[derive(Debug)]
pub(crate) struct Expr {
    /// The byte that a message about this expression points at.
    pub at: usize,
    pub form: Form,
    pub ty: Type,
}

#[derive(Debug)]
pub(crate) enum Form {
    /// Stands where a fault has been reported.
    Invalid,
    Literal(Val<'static>),
    /// Not yet resolved to one of the next three.
    Name(Str),
    Variable(usize),
    /// A macro's variable, numbered from the outermost.
    Local(usize),
    /// None for a type that has no value at run time.
    TypeName(Str, Option<&'static str>),
    Select(Box<Expr>, Str, Selection),
    Call(Call),
    /// `a || b || c` if true, else `a && b && c`: the flag is the value that decides the whole.
    Logic(bool, Vec<Expr>),
    List(Vec<Element>),
    Map(Vec<(Expr, Element)>),
    /// `Name{field: value}`, with each field's name as a string.
    Message(Str, Vec<(Expr, Element)>),
    Macro(Box<Macro>),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Selection {
    Plain,
    /// `a.?b`
    Optional,
    /// `has(a.b)`
    Presence,
}

/// A function or an operator, which goes by a name such as `_+_`.
#[derive(Debug)]
pub(crate) struct Call {
    pub name: Str,
    /// Whether the first argument is written in front.
    pub method: bool,
    pub args: Vec<Expr>,
    /// Those that fit the arguments' static types.
    pub overloads: Vec<Arc<Overload>>,
}

#[derive(Debug)]
pub(crate) struct Element {
    /// Written `?value`: left out if it has no value.
    pub optional: bool,
    pub value: Expr,
}

/// `target.name(variables, filter, body)`
#[derive(Debug)]
pub(crate) struct Macro {
    pub kind: MacroKind,
    pub target: Expr,
    pub variables: Vec<Str>,
    pub filter: Option<Expr>,
    pub body: Expr,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum MacroKind {
    All,
    Exists,
    ExistsOne,
    /// `map`, `filter` and `transformList`
    ToList,
    ToMap,
    ToMapEntries,
    SortBy,
    OptMap,
    OptFlatMap,
}

pub(crate) const CONDITIONAL: &str = "_?_:_";
pub(crate) const EQUALS: &str = "_==_";
pub(crate) const NOT_EQUALS: &str = "_!=_";
pub(crate) const NOT: &str = "!_";
pub(crate) const IN: &str = "@in";
pub(crate) const INDEX: &str = "_[_]";
pub(crate) const OPTIONAL_INDEX: &str = "_[?_]";

impl Expr {
    pub fn new(at: usize, form: Form) -> Self {
        Self { at, form, ty: Type::Error }
    }

    fn call(at: usize, name: &str, method: bool, args: Vec<Self>) -> Self {
        Self::new(at, Form::Call(Call { name: name.into(), method, args, overloads: Vec::new() }))
    }

    pub fn literal(&self) -> Option<&Val<'static>> {
        if let Form::Literal(value) = &self.form { Some(value) } else { None }
    }

    pub fn for_each_child(&mut self, mut visit: impl FnMut(&mut Self)) {
        with_room(|| match &mut self.form {
            Form::Select(operand, ..) => visit(operand),
            Form::Call(Call { args: children, .. }) | Form::Logic(_, children) => children.iter_mut().for_each(visit),
            Form::List(elements) => elements.iter_mut().for_each(|element| visit(&mut element.value)),
            Form::Map(entries) | Form::Message(_, entries) => {
                entries.iter_mut().flat_map(|(key, entry)| [key, &mut entry.value]).for_each(visit)
            }
            Form::Macro(call) => {
                let Macro { target, filter, body, .. } = &mut **call;
                [Some(target), filter.as_mut(), Some(body)].into_iter().flatten().for_each(visit);
            }
            _ => {}
        });
    }
}
