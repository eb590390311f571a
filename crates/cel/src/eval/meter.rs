//! The limits of one evaluation.
//!
//! Kubernetes' costs do not bound all work: joining two lists costs 1, and comparing two costs a tenth of their
//! length however deep they are. So memory and time have limits of their own, which no sensible rule comes near.

use std::sync::Arc;
use std::time::{Duration, Instant};

use crdplane_object::deadline;

use crate::value::Bulk;
use crate::{EvalError, Outcome, Text, Val, Value};

/// The most that one evaluation may cost.
pub const COST_LIMIT: u64 = 1_000_000;
/// The most that one value may take, counting what it holds twice as two.
pub(crate) const MAX_VALUE_BYTES: usize = 32 << 20;
const MAX_VALUE_DEPTH: usize = 256;
/// Holding a borrowed value many times takes no memory, but comparing the whole takes time.
const MAX_BORROWED_PARTS: usize = 1 << 23;
const TEXT_BYTES_PER_PART: usize = 32;
const BORROWS_NOT_WEIGHED: usize = 32;
/// The most that one evaluation may allocate in all.
const MAX_ALLOCATED_BYTES: usize = 256 << 20;
const MAX_TIME: Duration = Duration::from_secs(10);
const TURNS_BETWEEN_CLOCK_READS: u32 = 256;

#[derive(Default)]
pub(super) struct Meter {
    pub cost: u64,
    allocated: usize,
    turns: u32,
    started: Option<Instant>,
}

impl Meter {
    #[inline]
    pub const fn charge(&mut self, cost: u64) {
        self.cost = self.cost.saturating_add(cost);
    }

    #[inline]
    pub const fn within_limits(&self) -> Result<(), EvalError> {
        if self.cost > COST_LIMIT { Err(EvalError::CostLimit) } else { Ok(()) }
    }

    pub const fn refund(&mut self) {
        if self.cost <= COST_LIMIT {
            self.cost = self.cost.saturating_sub(1);
        }
    }

    #[cold]
    pub fn exhaust(&mut self) -> EvalError {
        self.cost = self.cost.max(COST_LIMIT + 1);
        EvalError::CostLimit
    }

    /// Before each turn of a loop.
    #[inline]
    pub fn turn(&mut self) -> Result<(), EvalError> {
        self.turns = self.turns.wrapping_add(1);
        if self.turns.is_multiple_of(TURNS_BETWEEN_CLOCK_READS)
            && (self.started.get_or_insert_with(Instant::now).elapsed() > MAX_TIME || deadline::has_passed())
        {
            self.exhaust();
        }
        self.within_limits()
    }

    pub fn hold(&mut self, bulk: Bulk) -> Result<(), EvalError> {
        let fits =
            bulk.bytes <= MAX_VALUE_BYTES && bulk.depth <= MAX_VALUE_DEPTH && self.allocated <= MAX_ALLOCATED_BYTES;
        if fits { Ok(()) } else { Err(self.exhaust()) }
    }

    /// Accounts for a value that has just been computed.
    #[inline]
    pub fn admit<'a>(&mut self, value: Val<'a>) -> Outcome<'a> {
        self.allocated += match &value {
            Val::Bool(_) | Val::Int(_) => return Ok(value),
            Val::String(Text::Shared(text)) if Arc::strong_count(text) == 1 => text.len(),
            Val::Bytes(bytes) if Arc::strong_count(bytes) == 1 => bytes.len(),
            Val::List(list) if Arc::strong_count(list) == 1 => size_of_val(list.items.as_slice()),
            Val::Map(table) if Arc::strong_count(table) == 1 => table.iter().count() * 3 * size_of::<Val<'_>>(),
            _ => 0,
        };
        let bulk = value.bulk();
        self.hold(bulk)?;
        if bulk.borrowed > BORROWS_NOT_WEIGHED && left_after(MAX_BORROWED_PARTS, &value).is_none() {
            return Err(self.exhaust());
        }
        Ok(value)
    }
}

/// What is left of `allowance` after one for each part of `value`, borrowed ones included.
fn left_after(allowance: usize, value: &Val<'_>) -> Option<usize> {
    let left = allowance.checked_sub(1 + value.text().len() / TEXT_BYTES_PER_PART)?;
    match value {
        Val::Optional(Some(inner)) => left_after(left, inner),
        Val::List(list) => list.items.iter().try_fold(left, left_after),
        Val::Map(table) => table.iter().flat_map(|(key, entry)| [key, entry]).try_fold(left, left_after),
        Val::Data(Value::List(items), _) => {
            items.iter().try_fold(left, |left, item| left_after(left, &Val::json(item)))
        }
        Val::Data(Value::Map(map), _) => map
            .iter()
            .try_fold(left, |left, (key, entry)| left_after(left_after(left, &key.into())?, &Val::json(entry))),
        _ => Some(left),
    }
}
