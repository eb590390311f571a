//! Every function and operator: its signatures, its cost and its body. The table is built on first use.

mod conversions;
pub(crate) mod format;
pub(crate) mod list_extension;
mod lists;
pub(crate) mod named_formats;
pub(crate) mod net;
mod operators;
mod optionals;
pub(crate) mod quantity;
pub(crate) mod regex;
pub(crate) mod semver;
mod strings;
pub(crate) mod time;
pub(crate) mod url;

use std::sync::{Arc, LazyLock};

use crdplane_object::Release;
use crdplane_object::release::Change;
use crdplane_re2::Regex;
use foldhash::HashMap;

use crate::cost::Cost;
use crate::value::Items;
use crate::{EvalError, Outcome, Type, Val};

/// It gets as many arguments as its signature has, the receiver first.
type Run = for<'a> fn(&[Val<'a>]) -> Outcome<'a>;

#[derive(Debug, Clone, Copy)]
pub(crate) enum Body {
    /// Gets only arguments of its parameters' types.
    Guarded(Run),
    /// As `Guarded`, for a function that releases differ in.
    ByRelease(for<'a> fn(&[Val<'a>], Release) -> Outcome<'a>),
    /// As `Guarded`, with a time zone for its second argument.
    Zoned(Run),
    /// Serves every overload of its function, and refuses wrong types itself.
    Open(Run),
    /// Also gets its second argument compiled.
    Pattern(for<'a> fn(&Regex, &[Val<'a>]) -> Outcome<'a>),
    Host,
    /// Has a node of its own in a plan, or exists only for the checker.
    Planned,
}

/// The environments that have an overload.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Offered {
    #[default]
    Always,
    WithListExtension,
    WithPatchTypes,
    Since(Change),
    Until(Change),
}

#[derive(Debug)]
pub(crate) struct Overload {
    pub name: &'static str,
    pub method: bool,
    pub parameters: Vec<Type>,
    pub result: Type,
    /// How many type parameters it has.
    pub unknowns: usize,
    pub body: Body,
    pub cost: Cost,
    pub offered: Offered,
}

impl Overload {
    pub const fn new(name: &'static str, method: bool, parameters: Vec<Type>, result: Type, body: Body) -> Self {
        Self { name, method, parameters, result, unknowns: 0, body, cost: Cost::Unit, offered: Offered::Always }
    }

    const fn offered(&mut self, offered: Offered) -> &mut Self {
        self.offered = offered;
        self
    }

    const fn costs(&mut self, cost: Cost) {
        self.cost = cost;
    }
}

pub(crate) fn overloads(name: &str) -> &'static [Arc<Overload>] {
    static TABLE: LazyLock<HashMap<&str, Vec<Arc<Overload>>>> = LazyLock::new(|| {
        let mut library = Library::default();
        let parts = [
            operators::declare,
            conversions::declare,
            time::declare,
            optionals::declare,
            lists::declare,
            strings::declare,
            regex::declare,
            url::declare,
            quantity::declare,
            net::declare,
            named_formats::declare,
            semver::declare,
        ];
        parts.iter().for_each(|declare| declare(&mut library));
        library.offered = Offered::WithListExtension;
        list_extension::declare(&mut library);
        let mut table = HashMap::<_, Vec<_>>::default();
        for overload in library.overloads {
            table.entry(overload.name).or_default().push(Arc::new(overload));
        }
        table
    });
    TABLE.get(name).map_or(&[], Vec::as_slice)
}

/// The types that have an order.
const ORDERED: [&str; 8] = ["int", "uint", "double", "bool", "duration", "timestamp", "string", "bytes"];

/// Takes signatures as `list(A), int -> A`, where `A` and `B` stand for any type.
#[derive(Default)]
struct Library {
    overloads: Vec<Overload>,
    offered: Offered,
}

impl Library {
    fn function(&mut self, name: &'static str, signature: &str, run: Run) -> &mut Overload {
        self.add(name, false, signature, Body::Guarded(run))
    }

    fn method(&mut self, name: &'static str, signature: &str, run: Run) -> &mut Overload {
        self.add(name, true, signature, Body::Guarded(run))
    }

    fn add(&mut self, name: &'static str, method: bool, signature: &str, body: Body) -> &mut Overload {
        let mut words = signature.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty());
        let mut parameters: Vec<_> = std::iter::from_fn(|| read_type(&mut words)).collect();
        let result = parameters.pop().unwrap_or(Type::Dyn);
        let unknowns = ['A', 'B'].into_iter().filter(|letter| signature.contains(*letter)).count();
        let overload = Overload::new(name, method, parameters, result, body);
        self.overloads.push_mut(Overload { unknowns, offered: self.offered, ..overload })
    }
}

fn read_type<'s>(words: &mut impl Iterator<Item = &'s str>) -> Option<Type> {
    Some(match words.next()? {
        "A" => Type::Unknown(0),
        "B" => Type::Unknown(1),
        "bool" => Type::Bool,
        "int" => Type::Int,
        "uint" => Type::Uint,
        "double" => Type::Double,
        "string" => Type::String,
        "bytes" => Type::Bytes,
        "duration" => Type::Duration,
        "timestamp" => Type::Timestamp,
        "list" => Type::list(read_type(words)?),
        "map" => Type::map(read_type(words)?, read_type(words)?),
        "optional" => Type::optional(read_type(words)?),
        "type" => Type::Meta(Some(read_type(words)?.into())),
        "ip" => Type::Opaque(net::IP),
        "cidr" => Type::Opaque(net::CIDR),
        "url" => Type::Opaque(url::URL),
        "quantity" => Type::Opaque(quantity::QUANTITY),
        "semver" => Type::Opaque(semver::SEMVER),
        "format" => Type::Opaque(named_formats::FORMAT),
        _ => Type::Dyn,
    })
}

fn items<'v, 'a>(list: &'v Val<'a>) -> Result<Items<'v, 'a>, EvalError> {
    list.items().ok_or_else(EvalError::no_overload)
}

/// The integer at `index`, if the overload has that many parameters.
fn integer(args: &[Val<'_>], index: usize) -> Option<i64> {
    args.get(index)?.as_int()
}

/// Defines a function that takes a library's own type out of a value.
macro_rules! accessor {
    ($name:ident: $variant:ident($held:ty)) => {
        fn $name<'v>(value: &'v $crate::Val<'_>) -> Result<&'v $held, $crate::EvalError> {
            match value.as_opaque() {
                Some($crate::value::Opaque::$variant(held)) => Ok(held),
                _ => Err($crate::EvalError::no_overload()),
            }
        }
    };
}
use accessor;
