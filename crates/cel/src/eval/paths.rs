//! Variables, fields and indexes.

use super::Machine;
use crate::error::fail;
use crate::plan::{Node, Path, Start, Step, StepKey};
use crate::syntax::Selection;
use crate::value::field;
use crate::{EvalError, Outcome, Val, Value};

type Found<'a> = Result<Option<Val<'a>>, EvalError>;

impl<'a> Machine<'_, 'a> {
    pub(super) fn path(&mut self, path: &'a Path) -> Outcome<'a> {
        self.meter.charge(path.cost);
        let start = match &path.start {
            Start::Local(index) => &self.locals[*index],
            Start::Variable(index, name) => match self.variables.get(*index) {
                Some(variable) => variable,
                None => return fail!("no such attribute(s): {name}"),
            },
            Start::Bound(index) => self.bound(*index),
            Start::Computed(node) => return self.walk_from(node, &path.steps),
        };
        let Ok(Val::Data(mut value, mut shape)) = *start else {
            let start = start.clone()?;
            return self.walk(start, &path.steps);
        };
        // Nearly every path is plain fields of borrowed JSON, which need no value until their end.
        let mut steps = path.steps.as_slice();
        while let ([Step { key: StepKey::Field(name, property), selection }, rest @ ..], Value::Map(map)) =
            (steps, value)
        {
            match (field(map, shape, name, property.as_deref()), selection) {
                (Some(found @ (Value::Map(_), _)), Selection::Plain)
                    if matches!(Val::shaped(found.0, found.1), Ok(Val::Data(..))) =>
                {
                    (value, shape) = found;
                }
                (Some((value, shape)), Selection::Plain) if rest.is_empty() => {
                    self.meter.charge(1);
                    return Val::shaped(value, shape);
                }
                (found, Selection::Presence) => {
                    self.meter.charge(1);
                    return found
                        .map_or(Ok(false), |(value, shape)| Val::shaped(value, shape).map(|_| true))
                        .map(Val::Bool);
                }
                _ => break,
            }
            self.meter.charge(1);
            steps = rest;
        }
        self.walk(Val::Data(value, shape), steps)
    }

    fn walk_from(&mut self, start: &'a Node, steps: &'a [Step]) -> Outcome<'a> {
        let end = self.value(start).and_then(|start| self.walk(start, steps));
        // Kubernetes makes `has` free by giving back a charge that it never makes for a conditional.
        if matches!((start, steps), (Node::Conditional(_), [.., Step { selection: Selection::Presence, .. }])) {
            self.meter.refund();
        }
        end
    }

    fn bound(&mut self, index: usize) -> &Outcome<'a> {
        if let Some((_, cost)) = self.unpaid.iter_mut().find(|(local, _)| *local == index) {
            self.meter.charge(std::mem::take(cost));
        }
        &self.locals[index]
    }

    /// From the first optional on, whatever is absent ends the walk instead of failing, and costs nothing.
    fn walk(&mut self, mut current: Val<'a>, steps: &'a [Step]) -> Outcome<'a> {
        let asks_presence = steps.last().is_some_and(|step| step.selection == Selection::Presence);
        let absent = || Ok(if asks_presence { Val::Bool(false) } else { Val::Optional(None) });
        let mut optional = false;
        if let Val::Optional(inner) = &current {
            let Some(inner) = inner else { return absent() };
            (current, optional) = (if self.keeps_shapes { Val::clone(inner) } else { inner.without_shape() }, true);
        }
        for step in steps {
            optional |= step.selection == Selection::Optional;
            let key = match &step.key {
                StepKey::Field(name, _) => Ok(name.as_str().into()),
                StepKey::Computed(node) => self.value(node),
            };
            self.meter.charge(u64::from(!optional));
            let key = key?;
            match self.look_up(&current, &key)? {
                Some(found) => current = found,
                None if optional || step.selection == Selection::Presence => return absent(),
                None if current.items().is_some() => return fail!("index out of bounds: {key}"),
                None => return fail!("no such key: {key}"),
            }
            self.meter.charge(u64::from(optional));
        }
        Ok(match (asks_presence, optional) {
            (true, _) => Val::Bool(true),
            (_, true) => Val::optional(Some(current)),
            _ => current,
        })
    }

    fn look_up(&self, container: &Val<'a>, key: &Val<'a>) -> Found<'a> {
        key.check_as_key()?;
        if let Some(entries) = container.entries() {
            return entries.find(key);
        }
        let Some(items) = container.items() else {
            return if let Val::Lazy = container { self.host.field(key.text()).transpose() } else { Ok(None) };
        };
        let index = match *key {
            Val::Int(index) => index,
            Val::Uint(index) if index <= i64::MAX.cast_unsigned() => index.cast_signed(),
            Val::Double(index) if index == (index as i64) as f64 => index as i64,
            Val::Uint(_) | Val::Double(_) => return fail!("unsupported index value {key} in list"),
            _ => return fail!("unsupported index type '{}' in list", key.type_name()),
        };
        match usize::try_from(index).ok().and_then(|index| items.get(index)) {
            Some(_) if key.as_int().is_none() && container.described_list().is_some() => {
                fail!("unsupported index: {key}")
            }
            item => item.transpose(),
        }
    }
}
