//! The most that a call can cost, and how large its result can be.

use super::{Size, sum};
use crate::cost::{Cost, NEW_LIST, PER_CHARACTER, scale, scan, search};
use crate::library::{named_formats, url};
use crate::syntax::Expr;
use crate::{Type, Val};

pub(super) struct Operand<'e> {
    pub expr: &'e Expr,
    pub size: Option<Size>,
    /// The size of its items, as far as the schema tells.
    pub item_size: Option<Size>,
}

impl Operand<'_> {
    fn integer(&self) -> Option<i64> {
        if let Some(Val::Int(number)) = self.expr.literal() { Some(*number) } else { None }
    }
}

pub(super) fn estimate(cost: Cost, args: &[Operand<'_>]) -> (u64, Option<Size>) {
    let size = |index: usize| args.get(index).and_then(|arg| arg.size).unwrap_or(Size::UNKNOWN);
    let count = |index: usize| args.get(index).and_then(Operand::integer).map(|number| number.max(0) as u64);
    let (first, second) = (size(0), size(1));
    let item =
        args.first().and_then(|arg| Some((arg.expr.ty.parameters().next()?, arg.item_size.unwrap_or(Size::UNKNOWN))));
    let list = |size: Size, factor: f64| (sum([scale(size.max, factor), 1, NEW_LIST]), Some(size));
    let cost = match cost {
        Cost::Concatenate => return (scan(first.plus(second).max), Some(first.plus(second))),
        Cost::JoinLists => return (1, Some(first.plus(second))),
        Cost::Shorten => return (scan(first.max), Some(first)),
        // These two overflow in Kubernetes.
        Cost::ToBytes => return (scan(first.max), Some(Size { max: first.max.wrapping_mul(4), ..first })),
        Cost::Quote => {
            let size = Size { min: first.min.wrapping_add(2), max: first.max.wrapping_mul(2).wrapping_add(2) };
            return (scan(first.max), Some(size));
        }
        Cost::FromBytes => return (scan(first.max), Some(Size { min: first.min / 4, ..first })),
        Cost::Replace => return (scale(first.max, 2.0 * PER_CHARACTER), Some(replaced(first, second, size(2)))),
        Cost::Split => {
            let parts = args.get(2).and_then(Operand::integer).map_or(first.max, i64::cast_unsigned);
            return (scale(first.max, 2.0 * PER_CHARACTER), Some(Size::up_to(parts)));
        }
        Cost::Join => {
            let gaps = Size { min: first.min.saturating_sub(1), max: first.max.saturating_sub(1) };
            let separators = if args.len() > 1 { second.times(gaps) } else { Size::exactly(0) };
            let size = item.map_or(Size::exactly(0), |(_, item)| first.times(item)).plus(separators);
            return (scan(size.max), Some(size));
        }
        Cost::Find => return (search(first.max, second.max), Some(Size::up_to(first.max))),
        Cost::Slice => {
            return list(Size::exactly(count(2).unwrap_or(first.max).wrapping_sub(count(1).unwrap_or(0))), 1.0);
        }
        Cost::Range => return list(Size::exactly(count(0).unwrap_or(u64::MAX)), 1.0),
        Cost::Reverse => return list(first, 1.0),
        Cost::Flatten => return list(first, if args.len() > 1 { count(1).unwrap_or(u64::MAX) as f64 } else { 1.0 }),
        Cost::Distinct => return list(first.times(first), 2.0),
        Cost::Sort => {
            let (cost, size) = sorting(first, item.map_or(&Type::Dyn, |(ty, _)| ty));
            return (cost, Some(size));
        }
        Cost::Unit | Cost::Index => 1,
        Cost::Host(cost) => cost(size(args.len().saturating_sub(1)).max),
        Cost::Equals => opaque_equality(args).unwrap_or_else(|| scan(first.max.min(second.max))),
        Cost::Compare => scan(first.max.min(second.max)),
        Cost::InList => scale(second.max, 1.0),
        Cost::Affix | Cost::AffixAlone => scan(second.max),
        Cost::Contains => scan(first.max).saturating_mul(scan(second.max)),
        Cost::Matches => search(first.max, second.max),
        Cost::Format => scan(first.max),
        Cost::Sets(factor) => sum([scale(first.times(second).max, factor), 1]),
        Cost::Parse(passes) => scale(first.max, passes * PER_CHARACTER),
        Cost::Traverse => match item {
            Some((Type::String | Type::Bytes, item)) => first.max.saturating_mul(sum([1, scan(item.max)])),
            Some(_) => first.max,
            None => scan(first.max),
        },
        Cost::Validate => scale(scan(second.max), 32.0),
        Cost::Network { subnet, text } => sum([4, if subnet { 3 } else { 0 }, if text { scan(second.max) } else { 0 }]),
    };
    (cost, None)
}

pub(super) fn sorting(count: Size, key: &Type) -> (u64, Size) {
    let factor = if matches!(key, Type::String | Type::Bytes | Type::Dyn) { 2.0 + PER_CHARACTER } else { 2.0 };
    let pairs = count.times(count);
    (sum([scale(pairs.max, factor), 1, NEW_LIST]), pairs)
}

fn opaque_equality(args: &[Operand<'_>]) -> Option<u64> {
    let [left, right] = args else { return None };
    match left.expr.ty {
        _ if left.expr.ty != right.expr.ty => None,
        Type::Opaque(named_formats::FORMAT) => Some(7),
        Type::Opaque(url::URL) => Some(scan(right.size.map_or(1, |size| size.max))),
        Type::Opaque(_) => Some(1),
        _ => None,
    }
}

fn replaced(text: Size, old: Size, new: Size) -> Size {
    let bound = |text: u64, old: u64, new: u64, unchanged: bool| match old {
        0 => text.saturating_add(1).saturating_mul(new).saturating_add(text),
        _ if unchanged => text,
        _ => ((text as f64 / old as f64).ceil() as u64).saturating_mul(new),
    };
    Size {
        min: bound(text.min, old.max, new.min, old.max <= new.min),
        max: bound(text.max, old.min, new.max, new.max <= old.min),
    }
}
