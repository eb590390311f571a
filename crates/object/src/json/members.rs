//! Finds the parts of compact JSON without building a tree.

use std::ops::Range;

use super::write::plain_prefix;

pub struct Member<'a> {
    /// As it is written, without its quotes.
    pub key: &'a [u8],
    pub value: &'a [u8],
    /// From the key's first quote to the value's end.
    pub span: Range<usize>,
}

/// The members of the object that `json` begins with, which [`super::write`] wrote. On any other text it just ends early.
pub fn members(json: &[u8]) -> impl Iterator<Item = Member<'_>> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let (key, value) = key_after(json, at)?;
        let (start, end) = (at + 1, value_end(json, value)?);
        at = end;
        Some(Member { key, value: &json[value..end], span: start..end })
    })
}

/// The items of the list that `json` begins with.
pub fn items(json: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = matches!(json.get(at)?, b'[' | b',').then_some(at + 1)?;
        at = value_end(json, start)?;
        Some(&json[start..at]).filter(|item| !item.is_empty())
    })
}

/// Where the value of the member `key` begins. Unlike [`members`], it does not read that value.
pub fn value_start(json: &[u8], key: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        let (found, value) = key_after(json, at)?;
        if found == key.as_bytes() {
            return Some(value);
        }
        at = value_end(json, value)?;
    }
}

/// The key behind the brace or comma at `at`, and where its value begins.
fn key_after(json: &[u8], at: usize) -> Option<(&[u8], usize)> {
    let [b'{' | b',', b'"', ..] = json.get(at..)? else { return None };
    let colon = string_end(json, at + 1)?;
    Some((&json[at + 2..colon - 1], colon + 1))
}

/// Just past the string whose quote is at `start`.
fn string_end(json: &[u8], start: usize) -> Option<usize> {
    let mut at = start + 1;
    loop {
        at += plain_prefix(json.get(at..)?);
        if *json.get(at)? == b'"' {
            return Some(at + 1);
        }
        at += 2;
    }
}

fn value_end(json: &[u8], mut at: usize) -> Option<usize> {
    let mut depth = 0_usize;
    loop {
        match json.get(at)? {
            b'"' => at = string_end(json, at)? - 1,
            b',' | b'}' | b']' if depth == 0 => return Some(at),
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth -= 1,
            _ => {}
        }
        at += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nested_and_quoted_look_alikes_are_passed_over() {
        let json = br#"{"a":{"kind":["}",1]},"b":"\",\"kind\":","kind":"Foo","z":null}"#;
        let found: Vec<_> = members(json).map(|member| (member.key, member.value)).collect();
        let expected: [(&[u8], &[u8]); 4] =
            [(b"a", br#"{"kind":["}",1]}"#), (b"b", br#""\",\"kind\":""#), (b"kind", br#""Foo""#), (b"z", b"null")];
        assert_eq!(found, expected);
        assert_eq!(value_start(json, "kind"), json.len().checked_sub(br#""Foo","z":null}"#.len()));
    }

    #[test]
    fn nothing_is_read_past_the_end_of_the_first_value() {
        assert_eq!(members(br#"{},"a":1}"#).count(), 0);
        assert_eq!(members(br#"{"a":1},"b":2}"#).count(), 1);
        assert_eq!(value_start(br#"{"a":1},"b":2}"#, "b"), None);
        assert_eq!(items(b"[],1]").count(), 0);
        assert_eq!(items(br#"[[1,2],"]"],3]"#).collect::<Vec<_>>(), [&b"[1,2]"[..], br#""]""#]);
    }
}
