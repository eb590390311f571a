//! The parts of timestamps and durations.

use crdplane_object::Release;
use crdplane_object::go::quote;
use crdplane_object::release::Change;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;

use super::{Body, Library, Run};
use crate::error::{fail, failure};
use crate::{EvalError, Outcome, Timestamp, Val};

pub(super) fn declare(library: &mut Library) {
    let of_timestamps: [(_, Run); 10] = [
        ("getFullYear", |args| Ok(local(args)?.0.into())),
        ("getMonth", |args| part(args, |time| (time.month() - 1).into())),
        ("getDayOfYear", |args| part(args, |time| (time.day_of_year() - 1).into())),
        ("getDayOfMonth", |args| part(args, |time| (time.day() - 1).into())),
        ("getDate", |args| part(args, |time| time.day().into())),
        ("getDayOfWeek", |args| part(args, |time| time.weekday().to_sunday_zero_offset().into())),
        ("getHours", |args| part(args, |time| time.hour().into())),
        ("getMinutes", |args| part(args, |time| time.minute().into())),
        ("getSeconds", |args| part(args, |time| time.second().into())),
        ("getMilliseconds", |args| part(args, |time| time.millisecond().into())),
    ];
    for (name, run) in of_timestamps {
        library.method(name, "timestamp -> int", run);
        library.add(name, true, "timestamp, string -> int", Body::Zoned(run));
    }
    library.method("getHours", "duration -> int", |args| whole(&args[0], 3_600_000));
    library.method("getMinutes", "duration -> int", |args| whole(&args[0], 60_000));
    library.method("getSeconds", "duration -> int", |args| whole(&args[0], 1000));
    library.method("getMilliseconds", "duration -> int", |args| whole(&args[0], 1));
}

fn whole<'a>(duration: &Val<'a>, millis: i64) -> Outcome<'a> {
    if let Val::Duration(nanos) = duration {
        Ok(Val::Int(nanos / 1_000_000 / millis))
    } else {
        Err(EvalError::no_overload())
    }
}

fn part<'a>(args: &[Val<'a>], pick: fn(DateTime) -> i64) -> Outcome<'a> {
    Ok(pick(local(args)?.1).into())
}

fn local(args: &[Val<'_>]) -> Result<(i64, DateTime), EvalError> {
    let Val::Timestamp(time) = args[0] else { return Err(EvalError::no_overload()) };
    let (year, civil) = time.civil(offset(args.get(1).map_or("", Val::text), time)?);
    Ok((year, civil.saturating_add(jiff::SignedDuration::from_nanos(time.nanos.into()))))
}

/// Later releases refuse an offset such as `+01:60`.
pub(crate) fn check_zone(zone: &str, release: Release) -> Result<(), EvalError> {
    let minutes = zone.split_once(':').filter(|(hours, _)| hours.parse::<i32>().is_ok());
    match minutes.and_then(|(_, minutes)| minutes.parse::<i32>().ok()) {
        Some(..0 | 60..) if release.has(Change::CelRevised) => {
            fail!("timezone offset minutes out of range [0, 59]: {zone}")
        }
        _ => Ok(()),
    }
}

/// Seconds east of UTC, in a zone such as `Europe/Paris` or `-08:00`.
fn offset(zone: &str, time: Timestamp) -> Result<i64, EvalError> {
    if let Some((hours, minutes)) = zone.split_once(':') {
        let number = |text: &str| {
            text.parse::<i32>()
                .map(i64::from)
                .map_err(|_| failure!("strconv.Atoi: parsing {}: invalid syntax", quote(text)))
        };
        return Ok(60 * (number(hours)? * 60 + number(minutes)? * if zone.starts_with('-') { -1 } else { 1 }));
    }
    let found = match zone {
        "" | "UTC" => return Ok(0),
        "Local" => Some(TimeZone::system()),
        _ if zone.contains("..") || zone.starts_with(['/', '\\']) => return fail!("time: invalid location name"),
        // The database ignores case, and Go does not.
        _ => TimeZone::get(zone).ok().filter(|found| found.iana_name() == Some(zone)),
    };
    let instant = jiff::Timestamp::from_second(time.seconds).unwrap_or(jiff::Timestamp::MAX);
    found.map_or_else(|| fail!("unknown time zone {zone}"), |zone| Ok(zone.to_offset(instant).seconds().into()))
}
