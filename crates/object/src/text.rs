//! Putting other people's text in front of a reader.

use std::fmt::{self, Display, Write};

use crate::{Value, go};

/// Shows control characters as escapes, so that nothing from a cluster or a file can steer the terminal.
pub struct Plain<T>(pub T);

impl<T: Display> Display for Plain<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|character| match go::is_printable(character) {
            true => f.write_char(character),
            false => write!(f, "{}", character.escape_default()),
        })
    }
}

pub fn counted(count: impl Display, noun: &str) -> String {
    let count = count.to_string();
    format!("{count} {noun}{}", if count == "1" { "" } else { "s" })
}

/// `a, b, c and 4 more`.
pub fn some_of<T: Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(3).map(|item| item.to_string()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}

const EXCERPT_CHARACTERS: usize = 80;

/// A value as JSON, cut to fit a line.
pub fn excerpt(value: &Value) -> String {
    cut(&value.to_string(), 0)
}

/// Excerpts of two values that show where they begin to differ.
pub fn contrast(old: &Value, new: &Value) -> [String; 2] {
    let texts = [old, new].map(Value::to_string);
    let shared = texts[0].chars().zip(texts[1].chars()).take_while(|(old, new)| old == new).count();
    let start = if shared > EXCERPT_CHARACTERS * 3 / 4 { shared - EXCERPT_CHARACTERS / 4 } else { 0 };
    texts.map(|text| cut(&text, start))
}

fn cut(text: &str, start: usize) -> String {
    let mut characters = text.chars().skip(start);
    let shown: String = characters.by_ref().take(EXCERPT_CHARACTERS).collect();
    format!("{}{shown}{}", if start > 0 { "…" } else { "" }, characters.next().map_or("", |_| "…"))
}

/// `text` as one word of a shell command.
pub fn shell_word(text: &str) -> String {
    let is_plain =
        !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_./:=".contains(&byte));
    if is_plain { text.to_owned() } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text() {
        assert_eq!(Plain("a\u{1b}[2J\né").to_string(), r"a\u{1b}[2J\né");
        assert_eq!(shell_word("a; rm 'b'"), r"'a; rm '\''b'\'''");
    }

    #[test]
    fn long_values_are_shown_where_they_differ() {
        let [old, new] = ["a", "b"].map(|end| Value::from("é".repeat(100) + end));
        assert_eq!(contrast(&old, &new), ["a", "b"].map(|end| format!("…{}{end}\"", "é".repeat(20))));
    }
}
