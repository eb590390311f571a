//! Hides what changes from run to run, and orders what Kubernetes leaves unordered.

use crdplane_object::Value;

const OPAQUE: [&str; 5] = ["resourceVersion", "continue", "token", "storageVersionHash", "io/credential-id"];
const SERVER_TIMES: [&str; 5] =
    ["creationTimestamp", "deletionTimestamp", "time", "lastTransitionTime", "expirationTimestamp"];
const UNORDERED: [&str; 3] = ["causes", "managedFields", "warnings"];
const UID: &str = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

/// Texts that stand for variables, the newest first.
#[derive(Default)]
pub struct Mask(Vec<(String, String)>);

impl Mask {
    /// A text that already has a name keeps it.
    pub fn alias(&mut self, text: &str, variable: &str) {
        let known = self.0.iter().position(|alias| alias.0 == text).map(|index| self.0.remove(index));
        self.0.insert(0, known.unwrap_or_else(|| (text.to_owned(), format!("${{{variable}}}"))));
    }

    /// `key` is the one under which the value stands.
    pub fn apply(&self, value: &Value, key: &str) -> Value {
        let key = key.rsplit('.').next().unwrap_or(key);
        match value {
            Value::Map(map) => Value::Map(map.iter().map(|(key, it)| (self.text(key), self.apply(it, key))).collect()),
            _ if OPAQUE.contains(&key) && !is_empty(value) => format!("<{key}>").into(),
            Value::List(items) => {
                let mut items: Vec<_> = items.iter().map(|item| self.apply(item, "")).collect();
                if UNORDERED.contains(&key) {
                    items.sort_by_cached_key(|item| ascii(&spaced(item)));
                }
                items.into()
            }
            Value::String(text) if SERVER_TIMES.contains(&key) && is_time(text) => "<time>".into(),
            Value::String(text) => self.text(text).into(),
            other => other.clone(),
        }
    }

    fn text(&self, text: &str) -> String {
        let mut text = self.0.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
        while let Some(at) = text.as_bytes().windows(UID.len()).position(|window| fits(window, UID)) {
            text.replace_range(at..at + UID.len(), "<uid>");
        }
        match text.split_once(" revision=") {
            Some((before, after)) => {
                format!("{before} revision=<n>{}", after.trim_start_matches(|c: char| c.is_ascii_digit()))
            }
            None => text,
        }
    }
}

fn is_empty(value: &Value) -> bool {
    matches!(value, Value::Null | Value::Bool(false) | Value::Int(0)) || *value == "" || value.as_list() == Some(&[])
}

/// In `form`, `x` is a hexadecimal digit and `0` a decimal one.
fn fits(text: &[u8], form: &str) -> bool {
    text.iter().zip(form.bytes()).all(|(byte, wanted)| match wanted {
        b'x' => matches!(byte, b'0'..=b'9' | b'a'..=b'f'),
        b'0' => byte.is_ascii_digit(),
        _ => *byte == wanted,
    })
}

fn is_time(text: &str) -> bool {
    let Some((seconds, fraction)) = text.strip_suffix('Z').and_then(|text| text.split_at_checked(19)) else {
        return false;
    };
    let is_digits = |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    fits(seconds.as_bytes(), "0000-00-00T00:00:00")
        && (fraction.is_empty() || fraction.strip_prefix('.').is_some_and(is_digits))
}

/// JSON as the recordings have it: one line, with a space after each comma and colon.
pub fn spaced(value: &Value) -> String {
    match value {
        Value::List(items) => format!("[{}]", items.iter().map(spaced).collect::<Vec<_>>().join(", ")),
        Value::Map(map) => {
            let entries: Vec<_> =
                map.iter().map(|(key, item)| format!("{}: {}", Value::from(key), spaced(item))).collect();
            format!("{{{}}}", entries.join(", "))
        }
        Value::Float(float) => format!("{float:?}"),
        other => other.to_string(),
    }
}

/// The recordings order their lists by this form.
fn ascii(json: &str) -> String {
    let escaped = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..0x7F) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(escaped).collect()
}

#[cfg(test)]
mod tests {
    use crdplane_object::value;

    use super::*;

    #[test]
    fn only_what_the_server_chooses_is_hidden() {
        let mut mask = Mask::default();
        mask.alias("s123", "id");
        let time = "2020-01-01T00:00:00Z";
        let uid = format!("of {}", crdplane_object::new_uid());
        let reply =
            value!({"s123": uid, "time": time, "at": time, "continue": "", "a.token": "t", "warnings": ["b", "a"]});
        let masked = value!({"${id}": "of <uid>", "time": "<time>", "at": time, "continue": "", "a.token": "<token>", "warnings": ["a", "b"]});
        assert_eq!(mask.apply(&reply, ""), masked);
    }
}
