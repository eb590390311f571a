//! JSON Patch (RFC 6902), with Kubernetes' leniencies: negative indices count from the end, an absent key reads as
//! null, and `replace` may add a key.

use std::borrow::Cow;

use crdplane_object::{ApiError, Value, deadline, go, json};

use crate::body::{self, Patched, misfit, rejected, undecodable};

pub const MAX_OPERATIONS: usize = 10_000;

/// How much JSON the `copy` operations of one patch may add.
pub const MAX_COPIED_BYTES: usize = 3 << 20;

const MAX_STRICT_ERRORS: usize = 100;

/// Applies `application/json-patch+json`. `strict` says that field validation is `Warn` or `Strict`.
pub fn json_patch(object: Value, body: &[u8], strict: bool) -> Result<Patched, ApiError> {
    let refuse = |why: String| if strict { undecodable(why) } else { ApiError::bad_request(why) };
    let (mut patch, mut faults) = body::read(body, strict).map_err(|error| refuse(error.to_string()))?;
    check_form(&patch, strict).map_err(refuse)?;
    let operations = patch.items_mut();
    if operations.len() > MAX_OPERATIONS {
        return Err(ApiError::too_large(format_args!(
            "The allowed maximum operations in a JSON patch is {MAX_OPERATIONS}, got {}",
            operations.len()
        )));
    }
    if strict {
        faults.extend(unknown_fields(operations).take(MAX_STRICT_ERRORS.saturating_sub(faults.len())));
    }

    let mut document = Document { depth_bound: object.depth(), root: object, copied_bytes: 0 };
    for operation in operations {
        deadline::check()?;
        document.perform(operation).ok_or_else(rejected)?;
        document.limit_depth(4 * json::MAX_DEPTH)?;
    }
    document.limit_depth(json::MAX_DEPTH)?;
    let strict_errors = faults.iter().map(|fault| format!("json patch {fault}")).collect();
    Ok(Patched { object: document.root, strict_errors })
}

fn check_form(patch: &Value, strict: bool) -> Result<(), String> {
    let (list_type, operation_type) = if strict {
        ("value of type []handlers.jsonPatchOp", "value of type handlers.jsonPatchOp")
    } else {
        ("value of type jsonpatch.Patch", "value of type jsonpatch.Operation")
    };
    if !matches!(patch, Value::List(_) | Value::Null) {
        return Err(misfit(patch, list_type));
    }
    for operation in patch.items() {
        if !matches!(operation, Value::Map(_) | Value::Null) {
            return Err(misfit(operation, operation_type));
        }
        let is_text = |name: &&str| matches!(operation[*name], Value::String(_) | Value::Null);
        if strict && let Some(name) = ["op", "path", "from"].into_iter().find(|name| !is_text(name)) {
            return Err(misfit(&operation[name], &format!("struct field jsonPatchOp.{name} of type string")));
        }
    }
    Ok(())
}

fn unknown_fields(operations: &[Value]) -> impl Iterator<Item = String> {
    operations.iter().enumerate().flat_map(|(index, operation)| {
        let unknown = operation.entries().filter(|(name, _)| !matches!(*name, "op" | "path" | "from" | "value"));
        unknown.map(move |(name, _)| format!("unknown field {}", go::quote(&format!("[{index}].{name}"))))
    })
}

/// The object under change. Its operations give `None` when they do not apply.
struct Document {
    root: Value,
    /// No less than the root's depth, which is too costly to measure after every operation.
    depth_bound: usize,
    copied_bytes: usize,
}

impl Document {
    fn perform(&mut self, operation: &mut Value) -> Option<()> {
        let value = operation.remove("value");
        let (name, path) = (operation["op"].as_str()?, operation["path"].as_str()?);
        match name {
            "test" => {
                let held = if path.is_empty() { &self.root } else { self.locate(path)?.get()? };
                (*held == value?).then_some(())
            }
            "remove" => self.locate(path)?.remove().map(drop),
            "replace" if path.is_empty() => {
                if let whole @ (Value::Map(_) | Value::List(_)) = value? {
                    self.depth_bound = whole.depth();
                    self.root = whole;
                }
                Some(())
            }
            "add" | "replace" => {
                let value = value.unwrap_or_default();
                self.depth_bound = self.depth_bound.max(steps(path) + value.depth());
                let place = self.locate(path)?;
                if name == "add" { place.add(value) } else { place.replace(value) }
            }
            "move" | "copy" => {
                let from = operation["from"].as_str()?;
                let value = if name == "move" { self.locate(from)?.remove()? } else { self.copy(from)? };
                self.depth_bound += steps(path).saturating_sub(steps(from));
                self.locate(path)?.add(value)
            }
            _ => None,
        }
    }

    fn copy(&mut self, from: &str) -> Option<Value> {
        let value = self.locate(from)?.get()?.clone();
        self.copied_bytes += json::to_vec(&value).len();
        (self.copied_bytes <= MAX_COPIED_BYTES).then_some(value)
    }

    /// Whatever stands before the pointer's first slash is ignored.
    fn locate<'a>(&'a mut self, pointer: &'a str) -> Option<Place<'a>> {
        let (way, last) = pointer.rsplit_once('/')?;
        let parent = way.split('/').skip(1).try_fold(&mut self.root, |parent, step| match parent {
            Value::List(items) => position(step, items.len()).map(|index| &mut items[index]),
            other => other.get_mut(&unescape(step)),
        })?;
        Some(Place { parent, step: unescape(last) })
    }

    /// Measures the depth once its bound has passed `threshold`.
    fn limit_depth(&mut self, threshold: usize) -> Result<(), ApiError> {
        if self.depth_bound > threshold {
            self.depth_bound = self.root.depth();
            if self.depth_bound > json::MAX_DEPTH {
                let limit = json::MAX_DEPTH;
                let why = format!("the patched object exceeds the max depth of {limit} nested lists and objects");
                return Err(ApiError::bad_request(why));
            }
        }
        Ok(())
    }
}

/// Where a pointer leads.
struct Place<'a> {
    parent: &'a mut Value,
    step: Cow<'a, str>,
}

impl<'a> Place<'a> {
    fn get(self) -> Option<&'a Value> {
        match &*self.parent {
            Value::List(items) => items.get(position(&self.step, items.len())?),
            map @ Value::Map(_) => Some(&map[&*self.step]),
            _ => None,
        }
    }

    fn remove(self) -> Option<Value> {
        match self.parent {
            Value::List(items) => position(&self.step, items.len()).map(|index| items.remove(index)),
            other => other.remove(&self.step),
        }
    }

    fn add(self, value: Value) -> Option<()> {
        match self.parent {
            Value::List(items) if self.step == "-" => items.push(value),
            Value::List(items) => items.insert(position(&self.step, items.len() + 1)?, value),
            other => drop(other.as_map_mut()?.insert(self.step, value)),
        }
        Some(())
    }

    fn replace(self, value: Value) -> Option<()> {
        let Value::List(items) = self.parent else { return self.add(value) };
        position(&self.step, items.len()).map(|index| items[index] = value)
    }
}

fn steps(pointer: &str) -> usize {
    pointer.matches('/').count()
}

fn unescape(step: &str) -> Cow<'_, str> {
    if step.contains('~') { step.replace("~1", "/").replace("~0", "~").into() } else { step.into() }
}

/// An index below `count`.
fn position(step: &str, count: usize) -> Option<usize> {
    let index: isize = step.parse().ok()?;
    let index = if index < 0 { count.checked_add_signed(index)? } else { index.unsigned_abs() };
    (index < count).then_some(index)
}
