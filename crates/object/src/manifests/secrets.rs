//! Keeps the content of Secrets out of messages, which end up in the logs of CI.

use crate::Value;

/// Whether a document is a Secret, or a faulty attempt at one.
pub fn may_be_secret(document: &Value) -> bool {
    match document.kind() {
        _ if document.as_map().is_none() => true,
        "" => document.get("data").or(document.get("stringData")).is_some(),
        kind => names_secret(kind) || document.get("stringData").is_some(),
    }
}

fn names_secret(kind: &str) -> bool {
    kind.get(.."secret".len()).is_some_and(|start| start.eq_ignore_ascii_case("secret"))
        && ["", "s", "List"].contains(&&kind["secret".len()..])
}

/// The same for a text that does not parse. Only one that names other kinds is known to be no Secret.
pub fn may_hold_secret(text: &str) -> bool {
    let values =
        text.split("kind").skip(1).filter_map(|rest| rest.trim_start_matches(['"', '\'', ' ']).strip_prefix(':'));
    let kinds: Vec<_> =
        values.filter_map(|rest| rest.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty())).collect();
    kinds.is_empty() || kinds.into_iter().any(names_secret) || text.contains("stringData")
}

/// A parser's complaint without the text that it quotes. An unquoted password may look like an alias or a number.
pub(super) fn without_quotation(problem: String) -> String {
    const PLAIN: [(&str, &str); 4] = [
        ("unknown anchor ", "unknown anchor referenced: quote a value that starts with `*`"),
        ("anchor '", "an anchor's value contains itself"),
        ("cannot decode !!", "cannot decode the value as its tag says"),
        ("json: cannot unmarshal number ", "the number is too large"),
    ];
    PLAIN.iter().find(|(start, _)| problem.starts_with(start)).map_or(problem, |(_, plain)| (*plain).to_owned())
}

/// The server's refusal to apply a Secret, without the values of the wrong type that it shows.
pub fn without_values(refusal: &str) -> String {
    Vec::from_iter(refusal.lines().map(|line| line.split_once(", got ").map_or(line, |(start, _)| start))).join("\n")
}
