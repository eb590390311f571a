//! CEL's list extension.

use std::cmp::Ordering;

use super::{Body, Library, ORDERED, integer, items};
use crate::cost::Cost;
use crate::error::{fail, failure};
use crate::eval::MAX_VALUE_BYTES;
use crate::value::{order, same};
use crate::{COST_LIMIT, EvalError, Outcome, Val};
use crdplane_object::Release;
use crdplane_object::release::Change;

pub(super) fn declare(library: &mut Library) {
    library.method("slice", "list(A), int, int -> list(A)", slice).costs(Cost::Slice);
    library.add("flatten", true, "list(list(A)) -> list(A)", Body::Open(flatten)).costs(Cost::Flatten);
    library.add("flatten", true, "list(dyn), int -> list(dyn)", Body::Open(flatten)).costs(Cost::Flatten);
    library
        .method("reverse", "list(A) -> list(A)", |args| Ok(Val::list(items(&args[0])?.to_vec()?.into_iter().rev())))
        .costs(Cost::Reverse);
    library.method("distinct", "list(A) -> list(A)", distinct).costs(Cost::Distinct);
    library.add("lists.range", false, "int -> list(int)", Body::ByRelease(range)).costs(Cost::Range);
    for key in ORDERED {
        let sort = Body::Open(|args| sorted_by(&args[0], &args[0]));
        library.add("sort", true, &format!("list({key}) -> list({key})"), sort).costs(Cost::Sort);
        library.add("@sortByAssociatedKeys", true, &format!("list(A), list({key}) -> list(A)"), Body::Planned);
    }
}

fn slice<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let (items, start, end) = (items(&args[0])?, integer(args, 1).unwrap_or(0), integer(args, 2).unwrap_or(0));
    let why = match (usize::try_from(start), usize::try_from(end)) {
        (Ok(start), Ok(end)) if start > end => "start index must be less than or equal to end index",
        (Ok(_), Ok(end)) if end > items.len() => &format!("list is length {}", items.len()),
        (Ok(start), Ok(end)) => {
            return (start..end).filter_map(|index| items.get(index)).collect::<Result<Vec<_>, _>>().map(Val::list);
        }
        _ => "negative indexes not supported",
    };
    fail!("cannot slice({start}, {end}), {why}")
}

fn flatten<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    fn spill<'a>(list: &Val<'a>, depth: u64, flat: &mut Vec<Val<'a>>) -> Result<(), EvalError> {
        items(list)?.iter().try_for_each(|item| match item? {
            _ if size_of_val(flat.as_slice()) > MAX_VALUE_BYTES => Err(EvalError::CostLimit),
            nested if depth > 0 && nested.items().is_some() => spill(&nested, depth - 1, flat),
            item => {
                flat.push(item);
                Ok(())
            }
        })
    }
    let depth = u64::try_from(integer(args, 1).unwrap_or(1)).map_err(|_| failure!("level must be non-negative"))?;
    let mut flat = Vec::new();
    spill(&args[0], depth, &mut flat).map(|()| Val::list(flat))
}

fn distinct<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let mut kept = Vec::new();
    for item in items(&args[0])?.to_vec()? {
        if !kept.iter().any(|earlier| same(&item, earlier) == Ok(true)) {
            kept.push(item);
        }
    }
    Ok(Val::list(kept))
}

fn range<'a>(args: &[Val<'a>], release: Release) -> Outcome<'a> {
    match integer(args, 0).filter(|_| release.has(Change::CelRevised)) {
        Some(size @ ..0) => return fail!("lists.range: size must be non-negative, got {size}"),
        Some(size @ 1_000_001..) => return fail!("lists.range: size {size} exceeds maximum allowed (1000000)"),
        _ => {}
    }
    let end = integer(args, 0).filter(|end| *end <= COST_LIMIT.cast_signed()).ok_or(EvalError::CostLimit)?;
    Ok(Val::list((0..end).map(Val::Int)))
}

pub(crate) fn sorted_by<'a>(list: &Val<'a>, keys: &Val<'a>) -> Outcome<'a> {
    let mut pairs: Vec<_> = items(keys)?.to_vec()?.into_iter().zip(items(list)?.to_vec()?).collect();
    if pairs.first().is_some_and(|(key, _)| !key.is_ordered()) {
        return fail!("list elements must be comparable");
    }
    if pairs.windows(2).any(|pair| pair[0].0.type_name() != pair[1].0.type_name()) {
        return fail!("list elements must have the same type");
    }
    pairs.sort_by(|(left, _), (right, _)| match (left, right) {
        // Sorting needs a total order, NaN included.
        (Val::Double(left), Val::Double(right)) => (left + 0.0).total_cmp(&(right + 0.0)),
        _ => order(left, right).unwrap_or(Ordering::Equal),
    });
    Ok(Val::list(pairs.into_iter().map(|(_, item)| item)))
}
