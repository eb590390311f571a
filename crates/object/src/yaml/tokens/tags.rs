//! Tags, and the directives that may stand before a document.

use super::Kind;
use crate::yaml::Error;
use crate::yaml::cursor::Cursor;

pub fn tag<'a>(cursor: &mut Cursor<'a>) -> Result<Kind<'a>, Error> {
    let (handle, suffix);
    if cursor.byte(1) == b'<' {
        cursor.skip(2);
        (handle, suffix) = ("", required_uri(cursor)?);
        let is_closed = cursor.eat(b'>');
        cursor.require(is_closed, "did not find the expected '>'")?;
    } else if let Some(named) = named_handle(cursor) {
        (handle, suffix) = (named, required_uri(cursor)?);
    } else {
        cursor.skip(1);
        suffix = uri(cursor)?;
        handle = if suffix.is_empty() { "" } else { "!" };
    }
    cursor.require(cursor.is_gap(0), "did not find expected whitespace or line break")?;
    Ok(Kind::Tag(Box::new((handle, suffix))))
}

/// `!!` or `!name!`, if that is here.
fn named_handle<'a>(cursor: &mut Cursor<'a>) -> Option<&'a str> {
    let (mut ahead, start) = (*cursor, cursor.mark.offset);
    ahead.eat(b'!').then(|| ahead.take_name())?;
    ahead.eat(b'!').then(|| *cursor = ahead)?;
    Some(cursor.since(start))
}

fn required_uri(cursor: &mut Cursor<'_>) -> Result<String, Error> {
    uri(cursor).and_then(|uri| cursor.require(!uri.is_empty(), "did not find expected tag URI").map(|()| uri))
}

fn uri(cursor: &mut Cursor<'_>) -> Result<String, Error> {
    let is_plain =
        |at: &Cursor<'_>| at.byte(0).is_ascii_alphanumeric() || b"_-;/?:@&=+$,.!~*'()[]".contains(&at.byte(0));
    let mut bytes = Vec::from(cursor.take_while(is_plain));
    while cursor.byte(0) == b'%' {
        let digits = char::from(cursor.byte(1)).to_digit(16).zip(char::from(cursor.byte(2)).to_digit(16));
        let (high, low) = digits.ok_or_else(|| cursor.error("did not find URI escaped octet"))?;
        cursor.skip(3);
        bytes.push((high << 4 | low) as u8);
        bytes.extend(cursor.take_while(is_plain).bytes());
    }
    String::from_utf8(bytes).map_err(|_| cursor.error("found an incorrect leading UTF-8 octet"))
}

pub fn directive<'a>(cursor: &mut Cursor<'a>) -> Result<Kind<'a>, Error> {
    cursor.skip(1);
    let name = cursor.take_name();
    cursor.require(!name.is_empty(), "could not find expected directive name")?;
    cursor.require(cursor.is_gap(0), "found unexpected non-alphabetical character")?;
    cursor.take_blanks();
    let kind = match name {
        "YAML" => {
            let major = version_number(cursor)?;
            let has_dot = cursor.eat(b'.');
            cursor.require(has_dot, "did not find expected digit or '.' character")?;
            Kind::Version { is_known: (major, version_number(cursor)?) == (1, 1) }
        }
        "TAG" => {
            let is_bare = |cursor: &mut Cursor<'_>| cursor.eat(b'!') && cursor.take_name().is_empty();
            let handle = named_handle(cursor).or_else(|| is_bare(cursor).then_some("!"));
            let handle = handle.ok_or_else(|| cursor.error("did not find expected '!'"))?;
            cursor.require(cursor.is_at_blank(), "did not find expected whitespace")?;
            cursor.take_blanks();
            let prefix = required_uri(cursor)?;
            cursor.require(cursor.is_gap(0), "did not find expected whitespace or line break")?;
            Kind::TagPrefix(Box::new((handle, prefix)))
        }
        _ => return Err(cursor.error("found unknown directive name")),
    };
    cursor.finish_line().map(|()| kind)
}

fn version_number(cursor: &mut Cursor<'_>) -> Result<u8, Error> {
    let digits = cursor.take_while(|at| at.byte(0).is_ascii_digit());
    cursor.require(digits.len() <= 2, "found extremely long version number")?;
    digits.parse().map_err(|_| cursor.error("did not find expected version number"))
}
