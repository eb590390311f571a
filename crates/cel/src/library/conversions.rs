//! `int(x)`, `string(x)` and the other functions that are named after a type.

use crdplane_object::formats::parse_go_duration;
use crdplane_object::release::Change;

use super::operators::{signed, unsigned};
use super::{Body, Library, Offered, Run};
use crate::cost::Cost;
use crate::error::fail;
use crate::{EvalError, Outcome, Timestamp, Val};

pub(super) fn declare(library: &mut Library) {
    library.add("dyn", false, "A -> dyn", Body::Open(|args| Ok(args[0].clone())));
    library.add("type", false, "A -> type(A)", Body::Open(|args| Ok(Val::Type(args[0].type_name()))));
    let conversions: [(_, _, Run); 8] = [
        ("bool", "bool string", |args| to_bool(&args[0])),
        ("bytes", "bytes string", |args| {
            Ok(args[0].as_str().map_or_else(|| args[0].clone(), |text| Val::Bytes(text.as_bytes().into())))
        }),
        ("double", "double int string uint", |args| to_double(&args[0])),
        ("duration", "duration int string", |args| to_duration(&args[0])),
        ("int", "int double duration string timestamp uint", |args| to_int(&args[0]).map(Val::Int)),
        ("string", "string bool bytes double duration int timestamp uint", |args| to_string(&args[0])),
        ("timestamp", "timestamp int string", |args| to_timestamp(&args[0]).map(Val::Timestamp)),
        ("uint", "uint double int string", |args| to_uint(&args[0]).map(Val::Uint)),
    ];
    for (name, sources, run) in conversions {
        for source in sources.split(' ') {
            let is_retired = (source, name) == ("int", "duration");
            let offered = if is_retired { Offered::Until(Change::CelRevised) } else { Offered::Always };
            library.function(name, &format!("{source} -> {name}"), run).offered(offered).costs(match (source, name) {
                ("string", "bytes") => Cost::ToBytes,
                ("bytes", "string") => Cost::FromBytes,
                _ => Cost::Unit,
            });
        }
    }
}

fn impossible(value: &Val<'_>, target: &str) -> EvalError {
    EvalError::new(format_args!("type conversion error from '{}' to '{target}'", value.type_name()))
}

fn to_bool<'a>(value: &Val<'a>) -> Outcome<'a> {
    match value.as_str() {
        None => Ok(value.clone()),
        Some("1" | "t" | "T" | "true" | "True" | "TRUE") => Ok(true.into()),
        Some("0" | "f" | "F" | "false" | "False" | "FALSE") => Ok(false.into()),
        Some(_) => Err(impossible(value, "bool")),
    }
}

fn to_double<'a>(value: &Val<'a>) -> Outcome<'a> {
    let text = value.text();
    let spelled = |number: &f64| match number {
        _ if number.is_nan() => !text.starts_with(['+', '-']),
        _ => number.is_finite() || text.ends_with(char::is_alphabetic),
    };
    value
        .as_double()
        .or_else(|| text.parse().ok().filter(spelled))
        .map(Val::Double)
        .ok_or_else(|| impossible(value, "double"))
}

fn to_duration<'a>(value: &Val<'a>) -> Outcome<'a> {
    match value {
        Val::Duration(_) => Ok(value.clone()),
        _ => parse_go_duration(value.text())
            .map(Val::Duration)
            .ok_or_else(|| impossible(value, "google.protobuf.Duration")),
    }
}

fn to_int(value: &Val<'_>) -> Result<i64, EvalError> {
    match *value {
        Val::Int(number) | Val::Duration(number) => Ok(number),
        Val::Uint(number) => signed(Some(number.into())),
        Val::Double(number) => signed((number > i64::MIN as f64).then_some(number as i128)),
        Val::Timestamp(time) => Ok(time.seconds),
        _ => value.text().parse().map_err(|_| impossible(value, "int")),
    }
}

fn to_uint(value: &Val<'_>) -> Result<u64, EvalError> {
    match *value {
        Val::Uint(number) => Ok(number),
        Val::Int(number) => unsigned(Some(number.into())),
        Val::Double(number) => unsigned((number >= 0.0).then_some(number as i128)),
        _ => value
            .text()
            .parse()
            .ok()
            .filter(|_| !value.text().starts_with('+'))
            .ok_or_else(|| impossible(value, "uint")),
    }
}

pub(super) fn to_string<'a>(value: &Val<'a>) -> Outcome<'a> {
    match value {
        Val::String(_) => Ok(value.clone()),
        Val::Bytes(bytes) if str::from_utf8(bytes).is_err() => {
            fail!("invalid UTF-8 in bytes, cannot convert to string")
        }
        _ => Ok(value.to_string().into()),
    }
}

fn to_timestamp(value: &Val<'_>) -> Result<Timestamp, EvalError> {
    match *value {
        Val::Timestamp(time) => Ok(time),
        Val::Int(seconds) => Timestamp::from_seconds(seconds).in_range(),
        _ => Timestamp::parse(value.text()).ok_or_else(|| impossible(value, "google.protobuf.Timestamp"))?.in_range(),
    }
}
