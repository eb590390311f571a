//! What a call costs when it runs. The estimate of the same is in `estimate::calls`.

use crate::Val;
use crate::value::Opaque;

/// The cost of reading one character.
pub(crate) const PER_CHARACTER: f64 = 0.1;
pub(crate) const PER_PATTERN_CHARACTER: f64 = 0.25;
pub(crate) const NEW_LIST: u64 = 10;
pub(crate) const NEW_MAP: u64 = 30;
pub(crate) const NEW_STRUCT: u64 = 40;

/// How a function's cost follows from its arguments, of which the receiver is the first.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Cost {
    Unit,
    Host(fn(u64) -> u64),
    // CEL's own. At run time they apply only if the checker found a single overload.
    Equals,
    Compare,
    Concatenate,
    JoinLists,
    InList,
    /// `startsWith` and `endsWith`, which are charged for the whole text.
    Affix,
    AffixAlone,
    Contains,
    Matches,
    Format,
    Quote,
    ToBytes,
    FromBytes,
    Index,
    Sets(f64),
    Slice,
    Range,
    Reverse,
    Flatten,
    Distinct,
    Sort,
    // Kubernetes' own, which go by the function's name.
    /// Reads a string this many times.
    Parse(f64),
    /// Reads a string, and gives something no longer.
    Shorten,
    Replace,
    Split,
    Join,
    Find,
    Traverse,
    Validate,
    /// Compares addresses, after parsing the second if it is `text`.
    Network {
        subnet: bool,
        text: bool,
    },
}

/// Rounds up, and saturates.
#[inline]
pub(crate) fn scale(size: u64, factor: f64) -> u64 {
    // `ceil` is a library call on most targets.
    let exact = size as f64 * factor;
    let whole = exact as u64;
    whole.saturating_add(u64::from((whole as f64) < exact))
}

#[inline]
pub(crate) fn scan(size: u64) -> u64 {
    if size <= 10 { size.min(1) } else { scale(size, PER_CHARACTER) }
}

pub(crate) fn search(text: u64, pattern: u64) -> u64 {
    scan(text.saturating_add(1)).saturating_mul(scale(pattern, PER_PATTERN_CHARACTER))
}

#[inline]
pub(crate) fn comparison(left: &Val<'_>, right: &Val<'_>) -> u64 {
    if let (Val::String(left), Val::String(right)) = (left, right) {
        let (short, long) = if left.len() <= right.len() { (left, right) } else { (right, left) };
        if short.len() <= 10 {
            return u64::from(!short.is_empty());
        }
        return scan(long.chars().take(short.chars().count()).count() as u64);
    }
    scan(left.extent().min(right.extent()))
}

impl Cost {
    /// What is charged when the arguments' types left more than one overload open.
    pub fn when_ambiguous(self) -> Self {
        match self {
            Self::Network { subnet, .. } => Self::Network { subnet, text: false },
            Self::Host(_) | Self::Parse(_) | Self::Shorten | Self::Replace | Self::Split => self,
            Self::Join | Self::Find | Self::Traverse | Self::Validate => self,
            _ => Self::Unit,
        }
    }

    /// The part that is known before the call, so that a call that is too dear is never made.
    pub fn before(self, args: &[Val<'_>]) -> u64 {
        let size = |index: usize| args.get(index).map_or(1, Val::extent);
        let list = |work: u64, factor: f64| ((work as f64 * factor) as u64).saturating_add(1 + NEW_LIST);
        match (self, args) {
            (Self::Host(cost), _) => cost(args.last().map_or(1, Val::extent)),
            (Self::Equals | Self::Compare, [left, right]) => comparison(left, right),
            (Self::Concatenate, _) => scan(size(0) + size(1)),
            (Self::InList, _) => size(1),
            (Self::AffixAlone, _) => scan(size(1)),
            (Self::Affix | Self::Format | Self::Quote | Self::ToBytes | Self::FromBytes | Self::Shorten, _) => {
                scan(size(0))
            }
            (Self::Contains, _) => scan(size(0)) * scan(size(1)),
            (Self::Matches | Self::Find, _) => search(size(0), size(1)),
            (Self::Sets(factor), _) => 1 + ((size(0) * size(1)) as f64 * factor) as u64,
            (Self::Slice | Self::Range | Self::Reverse, _) => list(0, 1.0),
            (Self::Flatten, [_, Val::Int(depth)]) => list(size(0), *depth as f64),
            (Self::Flatten, _) => list(size(0), 1.0),
            (Self::Distinct | Self::Sort, [.., keys]) => {
                let first = keys.items().and_then(|items| items.iter().next());
                let textual = matches!(first, Some(Ok(Val::String(_) | Val::Bytes(_))));
                list(keys.extent().pow(2), if textual { 2.0 + PER_CHARACTER } else { 2.0 })
            }
            (Self::Parse(passes), _) => scale(size(0), passes * PER_CHARACTER),
            (Self::Replace | Self::Split, _) => scan(size(0) * 2),
            (Self::Join, _) => 0,
            (Self::Traverse, [whole, ..]) => traversal(whole),
            (Self::Validate, [Val::Opaque(format), _]) => match &**format {
                Opaque::Format(format) => search(size(1), format.pattern_size),
                _ => 1,
            },
            (Self::Network { subnet, text }, _) => {
                scan(size(0) * 2) + if subnet { scan(size(0)) + 1 } else { 0 } + if text { scan(size(1)) } else { 0 }
            }
            _ => 1,
        }
    }

    /// The part that follows from the result, which an error has not.
    #[inline]
    pub fn after(self, result: Option<&Val<'_>>) -> u64 {
        match self {
            Self::Join => scan(result.map_or(1, Val::extent) * 2),
            Self::Slice | Self::Range | Self::Reverse => result.map_or(1, Val::extent),
            _ => 0,
        }
    }
}

fn traversal(value: &Val<'_>) -> u64 {
    let part = |part: crate::Outcome<'_>| part.map_or(1, |part| traversal(&part));
    match (value, value.items(), value.entries()) {
        (Val::String(text), ..) => (text.len() as f64 * PER_CHARACTER) as u64,
        (Val::Bytes(bytes), ..) => (bytes.len() as f64 * PER_CHARACTER) as u64,
        (_, Some(items), _) => items.iter().map(part).sum(),
        (_, _, Some(entries)) => entries.keys().map(|key| traversal(&key) + part(entries.get(&key))).sum(),
        _ => 1,
    }
}
