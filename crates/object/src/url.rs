//! URLs as Go's `net/url` reads them, with its errors.

use crate::go::quote;
use crate::ip;

/// The parts of a URL. What is absent is empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Url {
    /// In lower case.
    pub scheme: String,
    /// What follows a scheme that has no slash behind it, as in `mailto:me`.
    pub opaque: String,
    /// `name` or `name:password`, as written.
    pub user: Option<String>,
    /// Unescaped, with its port and any brackets.
    pub host: String,
    pub raw_path: String,
    /// Present if there is a `?`.
    pub raw_query: Option<String>,
    /// Unescaped.
    pub fragment: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("parse {}: {why}", quote(text))]
pub struct Error {
    text: String,
    why: String,
}

impl Url {
    /// Reads an absolute or relative URL, like `url.Parse`.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let (target, fragment) = text.split_once('#').unwrap_or((text, ""));
        let url = read(target, false).map_err(|why| Error { text: target.into(), why })?;
        let fragment = unescape(fragment, |_| true).map_err(|why| Error { text: text.into(), why })?;
        Ok(Self { fragment: String::from_utf8_lossy(&fragment).into(), ..url })
    }

    /// Reads an absolute URL or path, in which `#` is an ordinary character, like `url.ParseRequestURI`.
    pub fn parse_request(text: &str) -> Result<Self, Error> {
        read(text, true).map_err(|why| Error { text: text.into(), why })
    }
}

fn read(text: &str, is_request: bool) -> Result<Url, String> {
    if text.bytes().any(|byte| byte.is_ascii_control()) {
        return Err("net/url: invalid control character in URL".into());
    }
    match text {
        "" if is_request => return Err("empty url".into()),
        "*" => return Ok(Url { raw_path: text.into(), ..Url::default() }),
        _ if text.starts_with(':') => return Err("missing protocol scheme".into()),
        _ => {}
    }
    let (scheme, rest) = text.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", text));
    let (mut path, query) = rest.split_once('?').map_or((rest, None), |(path, query)| (path, Some(query.into())));
    let mut url = Url { scheme: scheme.to_ascii_lowercase(), raw_query: query, ..Url::default() };
    if !path.starts_with('/') {
        if !scheme.is_empty() {
            return Ok(Url { opaque: path.into(), ..url });
        } else if is_request {
            return Err("invalid URI for request".into());
        } else if path.split('/').next().is_some_and(|first| first.contains(':')) {
            return Err("first path segment in URL cannot contain colon".into());
        }
    }
    if let Some(rest) = path.strip_prefix("//")
        && (!scheme.is_empty() || !(is_request || rest.starts_with('/')))
    {
        let authority;
        (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
        let (user, host) = authority.rsplit_once('@').map_or((None, authority), |(user, host)| (Some(user), host));
        url.host = read_host(host)?;
        url.user = user.map(read_user).transpose()?;
    }
    unescape(path, |_| true)?;
    Ok(Url { raw_path: path.into(), ..url })
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

fn read_user(text: &str) -> Result<String, String> {
    if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._:~!$&'()*+,;=%@".contains(&byte)) {
        return Err("net/url: invalid userinfo".into());
    }
    unescape(text, |_| true).map(|_| text.into())
}

fn is_host_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"-._~!$&'()*+,;=:[]<>\"%".contains(&byte)
}

fn read_host(text: &str) -> Result<String, String> {
    let check_port = |port: &str| {
        let is_port = port.strip_prefix(':').is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()));
        if is_port || port.is_empty() { Ok(()) } else { Err(format!("invalid port {} after host", quote(port))) }
    };
    let may_be_escaped = |byte: u8| !byte.is_ascii() || byte == b'%';
    let Some((_, literal)) = text.rsplit_once('[') else {
        check_port(text.rfind(':').map_or("", |colon| &text[colon..]))?;
        return host_part(text, may_be_escaped);
    };
    let (address, port) = literal.rsplit_once(']').ok_or("missing ']' in host")?;
    check_port(port)?;
    let (address, zone) = address.split_at(address.find("%25").unwrap_or(address.len()));
    let literal = host_part(address, may_be_escaped)? + &host_part(zone, |byte| byte == b' ' || is_host_byte(byte))?;
    if ip::parse(&literal).map_err(|why| format!("invalid host: {why}"))?.is_ipv4() {
        return Err("invalid IP-literal".into());
    }
    Ok(format!("[{literal}]{port}"))
}

/// Of a bad character and a bad escape, the earlier one is reported.
fn host_part(text: &str, may_be_escaped: fn(u8) -> bool) -> Result<String, String> {
    match text.bytes().position(|byte| byte.is_ascii() && !is_host_byte(byte)) {
        Some(at) if unescape(&text[..at], may_be_escaped).is_ok() => {
            Err(format!("invalid character {} in host name", quote(&text[at..=at])))
        }
        _ => Ok(String::from_utf8_lossy(&unescape(text, may_be_escaped)?).into()),
    }
}

/// Decodes each `%XX`, which must stand for a byte that is `allowed`.
pub fn unescape(text: &str, allowed: fn(u8) -> bool) -> Result<Vec<u8>, String> {
    let mut decoded = Vec::with_capacity(text.len());
    let mut rest = text;
    while let Some(percent) = rest.find('%') {
        let (plain, escape) = rest.split_at(percent);
        let digits = escape.get(1..3).filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let Some(byte) = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()).filter(|&byte| allowed(byte))
        else {
            return Err(format!("invalid URL escape {}", quote(&escape[..escape.ceil_char_boundary(3)])));
        };
        decoded.extend(plain.bytes().chain([byte]));
        rest = &escape[3..];
    }
    decoded.extend(rest.bytes());
    Ok(decoded)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_has_its_parts() {
        let url = Url::parse("HTTPS://me:pw@[fe80::1%25eth0]:8443/a%20b?q=1#x%20y").unwrap();
        assert_eq!(
            [&url.scheme, &url.user.unwrap(), &url.host, &url.raw_path, &url.raw_query.unwrap(), &url.fragment],
            ["https", "me:pw", "[fe80::1%eth0]:8443", "/a%20b", "q=1", "x y"]
        );
        assert_eq!(Url::parse_request("//a/b#c").unwrap().raw_path, "//a/b#c");
    }

    #[test]
    fn errors_are_those_of_go() {
        for (text, why) in [
            (":x", "missing protocol scheme"),
            ("1:x", "first path segment in URL cannot contain colon"),
            ("https://a:b/", r#"invalid port ":b" after host"#),
            ("https://a b/", r#"invalid character " " in host name"#),
            ("https://a/%zz", r#"invalid URL escape "%zz""#),
            ("https://[::1/", "missing ']' in host"),
        ] {
            assert_eq!(Url::parse(text).unwrap_err().to_string(), format!("parse {text:?}: {why}"));
        }
        assert!(Url::parse_request("a/b").is_err());
    }
}
