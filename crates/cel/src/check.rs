//! Resolves an expression's names, gives each part a type, and picks the overloads that each call may use.

mod literals;
mod macros;
mod unify;

use std::borrow::Cow;
use std::sync::Arc;

use crdplane_object::Str;
use unify::{Unifier, wider};

use crate::error::Report;
use crate::library::{Overload, net};
use crate::stack::with_room;
use crate::syntax::{Call, Element, Expr, Form, Selection};
use crate::{Environment, Issues, Type, Val};

/// Returns the names of the variables that the expression reads.
pub(crate) fn check(environment: &Environment, source: &str, expr: &mut Expr) -> Result<Vec<Str>, Issues> {
    let mut checker = Checker {
        environment,
        types: Unifier::default(),
        locals: Vec::new(),
        used: Vec::new(),
        report: Report::default(),
    };
    checker.visit(expr);
    checker.settle(expr);
    if checker.types.exhausted.get() {
        checker.report.add(None, "the expression's types are nested too deeply");
    }
    checker.report.finish(source)?;
    let mut report = Report::default();
    literals::validate(expr, false, &mut report);
    report.finish(source).map(|()| checker.used)
}

struct Checker<'e> {
    environment: &'e Environment,
    types: Unifier,
    locals: Vec<(Str, Type)>,
    used: Vec<Str>,
    report: Report,
}

impl Checker<'_> {
    fn visit(&mut self, expr: &mut Expr) {
        with_room(|| self.infer(expr));
    }

    fn infer(&mut self, expr: &mut Expr) {
        if let Some((form, ty)) = self.lookup(expr) {
            (expr.form, expr.ty) = (form, ty);
            return;
        }
        let at = expr.at;
        let ty = match &mut expr.form {
            Form::Literal(value) => literal_type(value),
            Form::Name(name) => self.undeclared(at, name),
            Form::Message(name, fields) => self.message(at, name, fields),
            Form::Select(operand, field, selection) => {
                self.visit(operand);
                self.select(at, &operand.ty, field, *selection)
            }
            Form::Call(call) => self.call(at, call),
            Form::Logic(_, terms) => self.logic(terms),
            Form::List(elements) => self.list(elements),
            Form::Map(entries) => self.map(entries),
            Form::Macro(call) => self.expand(at, call),
            Form::Invalid | Form::Variable(_) | Form::Local(_) | Form::TypeName(..) => return,
        };
        expr.ty = ty;
    }

    fn settle(&self, expr: &mut Expr) {
        expr.ty = self.types.settle(&expr.ty);
        expr.for_each_child(|child| self.settle(child));
    }

    fn fault(&mut self, at: usize, message: std::fmt::Arguments<'_>) -> Type {
        self.report.add(at, message);
        Type::Error
    }

    fn undeclared(&mut self, at: usize, name: &str) -> Type {
        self.fault(at, format_args!("undeclared reference to '{name}' (in container '')"))
    }

    fn mismatch(&mut self, at: usize, expected: &Type, found: &Type) -> Type {
        self.fault(at, format_args!("expected type '{expected}' but found '{found}'"))
    }

    /// What a name, which may have dots in it, refers to.
    fn lookup(&mut self, expr: &Expr) -> Option<(Form, Type)> {
        let name = dotted_name(expr, 3)?;
        let name = name.trim_start_matches('.');
        let find = |declared: &[(Str, Type)]| {
            declared.iter().enumerate().rfind(|(_, (held, _))| held == name).map(|(index, (_, ty))| (index, ty.clone()))
        };
        let variable = find(&self.locals).map(|(index, ty)| (Form::Local(index), ty));
        let variable =
            variable.or_else(|| find(&self.environment.variables).map(|(index, ty)| (Form::Variable(index), ty)));
        if variable.is_some() && !self.used.iter().any(|used| used == name) {
            self.used.push(name.into());
        }
        variable.or_else(|| {
            let (named, at_run_time) = named_type(name)?;
            Some((Form::TypeName(name.into(), at_run_time), Type::Meta(named.map(Arc::new))))
        })
    }

    fn message(&mut self, at: usize, name: &Str, fields: &mut [(Expr, Element)]) -> Type {
        if let Some(built) = Type::of_patches(name).filter(|_| self.environment.builds_patches) {
            for (key, element) in fields {
                key.ty = Type::String;
                let (given, field) = (self.element(element), key.literal().map_or("", Val::text));
                let declared = self.select(key.at, &built, field, Selection::Plain);
                if !self.types.unify(&declared, &given) {
                    let problem =
                        format_args!("expected type of field '{field}' is '{declared}' but provided type is '{given}'");
                    self.fault(key.at, problem);
                }
            }
            return built;
        }
        match self.lookup(&Expr::new(at, Form::Name(name.clone()))) {
            Some((_, Type::Meta(_))) => self.fault(at, format_args!("'{name}' is not a message type")),
            Some((_, ty)) => self.fault(at, format_args!("'{}' is not a type", ty.name())),
            None => self.undeclared(at, name),
        }
    }

    fn select(&mut self, at: usize, operand: &Type, field: &str, selection: Selection) -> Type {
        let operand = self.types.resolve(operand);
        let (container, optional) = match &operand {
            Type::Optional(inner) => (&**inner, true),
            plain => (plain, selection == Selection::Optional),
        };
        let selected = match container {
            Type::Map(_, value) => Type::clone(value),
            Type::Object(object) => {
                object.field(field).unwrap_or_else(|| self.fault(at, format_args!("undefined field '{field}'")))
            }
            Type::Opaque(name) if ![net::IP, net::CIDR].contains(name) => {
                self.fault(at, format_args!("unexpected failed resolution of '{name}'"))
            }
            Type::Unknown(_) | Type::Dyn | Type::Error => {
                self.types.unify(&Type::Dyn, container);
                Type::Dyn
            }
            _ => {
                self.fault(at, format_args!("type '{container}' does not support field selection"));
                Type::Dyn
            }
        };
        match selection {
            Selection::Presence => Type::Bool,
            _ if optional => Type::optional(selected),
            _ => selected,
        }
    }

    fn call(&mut self, at: usize, call: &mut Call) -> Type {
        self.join_namespace(call);
        // The target comes last, as the order of inference shows in messages.
        let (target, rest) = call.args.split_at_mut(call.method.into());
        for arg in rest.iter_mut().chain(target) {
            self.visit(arg);
        }
        let args: Vec<_> = call.args.iter().map(|arg| &arg.ty).collect();
        self.apply(at, &call.name, call.method, &args, &mut call.overloads)
    }

    /// Reads `sets.contains(a, b)` as one name, not as a method of `sets`.
    fn join_namespace(&self, call: &mut Call) {
        if let (true, Some(Expr { form: Form::Name(prefix), .. })) = (call.method, call.args.first()) {
            let name = [prefix.trim_start_matches('.'), ".", &call.name].concat();
            if self.environment.overloads(&name).next().is_some() {
                (call.name, call.method) = (name.into(), false);
                call.args.remove(0);
            }
        }
    }

    /// The type of a call. Adds the overloads that fit to `fitting`.
    fn apply(&mut self, at: usize, name: &str, method: bool, args: &[&Type], fitting: &mut Vec<Arc<Overload>>) -> Type {
        let plain_name = name.trim_start_matches('.');
        let mut overloads = self.environment.overloads(plain_name).peekable();
        if overloads.peek().is_none() {
            return self.undeclared(at, name);
        }
        let mut result = None;
        for overload in overloads.filter(|overload| overload.method == method) {
            let first = self.types.reserve(overload.unknowns);
            let parameters = match overload.unknowns {
                0 => Cow::from(&overload.parameters),
                _ => overload.parameters.iter().map(|parameter| instantiate(parameter, first)).collect(),
            };
            if args.len() == parameters.len() && self.types.unify_all(args.iter().copied().zip(parameters.iter())) {
                fitting.push(Arc::clone(overload));
                let own = self.types.resolve(&instantiate(&overload.result, first));
                result = Some(if result.is_none_or(|earlier| earlier == own) { own } else { Type::Dyn });
            }
        }
        result.unwrap_or_else(|| {
            let mut names = args.iter().map(|arg| self.types.settle(arg).to_string());
            let target = if method { names.next().unwrap_or_default() + "." } else { String::new() };
            let rest = names.collect::<Vec<_>>().join(", ");
            self.fault(at, format_args!("found no matching overload for '{plain_name}' applied to '{target}({rest})'"))
        })
    }

    fn require_bool(&mut self, expr: &Expr) -> Type {
        if self.types.unify(&expr.ty, &Type::Bool) { Type::Bool } else { self.mismatch(expr.at, &Type::Bool, &expr.ty) }
    }

    fn logic(&mut self, terms: &mut [Expr]) -> Type {
        if let [term] = terms {
            self.visit(term);
            return term.ty.clone();
        }
        // A fault leaves only the half that it is in without a type, as if the operators were a balanced tree.
        let halves = <[_; 2]>::from(terms.split_at_mut((terms.len() - 1) / 2 + 1)).map(|half| {
            self.logic(half);
            &*half
        });
        let faults = halves.iter().filter(|half| matches!(half, [term] if self.require_bool(term) == Type::Error));
        if faults.count() > 0 { Type::Error } else { Type::Bool }
    }

    fn element(&mut self, Element { optional, value }: &mut Element) -> Type {
        self.visit(value);
        match &value.ty {
            Type::Optional(inner) if *optional => return Type::clone(inner),
            Type::Dyn => {}
            plain if *optional => drop(self.mismatch(value.at, &Type::optional(plain.clone()), plain)),
            _ => {}
        }
        value.ty.clone()
    }

    fn join(&mut self, earlier: Option<Type>, next: Type) -> Option<Type> {
        Some(match earlier {
            Some(earlier) if self.types.unify(&earlier, &next) => wider(&earlier, &next).clone(),
            Some(_) => Type::Dyn,
            None => next,
        })
    }

    fn list(&mut self, elements: &mut [Element]) -> Type {
        let mut item = None;
        for element in elements {
            let next = self.element(element);
            item = self.join(item, next);
        }
        Type::list(item.unwrap_or_else(|| self.types.unknown()))
    }

    fn map(&mut self, entries: &mut [(Expr, Element)]) -> Type {
        let (mut keys, mut values) = (None, None);
        for (key, element) in entries {
            self.visit(key);
            keys = self.join(keys, key.ty.clone());
            let next = self.element(element);
            values = self.join(values, next);
        }
        let map =
            Type::map(keys.unwrap_or_else(|| self.types.unknown()), values.unwrap_or_else(|| self.types.unknown()));
        // Only to measure it: maps of maps double in size.
        self.types.resolve(&map);
        map
    }
}

fn instantiate(declared: &Type, first: usize) -> Type {
    match declared {
        Type::Unknown(number) => Type::Unknown(first + number),
        _ if declared.is_generic() => declared.map_parameters(|parameter| instantiate(parameter, first)),
        _ => declared.clone(),
    }
}

fn dotted_name(expr: &Expr, max_parts: usize) -> Option<Str> {
    match &expr.form {
        Form::Name(name) => Some(name.clone()),
        Form::Select(operand, field, Selection::Plain) if max_parts > 1 => {
            Some(dotted_name(operand, max_parts - 1)? + "." + field)
        }
        _ => None,
    }
}

fn literal_type(value: &Val<'_>) -> Type {
    match value {
        Val::Bool(_) => Type::Bool,
        Val::Int(_) => Type::Int,
        Val::Uint(_) => Type::Uint,
        Val::Double(_) => Type::Double,
        Val::String(_) => Type::String,
        Val::Bytes(_) => Type::Bytes,
        _ => Type::Null,
    }
}

/// The type that a name stands for, and what it is called at run time.
fn named_type(name: &str) -> Option<(Option<Type>, Option<&'static str>)> {
    let (named, at_run_time) = match name {
        "bool" => (Type::Bool, "bool"),
        "int" => (Type::Int, "int"),
        "uint" => (Type::Uint, "uint"),
        "double" => (Type::Double, "double"),
        "string" => (Type::String, "string"),
        "bytes" => (Type::Bytes, "bytes"),
        "null_type" => (Type::Null, "null_type"),
        "list" => (Type::list(Type::Dyn), "list"),
        "map" => (Type::map(Type::Dyn, Type::Dyn), "map"),
        "type" => (Type::Meta(None), "type"),
        "optional_type" => (Type::Opaque("optional_type"), "optional_type"),
        "google.protobuf.Duration" => (Type::Duration, "google.protobuf.Duration"),
        "google.protobuf.Timestamp" => (Type::Timestamp, "google.protobuf.Timestamp"),
        net::IP => (Type::Opaque(net::IP), net::IP),
        net::CIDR => (Type::Opaque(net::CIDR), net::CIDR),
        // Kubernetes' checker knows these two, and its evaluator does not.
        "duration" => return Some((Some(Type::Duration), None)),
        "timestamp" => return Some((Some(Type::Timestamp), None)),
        _ => return None,
    };
    Some((Some(named), Some(at_run_time)))
}
