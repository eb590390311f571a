use crdplane_object::Value;

use super::{JsonPath, Step, SyntaxError};

/// Brackets hold paths of their own, to this depth.
const MAX_NESTING: usize = 8;

type Parsed<'a, T> = Result<(T, &'a str), SyntaxError>;

pub(super) fn path(text: &str, nesting: usize) -> Result<JsonPath, SyntaxError> {
    if nesting > MAX_NESTING {
        return Err(SyntaxError("brackets nest too deeply"));
    }
    let mut steps = Vec::new();
    let mut rest = text;
    while let Some(first) = rest.chars().next() {
        let after = &rest[first.len_utf8()..];
        let step;
        (step, rest) = match first {
            // Kubernetes wraps the path in braces and reads only as far as the first that closes.
            '}' => break,
            ' ' | '@' | '$' => {
                rest = after;
                continue;
            }
            '.' => match after.strip_prefix('.') {
                None => field(after),
                Some(_) if steps.last() == Some(&Step::Descend) => return Err(SyntaxError("`..` stands twice")),
                Some(name) if name.starts_with(is_word) => {
                    steps.push(Step::Descend);
                    field(name)
                }
                Some(more) => (Step::Descend, more),
            },
            '[' => match after.strip_prefix("?(") {
                Some(condition) => filter(condition, nesting + 1)?,
                None => {
                    let (inside, more) = after.split_once(']').ok_or(SyntaxError("unterminated array"))?;
                    steps.extend(subscript(inside, nesting + 1)?.0);
                    rest = more;
                    continue;
                }
            },
            '"' | '\'' => quoted(after, first)?,
            '+' | '-' | '0'..='9' => number(rest)?,
            _ if is_word(first) => word(rest),
            _ => return Err(SyntaxError("unexpected character")),
        };
        steps.push(step);
    }
    Ok(JsonPath(steps))
}

fn is_word(character: char) -> bool {
    character == '_' || character.is_alphanumeric()
}

fn ends_name(character: char) -> bool {
    " \t\r\n.,[]$@{}".contains(character)
}

fn field(text: &str) -> (Step, &str) {
    let mut escaped = false;
    let end = text.find(|character| {
        let ends = !escaped && ends_name(character);
        escaped = !escaped && character == '\\';
        ends
    });
    let (name, rest) = text.split_at(end.unwrap_or(text.len()));
    (if name == "*" { Step::Wildcard } else { Step::Field(name.replace('\\', "").into()) }, rest)
}

fn word(text: &str) -> (Step, &str) {
    let (word, rest) = text.split_at(text.find(ends_name).unwrap_or(text.len()));
    (word.parse::<bool>().map_or(Step::Word, |truth| Step::Literal(truth.into())), rest)
}

fn number(text: &str) -> Parsed<'_, Step> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let rest = unsigned.trim_start_matches(|character: char| character == '.' || character.is_ascii_digit());
    let digits = &text[..text.len() - rest.len()];
    let value = digits.parse().map(Value::Int).or_else(|_| digits.parse().map(Value::Float));
    Ok((Step::Literal(value.map_err(|_| SyntaxError("malformed number"))?), rest))
}

fn quoted(text: &str, quote: char) -> Parsed<'_, Step> {
    let mut content = String::new();
    let mut characters = text.chars();
    loop {
        content.push(match characters.next() {
            None | Some('\n') => return Err(SyntaxError("a quote is not closed")),
            Some('\\') => escape(&mut characters, quote).ok_or(SyntaxError("unknown escape"))?,
            Some(character) if character == quote => return Ok((Step::Literal(content.into()), characters.as_str())),
            Some(character) => character,
        });
    }
}

fn escape(characters: &mut std::str::Chars<'_>, quote: char) -> Option<char> {
    let digits = match characters.next()? {
        'n' => return Some('\n'),
        'r' => return Some('\r'),
        't' => return Some('\t'),
        'x' => 2,
        'u' => 4,
        'U' => 8,
        other => return (other == quote || other == '\\').then_some(other),
    };
    let code = (0..digits).try_fold(0, |code: u32, _| Some(code << 4 | characters.next()?.to_digit(16)?))?;
    char::from_u32(code)
}

/// What stands between plain brackets.
fn subscript(inside: &str, nesting: usize) -> Result<JsonPath, SyntaxError> {
    const MALFORMED: SyntaxError = SyntaxError("malformed index");
    if inside.contains(',') {
        let members = inside.split(',').map(|member| subscript(member.trim_matches(' '), nesting));
        return Ok(JsonPath(vec![Step::Union(members.collect::<Result<_, _>>()?)]));
    }
    if let Some(key) = inside.strip_prefix('\'').and_then(|key| key.strip_suffix('\'')) {
        // A quoted key is read as a path again, so its dots still need escaping.
        return if key.contains('\'') { Err(MALFORMED) } else { path(&format!(".{key}"), nesting) };
    }
    let bound = |text: &str| match text {
        "" => Ok(None),
        _ if text.starts_with('+') => Err(MALFORMED),
        _ => text.parse().map(Some).map_err(|_| MALFORMED),
    };
    let bounds: Vec<_> = if inside == "*" { ":" } else { inside }.split(':').map(bound).collect::<Result<_, _>>()?;
    Ok(JsonPath(vec![match bounds[..] {
        [index] => Step::Index(index.unwrap_or(0)),
        [start, end] => Step::Slice { start, end, stride: None },
        [start, end, stride] => Step::Slice { start, end, stride },
        _ => return Err(MALFORMED),
    }]))
}

fn filter(text: &str, nesting: usize) -> Parsed<'_, Step> {
    let end = closing_parenthesis(text).ok_or(SyntaxError("a filter is not closed"))?;
    let (condition, rest) = text.split_at(end);
    let rest = rest.strip_prefix(")]").ok_or(SyntaxError("a bracket is not closed"))?;
    let is_operator = |character| "!<>=".contains(character);
    let (left, operation) = condition.split_at(condition.find(is_operator).unwrap_or(0));
    if left.is_empty() {
        return Ok((Step::Exists(path(condition, nesting)?), rest));
    }
    let right = operation.trim_start_matches(is_operator);
    if right.is_empty() {
        return Err(SyntaxError("a comparison has no right side"));
    }
    let operator = operation[..operation.len() - right.len()].into();
    Ok((Step::Compare { left: path(left, nesting)?, operator, right: path(right, nesting)? }, rest))
}

/// Only the first quoted string of a filter may hold a parenthesis.
fn closing_parenthesis(text: &str) -> Option<usize> {
    let first = text.find(['"', '\'', ')'])?;
    let bytes = text.as_bytes();
    if bytes[first] == b')' {
        return Some(first);
    }
    let closed = (first + 1..bytes.len()).find(|&at| bytes[at] == bytes[first] && bytes[at - 1] != b'\\')?;
    Some(closed + text[closed..].find(')')?)
}
