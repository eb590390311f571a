//! Sums over the rows' ids. They show a row that is missing, stale or added, which no checksum of a row can.
//!
//! A type's tally is the sum of its rows' hashes. The total is the sum of all tallies, each weighted by its type's
//! name. A write stores both in a page that it changes anyway, so they cost no further I/O.

use std::num::Wrapping;

use crate::Revision;

pub(super) type Sum = Wrapping<i64>;

/// Spreads every bit over the result. It is part of the format.
pub(super) fn hash(number: i64) -> Sum {
    const ODD: u64 = 0x9e37_79b9_7f4a_7c15;
    let round = |bits: u64| (bits ^ bits >> 32).wrapping_mul(ODD);
    Wrapping(round(round(round(number.cast_unsigned()))).cast_signed())
}

/// Odd, so that no tally but zero adds nothing to the total.
pub(super) fn weight(resource: &str) -> Sum {
    hash(crc32fast::hash(resource.as_bytes()).into()) | Wrapping(1)
}

/// The total as it is stored: damage to the revision beside it shows too.
pub(super) fn seal(total: Sum, revision: Revision) -> i64 {
    (total + hash(revision.cast_signed())).0
}
