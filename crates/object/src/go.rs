//! How Go prints values. Kubernetes' messages quote them so, and clients match on those messages.

use std::fmt::Write;

use crate::Value;

/// Go's `%q`.
pub fn quote(text: &str) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push('"');
    for c in text.chars() {
        let code = u32::from(c);
        // Writing to a string cannot fail.
        let _ = match c {
            '"' | '\\' => write!(out, "\\{c}"),
            '\u{7}'..='\r' => write!(out, "\\{}", char::from(b"abtnvfr"[code as usize - 7])),
            '\0'..='\u{1f}' | '\u{7f}' => write!(out, "\\x{code:02x}"),
            _ if is_printable(c) => out.write_char(c),
            '\0'..='\u{ffff}' => write!(out, "\\u{code:04x}"),
            _ => write!(out, "\\U{code:08x}"),
        };
    }
    out.push('"');
    out
}

/// Go's `%q` for a list: `["a" "b"]`.
pub fn quote_all<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    format!("[{}]", texts.into_iter().map(quote).collect::<Vec<_>>().join(" "))
}

/// Go's `unicode.IsPrint`.
pub fn is_printable(c: char) -> bool {
    // Behind another character, Rust escapes what Go does; at the start it would escape combining marks too.
    if c.is_ascii() { !c.is_ascii_control() } else { format!("a{c}").escape_debug().count() == 2 }
}

/// Go's `%v` for a float64: the shortest digits, with an exponent from 1e+06 up and below 1e-04.
pub fn float(number: f64) -> String {
    if number.is_infinite() {
        return if number > 0.0 { "+Inf" } else { "-Inf" }.to_owned();
    }
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => number.to_string(),
    }
}

/// Go's `%v` for decoded JSON: `map[a:[1 x]]`.
pub fn display(value: &Value) -> String {
    match value {
        Value::Null => "<nil>".to_owned(),
        Value::Float(number) => float(*number),
        Value::String(text) => text.to_string(),
        Value::List(items) => format!("[{}]", items.iter().map(display).collect::<Vec<_>>().join(" ")),
        Value::Map(map) => {
            let entries: Vec<_> = map.iter().map(|(key, item)| format!("{key}:{}", display(item))).collect();
            format!("map[{}]", entries.join(" "))
        }
        Value::Bool(_) | Value::Int(_) => value.to_string(),
    }
}

/// Go's `%T` for decoded JSON.
pub const fn type_name(value: &Value) -> &'static str {
    match value {
        Value::Null => "<nil>",
        Value::Bool(_) => "bool",
        Value::Int(_) => "int64",
        Value::Float(_) => "float64",
        Value::String(_) => "string",
        Value::List(_) => "[]interface {}",
        Value::Map(_) => "map[string]interface {}",
    }
}

/// The name of a JSON type in Go's decoding errors.
pub const fn json_type(value: &Value) -> &'static str {
    match value {
        Value::Bool(_) => "bool",
        Value::Int(_) => "number",
        other => other.type_name(),
    }
}

/// Go's `json.Marshal`, which also escapes what is special in HTML.
pub fn marshal(value: &Value) -> String {
    let escape = |json: String, c: char| json.replace(c, &format!("\\u{:04x}", u32::from(c)));
    ['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(value.to_string(), escape)
}

/// Joins messages as Kubernetes' aggregate error does: repeats dropped, and brackets around more than one.
pub fn aggregate<T: ToString>(messages: impl IntoIterator<Item = T>) -> String {
    let mut seen = std::collections::HashSet::new();
    let distinct: Vec<_> = messages.into_iter().map(|m| m.to_string()).filter(|m| seen.insert(m.clone())).collect();
    if distinct.len() > 1 { format!("[{}]", distinct.join(", ")) } else { distinct.concat() }
}

/// The message of Go's `strconv`.
pub fn number_error(function: &str, text: &str, error: &std::num::ParseIntError) -> String {
    use std::num::IntErrorKind::{NegOverflow, PosOverflow};
    let why = if matches!(error.kind(), PosOverflow | NegOverflow) { "value out of range" } else { "invalid syntax" };
    format!("strconv.{function}: parsing {}: {why}", quote(text))
}
