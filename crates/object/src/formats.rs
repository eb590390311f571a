//! The string formats that both schemas and CEL expressions check, each as lax or as strict as in Kubernetes.

mod time;

pub use time::{is_date, is_date_time, parse_duration, parse_go_duration, read_go_duration};

pub fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Padded, in the standard alphabet, and not empty.
pub fn is_base64(text: &str) -> bool {
    let data = text.strip_suffix("==").or_else(|| text.strip_suffix('=')).unwrap_or(text);
    !text.is_empty()
        && text.len().is_multiple_of(4)
        && data.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/'))
}

/// Each hyphen is optional.
pub fn is_uuid(text: &str) -> bool {
    let rest = [8, 4, 4, 4].into_iter().try_fold(text, |rest, width| {
        let (_, rest) = rest.split_at_checked(width).filter(|(group, _)| is_hex(group))?;
        Some(rest.strip_prefix('-').unwrap_or(rest))
    });
    rest.is_some_and(|last| last.len() == 12 && is_hex(last))
}

/// Whether `text` is `shape`, in which `9` stands for any digit.
pub fn has_shape(text: &[u8], shape: &[u8]) -> bool {
    let fits = |(byte, wanted): (&u8, &u8)| if *wanted == b'9' { byte.is_ascii_digit() } else { byte == wanted };
    text.len() == shape.len() && text.iter().zip(shape).all(fits)
}

/// Splits off the leading digits.
fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && split_digits(text).1.is_empty()
}
