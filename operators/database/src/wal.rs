//! Positions in PostgreSQL's write-ahead log, and the names of its files.

/// A position in the log.
pub type Lsn = u64;

/// The number of a file of the log, whatever its timeline.
pub type Segment = u64;

/// What `initdb` chooses.
pub const SEGMENT_BYTES: u64 = 16 << 20;

/// From PostgreSQL's notation, such as `0/2000028`.
pub fn parse_lsn(text: &str) -> Option<Lsn> {
    let (high, low) = text.split_once('/')?;
    Some(Lsn::from_str_radix(high, 16).ok()? << 32 | Lsn::from_str_radix(low, 16).ok()?)
}

/// The timeline and the segment of a file such as `000000020000000100000003`.
pub fn parse_file_name(name: &str) -> Option<(u64, Segment)> {
    let part = |index: usize| u64::from_str_radix(name.get(index * 8..index * 8 + 8)?, 16).ok();
    (name.len() == 24).then_some((part(0)?, (part(1)? << 32) / SEGMENT_BYTES + part(2)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_lies_in_the_file_that_is_named_after_it() {
        assert_eq!(parse_lsn("1/3000028").map(|lsn| lsn / SEGMENT_BYTES), Some(259));
        assert_eq!(parse_file_name("000000020000000100000003"), Some((2, 259)));
        assert_eq!(["00000002.history", "000000020000000100000003.partial"].map(parse_file_name), [None; 2]);
    }
}
