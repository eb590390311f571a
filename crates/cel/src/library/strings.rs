//! Functions of strings. Indexes count characters, not bytes.

use super::{Body, Library, Offered, Run, format, integer, items};
use crate::cost::Cost;
use crate::error::fail;
use crate::eval::MAX_VALUE_BYTES;
use crate::{EvalError, Outcome, Val};
use crdplane_object::Release;
use crdplane_object::release::Change;

pub(super) fn declare(library: &mut Library) {
    let tests: [(_, _, Run); 3] = [
        ("contains", Cost::Contains, |args| test(args, |text, part| text.contains(part))),
        ("startsWith", Cost::Affix, |args| test(args, |text, part| text.starts_with(part))),
        ("endsWith", Cost::Affix, |args| test(args, |text, part| text.ends_with(part))),
    ];
    for (name, cost, run) in tests {
        let mut add = |offered, cost| {
            library.add(name, true, "string, string -> bool", Body::Open(run)).offered(offered).costs(cost)
        };
        add(Offered::Until(Change::CelRevised), cost);
        add(Offered::Since(Change::CelRevised), if matches!(cost, Cost::Affix) { Cost::AffixAlone } else { cost });
    }
    for signature in ["string, string -> int", "string, string, int -> int"] {
        let (first, last) = (
            Body::ByRelease(|args, it| position(args, false, it)),
            Body::ByRelease(|args, it| position(args, true, it)),
        );
        library.add("indexOf", true, signature, first).costs(Cost::Traverse);
        library.add("lastIndexOf", true, signature, last).costs(Cost::Traverse);
    }
    let escape: Run = |args| Ok(args[0].text().replace('~', "~0").replace('/', "~1").into());
    library
        .function("jsonpatch.escapeKey", "string -> string", escape)
        .offered(Offered::WithPatchTypes)
        .costs(Cost::Replace);
    let methods: [(_, &[_], _, Run); 9] = [
        ("charAt", &["string, int -> string"], Cost::Unit, char_at),
        ("lowerAscii", &["string -> string"], Cost::Shorten, |args| Ok(args[0].text().to_ascii_lowercase().into())),
        ("upperAscii", &["string -> string"], Cost::Shorten, |args| Ok(args[0].text().to_ascii_uppercase().into())),
        ("trim", &["string -> string"], Cost::Shorten, |args| Ok(args[0].part(args[0].text().trim()))),
        ("substring", &["string, int -> string", "string, int, int -> string"], Cost::Shorten, substring),
        (
            "replace",
            &["string, string, string -> string", "string, string, string, int -> string"],
            Cost::Replace,
            replace,
        ),
        ("split", &["string, string -> list(string)", "string, string, int -> list(string)"], Cost::Split, split),
        ("join", &["list(string) -> string", "list(string), string -> string"], Cost::Join, join),
        ("format", &["string, list(dyn) -> string"], Cost::Format, |args| {
            format::format(args[0].text(), items(&args[1])?)
        }),
    ];
    for (name, signatures, cost, run) in methods {
        for signature in signatures {
            library.method(name, signature, run).costs(cost);
        }
    }
    library.function("strings.quote", "string -> string", |args| Ok(quote(args[0].text()).into())).costs(Cost::Quote);
}

fn test<'a>(args: &[Val<'a>], holds: fn(&str, &str) -> bool) -> Outcome<'a> {
    let (text, part) = args[0].as_str().zip(args[1].as_str()).ok_or_else(EvalError::no_overload)?;
    Ok(holds(text, part).into())
}

/// The offset of the character at `index`, or of the end if it is one past the last.
fn offset(text: &str, index: i64) -> Result<usize, EvalError> {
    let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
    usize::try_from(index)
        .ok()
        .and_then(|index| offsets.nth(index))
        .map_or_else(|| fail!("index out of range: {index}"), Ok)
}

/// How many to take, if a negative number or none means all.
pub(super) fn limit(args: &[Val<'_>], index: usize) -> usize {
    integer(args, index).and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX)
}

fn char_at<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let text = args[0].text();
    let start = offset(text, integer(args, 1).unwrap_or(0))?;
    Ok(args[0].part(&text[start..text.ceil_char_boundary(start + 1)]))
}

fn position<'a>(args: &[Val<'a>], last: bool, release: Release) -> Outcome<'a> {
    let (text, part, from) = (args[0].text(), args[1].text(), integer(args, 2));
    let index = |offset: usize| text[..offset].chars().count() as i64;
    if let Some(from) = from.filter(|_| part.is_empty() && release.has(Change::CelRevised)) {
        return offset(text, from.min(index(text.len()))).map(|start| index(start).into());
    }
    if part.is_empty() {
        return Ok(from.unwrap_or_else(|| if last { index(text.len()) } else { 0 }).into());
    }
    let start = match from {
        Some(from) if from >= index(text.len()) => return Ok(Val::Int(-1)),
        Some(from) => offset(text, from)?,
        None if last => text.len(),
        None => 0,
    };
    let found = if last {
        text[..text.floor_char_boundary(start + part.len())].rfind(part)
    } else {
        text[start..].find(part).map(|found| start + found)
    };
    Ok(found.map_or(-1, index).into())
}

fn substring<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let text = args[0].text();
    let range = match (integer(args, 1).unwrap_or(0), integer(args, 2)) {
        (start, Some(end)) if start > end => return fail!("invalid substring range. start: {start}, end: {end}"),
        (start, Some(end)) => offset(text, start)?..offset(text, end)?,
        (start, None) => offset(text, start)?..text.len(),
    };
    Ok(args[0].part(&text[range]))
}

fn replace<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let (text, old, new) = (args[0].text(), args[1].text(), args[2].text());
    let count = text.matches(old).take(limit(args, 3)).count();
    if count.saturating_mul(new.len()) > MAX_VALUE_BYTES {
        return Err(EvalError::CostLimit);
    }
    Ok(if count == 0 { args[0].clone() } else { text.replacen(old, new, count).into() })
}

fn split<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let (text, separator, limit) = (args[0].text(), args[1].text(), limit(args, 2));
    if !separator.is_empty() {
        return strings(&args[0], text.splitn(limit, separator));
    }
    let characters = text.char_indices().take(limit).enumerate();
    strings(
        &args[0],
        characters.map(
            |(index, (start, c))| if index + 1 == limit { &text[start..] } else { &text[start..start + c.len_utf8()] },
        ),
    )
}

/// A list of parts of `whole`.
pub(super) fn strings<'a, 'p>(whole: &Val<'a>, mut parts: impl Iterator<Item = &'p str>) -> Outcome<'a> {
    let list = Val::list(parts.by_ref().take(MAX_VALUE_BYTES / size_of::<Val<'_>>()).map(|part| whole.part(part)));
    if parts.next().is_some() { Err(EvalError::CostLimit) } else { Ok(list) }
}

fn join<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let mut joined = String::new();
    for (index, item) in items(&args[0])?.iter().enumerate() {
        if index > 0 {
            joined.push_str(args.get(1).map_or("", Val::text));
        }
        match item {
            _ if joined.len() > MAX_VALUE_BYTES => return Err(EvalError::CostLimit),
            Ok(Val::String(text)) => joined.push_str(&text),
            Ok(other) => return fail!("join: invalid input: {other}"),
            Err(error) => return fail!("join: invalid input: {error}"),
        }
    }
    Ok(joined.into())
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.chars() {
        match c {
            '\u{7}'..='\r' => quoted.extend(['\\', char::from(b"abtnvfr"[c as usize - 7])]),
            '"' | '\\' => quoted.extend(['\\', c]),
            _ => quoted.push(c),
        }
    }
    quoted + "\""
}
