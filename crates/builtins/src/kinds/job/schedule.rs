//! A CronJob's schedule and time zone. Cron crates accept more than Kubernetes, and say it in other words.

use crdplane_object::formats::read_go_duration;
use crdplane_object::go;

/// The least and the greatest value of each field, and the names of those from the least on.
const FIELDS: [(u64, u64, &str); 5] = [
    (0, 59, ""),
    (0, 23, ""),
    (1, 31, ""),
    (1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    (0, 6, "sun mon tue wed thu fri sat"),
];

pub fn check(schedule: &str) -> Result<(), String> {
    let has_zone = schedule.starts_with("TZ=") || schedule.starts_with("CRON_TZ=");
    let schedule = schedule.split_once(' ').filter(|_| has_zone).map_or(schedule, |(_, rest)| rest.trim());
    if let Some(name) = schedule.strip_prefix('@') {
        let is_known = ["yearly", "annually", "monthly", "weekly", "daily", "midnight", "hourly"].contains(&name);
        return match name.strip_prefix("every ") {
            Some(period) => {
                read_go_duration(period).map(drop).map_err(|why| format!("failed to parse duration {schedule}: {why}"))
            }
            None if is_known => Ok(()),
            None => Err(format!("unrecognized descriptor: {schedule}")),
        };
    }
    let fields: Vec<_> = schedule.split_whitespace().collect();
    if fields.len() != FIELDS.len() {
        return Err(format!("expected exactly 5 fields, found {}: [{}]", fields.len(), fields.join(" ")));
    }
    fields.iter().zip(FIELDS).try_for_each(|(field, bounds)| {
        field.split(',').filter(|range| !range.is_empty()).try_for_each(|range| check_range(range, bounds))
    })
}

fn check_range(range: &str, (least, most, names): (u64, u64, &str)) -> Result<(), String> {
    let value = |text: &str| {
        let named = names.split_whitespace().zip(least..).find(|(name, _)| name.eq_ignore_ascii_case(text));
        named.map_or_else(|| number(text), |(_, value)| Ok(value))
    };
    let parts: Vec<_> = range.split('/').collect();
    let (start, end) = match parts[0].split('-').collect::<Vec<_>>()[..] {
        ["*" | "?", ..] => (least, most),
        [start] if parts.len() > 1 => (value(start)?, most),
        [only] => (value(only)?, value(only)?),
        [start, end] => (value(start)?, value(end)?),
        _ => return Err(format!("too many hyphens: {range}")),
    };
    let step = match parts[..] {
        [_] => 1,
        [_, step] => number(step)?,
        _ => return Err(format!("too many slashes: {range}")),
    };
    let fault = match step {
        _ if start < least => format!("beginning of range ({start}) below minimum ({least})"),
        _ if end > most => format!("end of range ({end}) above maximum ({most})"),
        _ if start > end => format!("beginning of range ({start}) beyond end of range ({end})"),
        0 => "step of range should be a positive number".to_owned(),
        _ => return Ok(()),
    };
    Err(format!("{fault}: {range}"))
}

fn number(text: &str) -> Result<u64, String> {
    text.parse().map_err(|_| {
        format!("failed to parse int from {text}: strconv.Atoi: parsing {}: invalid syntax", go::quote(text))
    })
}

pub fn check_zone(name: &str) -> Result<(), String> {
    let database = jiff::tz::db();
    match name {
        "" => Err("timeZone must be nil or non-empty string".into()),
        _ if name.eq_ignore_ascii_case("local") => {
            Err("timeZone must be an explicit time zone as defined in https://www.iana.org/time-zones".into())
        }
        // A machine without a database cannot tell.
        _ if database.is_definitively_empty()
            || database.get(name).is_ok_and(|zone| zone.iana_name() == Some(name)) =>
        {
            Ok(())
        }
        _ => Err(format!("unknown time zone {name}")),
    }
}
