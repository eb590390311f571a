//! Dates, times and durations.

use super::{has_shape, is_digits, split_digits};
use crate::go::quote;

const SECOND: i64 = 1_000_000_000;
const HOUR: i64 = 3600 * SECOND;

/// Abbreviations, the stem of the full name, and nanoseconds.
const UNITS: [(&[&str], &str, i64); 8] = [
    (&["ns"], "nano", 1),
    (&["us", "µs"], "micro", 1000),
    (&["ms"], "milli", 1_000_000),
    (&["s"], "sec", SECOND),
    (&["m"], "min", 60 * SECOND),
    (&["h", "hr"], "hour", HOUR),
    (&["d"], "day", 24 * HOUR),
    (&["w", "wk"], "week", 7 * 24 * HOUR),
];

/// A day that exists, as `2006-01-02`.
pub fn is_date(text: &str) -> bool {
    if !has_shape(text.as_bytes(), b"9999-99-99") {
        return false;
    }
    let mut numbers = text.split('-').map(|digits| digits.parse::<u32>().unwrap_or(0));
    let [year, month, day] = std::array::from_fn(|_| numbers.next().unwrap_or(0));
    let days = match month {
        2 => 28 + u32::from(year % 4 == 0 && (year % 100 != 0 || year % 400 == 0)),
        4 | 6 | 9 | 11 => 30,
        1..=12 => 31,
        _ => 0,
    };
    (1..=days).contains(&day)
}

/// RFC 3339, loosely: any character may start the fraction, any offset goes, and a second `T` ends the text.
pub fn is_date_time(text: &str) -> bool {
    let mut parts = text.split(['T', 't']);
    let (Some(date), Some(time)) = (parts.next(), parts.next()) else { return false };
    let offset_start = time.len().saturating_sub(6);
    let zoneless = time.strip_suffix(['Z', 'z']).or_else(|| {
        let (rest, offset) = time.split_at_checked(offset_start)?;
        has_shape(offset.strip_prefix(['+', '-'])?.as_bytes(), b"99:99").then_some(rest)
    });
    let Some((clock, fraction)) = zoneless.and_then(|time| time.split_at_checked(8)) else { return false };
    is_date(date)
        && has_shape(clock.as_bytes(), b"99:99:99")
        && clock.split(':').zip(["23", "59", "59"]).all(|(number, limit)| number <= limit)
        && (fraction.is_empty() || fraction.strip_prefix(|c| c != '\n').is_some_and(is_digits))
}

/// Nanoseconds, from Go's `1h30m`, or else from whatever looks like `3 days` anywhere in the text.
pub fn parse_duration(text: &str) -> Option<i64> {
    parse_go_duration(text).or_else(|| spelled_duration(text))
}

/// Nanoseconds, from Go's `1h30m`.
pub fn parse_go_duration(text: &str) -> Option<i64> {
    read_go_duration(text).ok()
}

/// [`parse_go_duration`], with Go's reason for a refusal.
pub fn read_go_duration(text: &str) -> Result<i64, String> {
    let refusal = |why: &str| format!("time: {why} duration {}", quote(text));
    let invalid = || refusal("invalid");
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Ok(0);
    }
    let mut total = 0_i128;
    loop {
        let (whole, after) = split_digits(rest);
        let (fraction, after) = after.strip_prefix('.').map_or(("", after), split_digits);
        let (unit, after) = after.split_at(after.find(|c: char| c == '.' || c.is_ascii_digit()).unwrap_or(after.len()));
        let unit = if unit == "μs" { "us" } else { unit };
        let nanos = match UNITS[..6].iter().find(|(names, ..)| unit != "hr" && names.contains(&unit)) {
            _ if whole.is_empty() && fraction.is_empty() => return Err(invalid()),
            Some(&(_, _, nanos)) => nanos,
            None if unit.is_empty() => return Err(refusal("missing unit in")),
            None => return Err(refusal(&format!("unknown unit {} in", quote(unit)))),
        };
        let whole = if whole.is_empty() { 0 } else { whole.parse::<u64>().map_err(|_| invalid())? };
        let fraction = fraction.get(..18).unwrap_or(fraction);
        let part = fraction.parse::<u64>().unwrap_or(0) as f64 * (nanos as f64 / 10_f64.powi(fraction.len() as i32));
        total = total.checked_add(i128::from(whole) * i128::from(nanos) + part as i128).ok_or_else(invalid)?;
        rest = after;
        if rest.is_empty() {
            return i64::try_from(if text.starts_with('-') { -total } else { total }).map_err(|_| invalid());
        }
    }
}

fn spelled_duration(text: &str) -> Option<i64> {
    let (mut rest, mut total) = (text, None);
    while let Some(start) = rest.find(|c: char| c.is_ascii_digit()) {
        let (count, after) = split_digits(&rest[start..]);
        let after = after.trim_ascii_start();
        let word;
        (word, rest) =
            after.split_at(after.find(|c: char| !c.is_ascii_alphabetic() && c != 'µ').unwrap_or(after.len()));
        if word.is_empty() {
            continue;
        }
        let count = count.parse::<i64>().ok()?;
        let unit = UNITS.iter().find(|(names, stem, _)| {
            names.iter().any(|name| name.eq_ignore_ascii_case(word))
                || word.get(..stem.len()).is_some_and(|start| start.eq_ignore_ascii_case(stem))
        });
        if let Some((_, _, nanos)) = unit {
            total = Some(count.wrapping_mul(*nanos).wrapping_add(total.unwrap_or(0)));
        }
    }
    total
}
