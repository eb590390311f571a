//! The functions on URLs.

use std::collections::BTreeMap;
use std::fmt::Write;

use crdplane_object::url::{Url as Parts, unescape};

use super::{Library, accessor};
use crate::cost::Cost;
use crate::error::failure;
use crate::value::{Opaque, Table};
use crate::{Outcome, Val};

pub(crate) const URL: &str = "kubernetes.URL";
/// Go ignores a query with more.
const MAX_PARAMETERS: usize = 10_000;

/// The parts in the form in which two URLs are compared.
#[derive(Debug, PartialEq)]
pub struct Url {
    scheme: String,
    opaque: String,
    user: Option<Vec<u8>>,
    host: String,
    escaped_path: String,
    query: Option<String>,
    fragment: String,
}

accessor!(url: Url(Url));

pub(super) fn declare(library: &mut Library) {
    library.function("url", "string -> url", |args| from_string(args[0].text())).costs(Cost::Shorten);
    library.function("isURL", "string -> bool", |args| Ok(Parts::parse_request(args[0].text()).is_ok().into()));
    library.method("getScheme", "url -> string", |args| Ok(url(&args[0])?.scheme.clone().into()));
    library.method("getHost", "url -> string", |args| Ok(url(&args[0])?.host.clone().into()));
    library.method("getHostname", "url -> string", |args| Ok(url(&args[0])?.name_and_port().0.to_owned().into()));
    library.method("getPort", "url -> string", |args| Ok(url(&args[0])?.name_and_port().1.to_owned().into()));
    library.method("getEscapedPath", "url -> string", |args| Ok(url(&args[0])?.escaped_path.clone().into()));
    library.method("getQuery", "url -> map(string, list(string))", |args| Ok(url(&args[0])?.parameters()));
}

fn from_string<'a>(text: &str) -> Outcome<'a> {
    let url = Url::parse(text).map_err(|why| failure!("URL parse error during conversion from string: {why}"))?;
    Ok(Opaque::Url(url).into())
}

impl Url {
    /// The text must be a request's target, in which `#` is an ordinary character, and is then read as a reference.
    fn parse(text: &str) -> Result<Self, String> {
        let parts = Parts::parse_request(text).and_then(|_| Parts::parse(text)).map_err(|why| why.to_string())?;
        Ok(Self {
            scheme: parts.scheme,
            opaque: parts.opaque,
            user: parts.user.map(|user| unescape(&user, |_| true)).transpose()?,
            host: parts.host,
            escaped_path: escaped(&parts.raw_path, "")?,
            query: parts.raw_query,
            fragment: escaped(text.split_once('#').unwrap_or_default().1, "?")?,
        })
    }

    fn name_and_port(&self) -> (&str, &str) {
        let (name, port) = self.host.rsplit_once(':').filter(|(_, port)| is_port(port)).unwrap_or((&self.host, ""));
        (name.strip_prefix('[').and_then(|name| name.strip_suffix(']')).unwrap_or(name), port)
    }

    /// Those that are malformed are left out.
    fn parameters<'a>(&self) -> Val<'a> {
        let decode =
            |text: &str| Some(String::from_utf8_lossy(&unescape(&text.replace('+', " "), |_| true).ok()?).into_owned());
        let query =
            self.query.as_deref().filter(|query| query.matches('&').count() < MAX_PARAMETERS).unwrap_or_default();
        let mut lists = BTreeMap::<_, Vec<_>>::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty() && !pair.contains(';')) {
            let (name, value) = pair.split_once('=').unwrap_or((pair, ""));
            if let Some((name, value)) = decode(name).zip(decode(value)) {
                lists.entry(name).or_default().push(Val::from(value));
            }
        }
        let mut table = Table::default();
        lists.into_iter().for_each(|(name, values)| table.insert(name.into(), Val::list(values)));
        table.into()
    }
}

fn is_among(byte: u8, punctuation: &str) -> bool {
    byte.is_ascii_alphanumeric() || punctuation.as_bytes().contains(&byte)
}

fn is_port(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The text as it is if that is a valid encoding, and otherwise encoded anew.
fn escaped(text: &str, also_plain: &str) -> Result<String, String> {
    let is_plain = |byte| is_among(byte, "-_.~$&+,/:;=@") || is_among(byte, also_plain);
    let bytes = unescape(text, |_| true)?;
    if text.bytes().all(|byte| is_plain(byte) || is_among(byte, "!'()*[]%")) {
        return Ok(text.to_owned());
    }
    let mut out = String::new();
    for byte in bytes {
        // Writing to a string cannot fail.
        let _ = if is_plain(byte) { out.write_char(byte.into()) } else { write!(out, "%{byte:02X}") };
    }
    Ok(out)
}
