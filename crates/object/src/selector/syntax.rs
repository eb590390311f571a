//! The text form of a label selector.

use std::collections::BTreeSet;

use super::labels::misshapen;
use super::{Error, Operator, Requirement};
use crate::release::Change;
use crate::{Path, Release, Str, names};

const SYMBOLS: [char; 7] = ['=', '!', '(', ')', ',', '>', '<'];
const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];
const BINARY_OPERATORS: [Operator; 7] = [
    Operator::In,
    Operator::NotIn,
    Operator::Equals,
    Operator::DoubleEquals,
    Operator::NotEquals,
    Operator::GreaterThan,
    Operator::LessThan,
];

/// The text that is left. A token is a symbol or a word, and the empty token is the end.
#[derive(Clone, Copy)]
struct Tokens<'a>(&'a str);

impl<'a> Tokens<'a> {
    fn take(&mut self) -> &'a str {
        let text = self.0.trim_start_matches(SPACES);
        let length = match text.as_bytes() {
            [b'=' | b'!', b'=', ..] => 2,
            _ if text.starts_with(SYMBOLS) => 1,
            _ => text.find(|c| SYMBOLS.contains(&c) || SPACES.contains(&c)).unwrap_or(text.len()),
        };
        let (token, rest) = text.split_at(length);
        self.0 = rest;
        token
    }

    fn peek(mut self) -> &'a str {
        self.take()
    }

    fn skip(&mut self, token: &str) -> bool {
        self.peek() == token && self.take() == token
    }

    fn word(&mut self) -> Result<&'a str, Error> {
        let token = self.take();
        if is_word(token) { Ok(token) } else { Err(expected("identifier", token)) }
    }
}

fn is_word(token: &str) -> bool {
    !token.is_empty() && !token.starts_with(SYMBOLS)
}

fn expected(what: &str, found: &str) -> Error {
    Error(format!("found '{found}', expected: {what}"))
}

pub(super) fn requirements(text: &str, release: Release) -> Result<Vec<Requirement>, Error> {
    let mut tokens = Tokens(text);
    let mut all = Vec::new();
    if tokens.peek().is_empty() {
        return Ok(all);
    }
    loop {
        let first = tokens.peek();
        if !is_word(first) && first != "!" {
            let what = if all.is_empty() { "!, identifier, or 'end of string'" } else { "identifier after ','" };
            return Err(expected(what, first));
        }
        all.push(
            requirement(&mut tokens, release).map_err(|why| Error(format!("unable to parse requirement: {why}")))?,
        );
        match tokens.take() {
            "" => return Ok(all),
            "," => {}
            other => return Err(expected("',' or 'end of string'", other)),
        }
    }
}

fn requirement(tokens: &mut Tokens<'_>, release: Release) -> Result<Requirement, Error> {
    let negated = tokens.skip("!");
    let key = tokens.word()?;
    if let Some(error) = misshapen(&Path::Root, key, &names::qualified_name(key, release)) {
        return Err(Error(error.to_string()));
    }
    if negated || matches!(tokens.peek(), "" | ",") {
        return Requirement::new(
            key,
            if negated { Operator::DoesNotExist } else { Operator::Exists },
            Vec::new(),
            release,
        );
    }
    let symbol = tokens.take();
    let operator = BINARY_OPERATORS.into_iter().find(|operator| operator.symbol() == symbol);
    let operator = operator.ok_or_else(|| expected("in, notin, =, ==, !=, gt, lt", symbol))?;
    let values = match operator {
        Operator::In | Operator::NotIn => set(tokens, release)?.into_iter().map(Str::from).collect(),
        _ if matches!(tokens.peek(), "" | ",") => vec![Str::default()],
        _ => vec![tokens.word()?.into()],
    };
    Requirement::new(key, operator, values, release)
}

/// `(a,b)`. A gap beside a comma stands for the empty value.
fn set<'a>(tokens: &mut Tokens<'a>, release: Release) -> Result<BTreeSet<&'a str>, Error> {
    if !tokens.skip("(") {
        return Err(Error(format!("found '{}' expected: '('", tokens.peek())));
    }
    let mut values = BTreeSet::new();
    match tokens.peek() {
        ")" | "," => drop(values.insert("")),
        first if !is_word(first) => return Err(expected("',', ')' or identifier", first)),
        _ => {}
    }
    while !tokens.skip(")") {
        match (tokens.take(), tokens.peek()) {
            (",", ")") => drop(values.insert("")),
            (",", ",") if release.has(Change::RepeatedCommasInSelectors) => drop(values.insert("")),
            (",", ",") => {
                values.insert("");
                tokens.take();
                // Kubernetes takes two commas together, and then wants more.
                if tokens.peek() == ")" {
                    return Err(expected("',', or identifier", ")"));
                }
            }
            (",", _) => {}
            (other, _) if !is_word(other) => return Err(expected("',', or identifier", other)),
            (word, "," | ")") => drop(values.insert(word)),
            (_, next) => return Err(expected("',' or ')'", next)),
        }
    }
    Ok(values)
}
