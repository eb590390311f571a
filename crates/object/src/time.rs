//! Times as objects hold them: RFC 3339, in UTC, to the second.

use std::fmt;
use std::sync::Arc;

pub use jiff::{SignedDuration, Timestamp};

use crate::Str;

/// Where a server takes the times that it writes into objects. The default is the system's clock.
#[derive(Clone, Default)]
pub struct Clock(Option<Arc<dyn Fn() -> Timestamp + Send + Sync>>);

impl Clock {
    pub fn new(read: impl Fn() -> Timestamp + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(read)))
    }

    pub fn now(&self) -> Timestamp {
        self.0.as_ref().map_or_else(Timestamp::now, |read| read())
    }

    /// The time as an object holds it.
    pub fn stamp(&self) -> Str {
        format(self.now())
    }
}

impl fmt::Debug for Clock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a clock at {}", self.now())
    }
}

pub fn now() -> Str {
    format(Timestamp::now())
}

pub fn format(time: Timestamp) -> Str {
    compact_str::format_compact!("{time:.0}")
}

/// Reads RFC 3339 and none of the other forms of ISO 8601, as Go does.
pub fn parse(text: &str) -> Option<Timestamp> {
    let fits = |text: &[u8], form: &[u8]| {
        text.len() == form.len()
            && text.iter().zip(form).all(|(t, f)| if *f == b'0' { t.is_ascii_digit() } else { t == f })
    };
    let (seconds, rest) = text.as_bytes().split_at_checked(19)?;
    let zone = &rest[rest.iter().position(|byte| b"Z+-".contains(byte))?..];
    let is_zone = zone == b"Z" || fits(zone, b"+00:00") || fits(zone, b"-00:00");
    let is_leap_second = seconds.ends_with(b"60");
    if fits(seconds, b"0000-00-00T00:00:00") && is_zone && !is_leap_second { text.parse().ok() } else { None }
}

/// How long ago `then` was, as a table shows it.
pub fn age(then: Timestamp) -> String {
    short_duration(Timestamp::now().duration_since(then).as_secs())
}

/// `90s`, `5m30s`, `3h`, `2d4h`: the longer the time, the less exact.
pub fn short_duration(seconds: i64) -> String {
    const SECOND: (i64, char) = (1, 's');
    const MINUTE: (i64, char) = (60, 'm');
    const HOUR: (i64, char) = (60 * MINUTE.0, 'h');
    const DAY: (i64, char) = (24 * HOUR.0, 'd');
    const YEAR: (i64, char) = (365 * DAY.0, 'y');
    // Clocks may differ a little.
    if seconds < -1 {
        return "<invalid>".to_owned();
    }
    let seconds = seconds.max(0);
    let ranges = [
        (2 * MINUTE.0, SECOND, SECOND),
        (10 * MINUTE.0, MINUTE, SECOND),
        (3 * HOUR.0, MINUTE, MINUTE),
        (8 * HOUR.0, HOUR, MINUTE),
        (2 * DAY.0, HOUR, HOUR),
        (8 * DAY.0, DAY, HOUR),
        (2 * YEAR.0, DAY, DAY),
        (8 * YEAR.0, YEAR, DAY),
    ];
    let (_, large, small) = ranges.into_iter().find(|range| seconds < range.0).unwrap_or((0, YEAR, YEAR));
    match (seconds / large.0, seconds % large.0 / small.0) {
        (whole, 0) => format!("{whole}{}", large.1),
        (whole, rest) => format!("{whole}{}{rest}{}", large.1, small.1),
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn durations_lose_detail_as_they_grow() {
        let printed = [-2, -1, 119, 120, 330, 630, 11_000, 180_000, 700_000, 64_000_000].map(super::short_duration);
        assert_eq!(printed, ["<invalid>", "0s", "119s", "2m", "5m30s", "10m", "3h3m", "2d2h", "8d", "2y10d"]);
    }
}
