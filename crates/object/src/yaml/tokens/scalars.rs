//! The text of plain, quoted and block scalars. `margin` is the least column of a line that belongs to one.

use std::borrow::Cow;

use crate::yaml::Error;
use crate::yaml::cursor::Cursor;

/// The white space between two words.
#[derive(Default)]
struct Gap<'a> {
    blanks: &'a str,
    first_break: Option<&'a str>,
    more_breaks: String,
}

impl<'a> Gap<'a> {
    fn read(&mut self, cursor: &mut Cursor<'a>, margin: usize) -> Result<(), Error> {
        self.blanks = cursor.take_blanks();
        while let Some(line_break) = cursor.take_break() {
            match self.first_break {
                None => self.first_break = Some(line_break),
                Some(_) => self.more_breaks.push_str(line_break),
            }
            cursor.take_while(|at| at.byte(0) == b' ');
            let is_indented = cursor.byte(0) != b'\t' || cursor.mark.column >= margin;
            cursor.require(is_indented, "found a tab character that violates indentation")?;
            cursor.take_blanks();
        }
        Ok(())
    }

    /// One line break reads as a space, and of several the first is dropped.
    fn fold_into(&self, text: &mut String) {
        text.push_str(match self.first_break {
            None => self.blanks,
            Some("\n") if self.more_breaks.is_empty() => " ",
            Some("\n") => "",
            Some(other) => other,
        });
        text.push_str(&self.more_breaks);
    }
}

pub struct Plain<'a> {
    pub text: Cow<'a, str>,
    pub end: usize,
    /// The cursor has gone on to a later line.
    pub ends_line: bool,
}

pub fn plain<'a>(cursor: &mut Cursor<'a>, margin: usize, is_in_flow: bool) -> Result<Plain<'a>, Error> {
    let start = cursor.mark.offset;
    let (mut text, mut end, mut gap) = (Cow::Borrowed(""), start, Gap::default());
    while !cursor.is_at_document_marker() && cursor.byte(0) != b'#' {
        let word = cursor.take_while(|at| match at.byte(0) {
            b':' => !at.is_gap(1),
            b',' | b'?' | b'[' | b']' | b'{' | b'}' => !is_in_flow,
            _ => !at.is_gap(0),
        });
        if word.is_empty() {
            break;
        }
        if gap.first_break.is_none() && matches!(text, Cow::Borrowed(_)) {
            text = cursor.since(start).into();
        } else {
            gap.fold_into(text.to_mut());
            text.to_mut().push_str(word);
        }
        (end, gap) = (cursor.mark.offset, Gap::default());
        gap.read(cursor, margin)?;
        if !is_in_flow && cursor.mark.column < margin {
            break;
        }
    }
    Ok(Plain { text, end, ends_line: gap.first_break.is_some() })
}

pub fn quoted<'a>(cursor: &mut Cursor<'a>) -> Result<String, Error> {
    let (quote, opening) = (cursor.byte(0), cursor.mark.offset);
    let is_escape = |at: &Cursor<'_>| quote == b'"' && at.byte(0) == b'\\';
    let mut text = String::new();
    cursor.skip(1);
    loop {
        cursor.require(!cursor.is_at_document_marker(), "found unexpected document indicator")?;
        text.push_str(cursor.take_while(|at| !at.is_gap(0) && at.byte(0) != quote && !is_escape(at)));
        let mut gap = Gap::default();
        if cursor.byte(0) == 0 {
            return Err(cursor.error("found unexpected end of stream").caused_at(opening));
        } else if cursor.eat(quote) {
            if quote == b'"' || !cursor.eat(quote) {
                return Ok(text);
            }
            text.push('\'');
            continue;
        } else if is_escape(cursor) {
            cursor.skip(1);
            if cursor.take_break().is_none() {
                text.push(escaped(cursor)?);
                continue;
            }
            gap.first_break = Some("");
        }
        gap.read(cursor, 0)?;
        gap.fold_into(&mut text);
    }
}

/// What follows a backslash. Unlike JSON, Kubernetes' YAML has no `\/` and no surrogate pairs, and it has `\'`.
fn escaped(cursor: &mut Cursor<'_>) -> Result<char, Error> {
    const LETTERS: &[u8] = b"0abt\tnvfre \"'\\N_LP";
    const MEANINGS: &str = "\0\x07\x08\t\t\n\x0B\x0C\r\x1B \"'\\\u{85}\u{A0}\u{2028}\u{2029}";
    let digits = match cursor.byte(0) {
        b'x' => 2,
        b'u' => 4,
        b'U' => 8,
        letter => {
            let meant = LETTERS.iter().zip(MEANINGS.chars()).find(|(known, _)| **known == letter);
            let (_, meant) = meant.ok_or_else(|| cursor.error("found unknown escape character"))?;
            cursor.skip(1);
            return Ok(meant);
        }
    };
    let code = (1..=digits).try_fold(0, |code, at| Some(code << 4 | char::from(cursor.byte(at)).to_digit(16)?));
    let code = code.ok_or_else(|| cursor.error("did not find expected hexdecimal number"))?;
    let meant = char::from_u32(code).ok_or_else(|| cursor.error("found invalid Unicode character escape code"))?;
    cursor.skip(1 + digits);
    Ok(meant)
}

/// After `|` or `>`. Returns the text, and the byte behind its last line.
pub fn block(cursor: &mut Cursor<'_>, margin: usize) -> Result<(String, usize), Error> {
    let is_folded = cursor.byte(0) == b'>';
    cursor.skip(1);
    let (mut chomping, mut indent) = (None, None);
    loop {
        match cursor.byte(0) {
            sign @ (b'+' | b'-') if chomping.is_none() => chomping = Some(sign),
            b'0' if indent.is_none() => return Err(cursor.error("found an indentation indicator equal to 0")),
            digit @ b'1'..=b'9' if indent.is_none() => indent = Some(margin.max(1) - 1 + usize::from(digit - b'0')),
            _ => break,
        }
        cursor.skip(1);
    }
    let mut end = cursor.mark.offset;
    cursor.finish_line()?;
    let (mut text, mut empty_lines) = (String::new(), String::new());
    let widest = skip_empty_lines(cursor, indent.unwrap_or(usize::MAX), &mut empty_lines)?;
    let indent = indent.unwrap_or(widest.max(margin).max(1));
    let (mut last_break, mut was_indented) = ("", false);
    while cursor.mark.column == indent && cursor.byte(0) != 0 {
        let folds = is_folded && last_break == "\n" && !was_indented && !cursor.is_at_blank();
        was_indented = cursor.is_at_blank();
        let joint = match folds {
            true if empty_lines.is_empty() => " ",
            true => "",
            false => last_break,
        };
        text.extend([joint, &empty_lines, cursor.take_line()]);
        end = cursor.mark.offset;
        last_break = cursor.take_break().unwrap_or_default();
        empty_lines.clear();
        skip_empty_lines(cursor, indent, &mut empty_lines)?;
    }
    match chomping {
        None => text.push_str(last_break),
        Some(b'+') => text.extend([last_break, &empty_lines]),
        Some(_) => {}
    }
    Ok((text, end))
}

/// Stops within the next line that has text, at `indent` at the latest. Returns the widest indentation that it saw.
fn skip_empty_lines(cursor: &mut Cursor<'_>, indent: usize, breaks: &mut String) -> Result<usize, Error> {
    let mut widest = 0;
    loop {
        cursor.take_while(|at| at.byte(0) == b' ' && at.mark.column < indent);
        widest = widest.max(cursor.mark.column);
        let is_indented = cursor.byte(0) != b'\t' || cursor.mark.column >= indent;
        cursor.require(is_indented, "found a tab character where an indentation space is expected")?;
        let Some(line_break) = cursor.take_break() else { return Ok(widest) };
        breaks.push_str(line_break);
    }
}
