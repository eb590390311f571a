//! Laying an applied configuration over the live object.

use crdplane_object::{Map, Value, compare_keys};
use foldhash::HashMap;

use super::{Pair, entries, pair_up, step};
use crate::{Form, Type};

/// `applied` wins, and whatever it does not mention stays.
pub fn merge(live: &Value, applied: &Value, ty: impl Type) -> Value {
    match (ty.form(), applied) {
        (Form::Map | Form::Any, Value::Map(_) | Value::Null) if !entries(live).is_empty() => {
            let mut merged = Vec::with_capacity(entries(live).len().max(entries(applied).len()));
            merged.extend(pair_up(entries(live), entries(applied), |l, a| compare_keys(&l.0, &a.0)).map(|pair| {
                match pair {
                    Pair::Both((name, live @ (Value::Map(_) | Value::List(_))), (_, applied)) => {
                        let field = ty.field(name).known();
                        (name.clone(), field.map_or_else(|| applied.clone(), |field| merge(live, applied, field)))
                    }
                    Pair::Left(entry) | Pair::Right(entry) | Pair::Both(_, entry) => entry.clone(),
                }
            }));
            Value::Map(Map::from_entries(merged, |_| {}))
        }
        (Form::Set | Form::KeyedList, _) if !live.items().is_empty() => {
            Value::List(merge_items(live.items(), applied.items(), ty))
        }
        _ => applied.clone(),
    }
}

/// The applied items come in their order, and each other live item stays behind the shared one that it followed.
fn merge_items(live: &[Value], applied: &[Value], list: impl Type) -> Vec<Value> {
    let places: HashMap<_, _> = applied.iter().enumerate().map(|(at, item)| (step::item(item, list), at)).collect();
    // For each live item, its place among the applied ones.
    let applied_at: Vec<_> = live.iter().map(|item| places.get(&step::item(item, list)).copied()).collect();
    // For each applied item, what it is laid over. Duplicates are replaced, not merged.
    let mut bases: Vec<Option<&Value>> = vec![None; applied.len()];
    for (item, at) in live.iter().zip(&applied_at).filter_map(|(item, at)| Some((item, (*at)?))) {
        bases[at] = Some(if bases[at].is_some() { &Value::Null } else { item });
    }

    let mut merged = Vec::with_capacity(live.len().max(applied.len()));
    let mut waiting = live.iter().zip(applied_at).peekable();
    let mut shared = (0..applied.len()).filter(|&at| bases[at].is_some()).peekable();
    for (at, (item, base)) in applied.iter().zip(&bases).enumerate() {
        let next_shared = shared.peek().copied();
        let is_passed = |place: Option<usize>| place.is_none() || (next_shared.is_some() && place != next_shared);
        while let Some((passed, place)) = waiting.next_if(|(_, place)| is_passed(*place)) {
            merged.extend(place.is_none().then(|| passed.clone()));
        }
        waiting.next_if(|(_, place)| *place <= Some(at));
        shared.next_if_eq(&at);
        merged.push(base.map_or_else(|| item.clone(), |base| merge(base, item, list.item())));
    }
    merged.extend(waiting.filter(|(_, place)| place.is_none()).map(|(item, _)| item.clone()));
    merged
}
