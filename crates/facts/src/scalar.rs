//! The canonical forms of numbers, quantities, times and bytes.

use base64::engine::{GeneralPurpose, GeneralPurposeConfig, general_purpose::STANDARD};
use base64::{Engine, alphabet};
use crdplane_object::quantity::Quantity;
use crdplane_object::time::{self, Timestamp};
use crdplane_object::{Value, go};

use crate::{Type, TypeError};

/// Go's zero time, the first moment of the year 1, which is written as null.
const ZERO_TIME: i64 = -62_135_596_800;

pub(crate) fn normalise(ty: &Type, value: &mut Value) -> Result<(), TypeError> {
    *value = match (ty, &*value) {
        (Type::Bool, Value::Bool(_)) | (Type::Int64, Value::Int(_)) | (Type::IntOrString, Value::String(_)) => {
            return Ok(());
        }
        (Type::Int32 | Type::IntOrString, Value::Int(number)) if i32::try_from(*number).is_ok() => return Ok(()),
        (Type::Float, Value::Int(number)) => float(*number as f64),
        (Type::Float, Value::Float(number)) => float(*number),
        (Type::Quantity, Value::String(text)) => quantity(text.trim())?,
        (Type::Quantity, other) => quantity(&other.to_string())?,
        // Every write checks the times in its metadata, and nearly all are in the form that they are stored in.
        (Type::Time, Value::String(text)) if text.len() == 20 && text.ends_with('Z') && !text.starts_with('0') => {
            return parse_time(ty, text).map(drop);
        }
        (Type::Time | Type::MicroTime, Value::String(text)) => timestamp(ty, parse_time(ty, text)?),
        (Type::Bytes, Value::String(text)) => bytes(&decode_base64(text)?),
        (Type::Bytes, Value::List(items)) => {
            let octets: Option<Vec<u8>> = items.iter().map(|item| item.as_i64()?.try_into().ok()).collect();
            bytes(&octets.ok_or_else(|| TypeError::mismatch(value, ty))?)
        }
        (Type::Duration, Value::String(_)) => return Ok(()),
        _ => return Err(TypeError::mismatch(value, ty)),
    };
    Ok(())
}

/// Go writes a whole float64 in its shortest digits and without a point, so it is read back as an integer.
fn float(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 2_f64.powi(53) {
        return Value::Int(number as i64);
    }
    number.to_string().parse().map_or(Value::Float(number), Value::Int)
}

fn quantity(text: &str) -> Result<Value, TypeError> {
    Ok(Quantity::parse(text).map_err(TypeError::malformed)?.to_string().into())
}

pub(crate) fn bytes(bytes: &[u8]) -> Value {
    STANDARD.encode(bytes).into()
}

pub(crate) fn decode_base64(text: &str) -> Result<Vec<u8>, TypeError> {
    const LIKE_GO: GeneralPurpose =
        GeneralPurpose::new(&alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));
    let symbols = || text.bytes().enumerate().filter(|(_, byte)| !matches!(byte, b'\r' | b'\n'));
    LIKE_GO.decode(text).or_else(|_| {
        let joined: Vec<u8> = symbols().map(|(_, byte)| byte).collect();
        LIKE_GO.decode(&joined).map_err(|_| {
            let index = first_illegal(&joined);
            let offset = symbols().nth(index).map_or(text.len(), |(offset, _)| offset);
            TypeError::malformed(format!("illegal base64 data at input byte {offset}"))
        })
    })
}

/// Where Go stops: at a foreign or misplaced symbol, else at the start of a group that is cut short.
fn first_illegal(symbols: &[u8]) -> usize {
    let Some(index) = symbols.iter().position(|byte| !byte.is_ascii_alphanumeric() && !b"+/".contains(byte)) else {
        return symbols.len() / 4 * 4;
    };
    match (index % 4, &symbols[index..]) {
        (2, [b'=', b'=', ..]) => index + 2,
        (2, [b'=']) | (3, [b'=', ..]) => index + 1,
        _ => index,
    }
}

pub(crate) fn timestamp(ty: &Type, moment: Timestamp) -> Value {
    match ty {
        _ if moment.as_second() == ZERO_TIME && moment.subsec_nanosecond() == 0 => Value::Null,
        Type::MicroTime => format!("{moment:.6}").into(),
        _ => time::format(moment).into(),
    }
}

fn parse_time(ty: &Type, text: &str) -> Result<Timestamp, TypeError> {
    let micro = matches!(ty, Type::MicroTime);
    let has_six_decimals = || text.bytes().skip(20).take_while(u8::is_ascii_digit).count() == 6;
    time::parse(text)
        .filter(|_| !micro || has_six_decimals())
        .ok_or_else(|| TypeError::malformed(format!("parsing time {}{}", go::quote(text), explain_time(text, micro))))
}

/// Follows Go's layout to the first element that the text does not fit.
fn explain_time(text: &str, micro: bool) -> String {
    const ELEMENTS: [(&str, &str, u32, u32); 11] = [
        ("2006", "year", 0, 9999),
        ("-", "", 0, 0),
        ("01", "month", 1, 12),
        ("-", "", 0, 0),
        ("02", "day", 0, 99),
        ("T", "", 0, 0),
        ("15", "hour", 0, 23),
        (":", "", 0, 0),
        ("04", "minute", 0, 59),
        (":", "", 0, 0),
        ("05", "second", 0, 59),
    ];
    let layout = if micro { "2006-01-02T15:04:05.000000Z07:00" } else { "2006-01-02T15:04:05Z07:00" };
    let cannot = |rest: &str, element: &str| format!(" as {layout:?}: cannot parse {} as {element:?}", go::quote(rest));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let mut rest = text;
    for (element, unit, least, most) in ELEMENTS {
        let fits = |(head, _): &(&str, &str)| if unit.is_empty() { *head == element } else { is_digits(head) };
        let Some((head, tail)) = rest.split_at_checked(element.len()).filter(fits) else {
            return cannot(rest, element);
        };
        if head.parse().is_ok_and(|number| !(least..=most).contains(&number)) {
            return format!(": {unit} out of range");
        }
        rest = tail;
    }
    let decimals = rest.strip_prefix('.').map_or(0, |tail| tail.bytes().take_while(u8::is_ascii_digit).count());
    match decimals {
        ..6 if micro => return cannot(rest, ".000000"),
        0 => {}
        _ => rest = &rest[1 + if micro { 6 } else { decimals }..],
    }
    let is_offset = rest.starts_with(['+', '-']) && rest.as_bytes().get(3) == Some(&b':');
    match rest.strip_prefix('Z').or_else(|| rest.get(6..).filter(|_| is_offset)) {
        None => cannot(rest, "Z07:00"),
        Some("") => ": day out of range".into(),
        Some(extra) => format!(": extra text: {}", go::quote(extra)),
    }
}
