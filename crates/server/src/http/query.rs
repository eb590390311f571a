//! A request's query parameters, read as Kubernetes reads them.

use std::borrow::Cow;

use crdplane_object::{ApiError, go};

pub struct Query<'a>(Vec<(Cow<'a, str>, Cow<'a, str>)>);

impl<'a> Query<'a> {
    /// As in Go, a pair with a semicolon or a faulty escape counts as absent.
    pub fn parse(query: &'a str) -> Self {
        let is_escape =
            |rest: &str| rest.get(..2).is_some_and(|digits| digits.bytes().all(|it| it.is_ascii_hexdigit()));
        let sound = query.split('&').filter(|pair| !pair.contains(';') && pair.split('%').skip(1).all(is_escape));
        Self(sound.flat_map(|pair| form_urlencoded::parse(pair.as_bytes())).collect())
    }

    pub fn all(&self, name: &'static str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_ref())
    }

    /// The first value.
    pub fn get(&self, name: &'static str) -> Option<&str> {
        self.all(name).next()
    }

    pub fn text(&self, name: &'static str) -> &str {
        self.get(name).unwrap_or_default()
    }

    /// Anything but `0` and `false` is true, no value included.
    pub fn flag(&self, name: &'static str) -> Option<bool> {
        self.get(name).map(|value| value != "0" && !value.eq_ignore_ascii_case("false"))
    }

    pub fn integer(&self, name: &'static str) -> Result<Option<i64>, ApiError> {
        let parse = |text: &str| text.parse().map_err(|error| go::number_error("ParseInt", text, &error));
        self.get(name).map(parse).transpose().map_err(ApiError::bad_request)
    }
}
