//! The shapes that names must have. Each check returns Kubernetes' messages: none, and no allocation, for a valid name.

use std::borrow::Cow;

use crate::release::Change;
use crate::{FieldError, FieldErrors, Path, Release};

/// What is wrong with a name.
pub type Faults = Vec<String>;

const LABEL_LIMIT: usize = 63;
const SUBDOMAIN_LIMIT: usize = 253;
const LABEL_PATTERN: &str = "[a-z0-9]([-a-z0-9]*[a-z0-9])?";
const SUBDOMAIN_PATTERN: &str = r"[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*";

/// The rule that a kind has for the names of its objects.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum NameRule {
    Subdomain,
    Label,
    Label1035,
    PathSegment,
    /// For a kind that checks its names itself.
    Any,
}

impl NameRule {
    pub fn check(self, name: &str) -> Faults {
        match self {
            Self::Subdomain => dns_subdomain(name),
            Self::Label => dns_label(name),
            Self::Label1035 => dns_1035_label(name),
            Self::PathSegment => path_segment(name),
            Self::Any => Faults::new(),
        }
    }

    /// Checks a `generateName`, which random characters will follow.
    pub fn check_prefix(self, prefix: &str) -> Faults {
        if self == Self::PathSegment { path_segment_prefix(prefix) } else { self.check(&mask_trailing_dash(prefix)) }
    }
}

/// Kubernetes replaces a final dash, and the byte before it too, with a letter.
fn mask_trailing_dash(prefix: &str) -> Cow<'_, str> {
    match prefix.as_bytes() {
        [kept @ .., _, b'-'] => format!("{}a", String::from_utf8_lossy(kept)).into(),
        _ => prefix.into(),
    }
}

/// Adds one "Invalid value" error for each fault of `value`.
#[inline]
pub fn report(errors: &mut FieldErrors, path: &Path<'_>, value: &str, check: impl FnOnce(&str) -> Faults) {
    for fault in check(value) {
        errors.push(FieldError::invalid(path, value, fault));
    }
}

/// The message for a text that does not fit `pattern`.
#[cold]
pub fn mismatch(rule: &str, pattern: &str, examples: &[&str]) -> String {
    let quoted: Vec<_> = examples.iter().map(|example| format!("'{example}', ")).collect();
    let examples = if quoted.is_empty() { String::new() } else { format!("e.g. {}", quoted.join(" or ")) };
    format!("{rule} ({examples}regex used for validation is '{pattern}')")
}

#[inline]
fn length(text: &str, limit: usize) -> Faults {
    if text.len() > limit { vec![format!("must be no more than {limit} characters")] } else { Faults::new() }
}

#[inline]
fn label_length(text: &str, limit: usize, release: Release) -> Faults {
    if text.len() > limit && release.has(Change::LabelKeyWording) {
        return vec![format!("must be no more than {limit} bytes")];
    }
    length(text, limit)
}

/// Not empty, with `edge` bytes at both ends and `inner` bytes allowed between them too.
#[inline]
fn is_word(text: &str, edge: impl Fn(&u8) -> bool, inner: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(&edge)
        && bytes.last().is_some_and(&edge)
        && bytes.iter().all(|byte| edge(byte) || inner.contains(byte))
}

const fn is_lower_alphanumeric(byte: &u8) -> bool {
    byte.is_ascii_lowercase() || byte.is_ascii_digit()
}

fn is_label(text: &str) -> bool {
    is_word(text, is_lower_alphanumeric, b"-")
}

fn is_subdomain(text: &str) -> bool {
    text.split('.').all(is_label)
}

fn is_name_part(text: &str) -> bool {
    is_word(text, u8::is_ascii_alphanumeric, b"-_.")
}

/// Letters, digits and `others`; at least one.
fn is_made_of(text: &str, others: &[u8]) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || others.contains(&byte))
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_digit())
}

/// RFC 1123 label: `my-name`.
pub fn dns_label(text: &str) -> Faults {
    let mut faults = length(text, LABEL_LIMIT);
    if !is_label(text) {
        let rule = "a lowercase RFC 1123 label must consist of lower case alphanumeric characters or '-', \
                    and must start and end with an alphanumeric character";
        faults.push(if is_subdomain(text) {
            "must not contain dots".to_owned()
        } else {
            mismatch(rule, LABEL_PATTERN, &["my-name", "123-abc"])
        });
    }
    faults
}

/// RFC 1123 subdomain: `example.com`.
pub fn dns_subdomain(text: &str) -> Faults {
    subdomain_after(length(text, SUBDOMAIN_LIMIT), text)
}

/// The format `k8s-long-name`: a subdomain, measured in bytes.
pub fn long_name(text: &str) -> Faults {
    subdomain_after(label_length(text, SUBDOMAIN_LIMIT, Release::NEWEST), text)
}

fn subdomain_after(mut faults: Faults, text: &str) -> Faults {
    if !is_subdomain(text) {
        let rule = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '-' or '.', \
                    and must start and end with an alphanumeric character";
        faults.push(mismatch(rule, SUBDOMAIN_PATTERN, &["example.com"]));
    }
    faults
}

/// A DNS search domain: `_tcp.example.com`.
pub fn dns_subdomain_with_underscore(text: &str) -> Faults {
    let mut faults = length(text, SUBDOMAIN_LIMIT);
    if !text.split('.').all(|label| is_word(label.strip_prefix('_').unwrap_or(label), is_lower_alphanumeric, b"-_")) {
        let rule = "a lowercase RFC 1123 subdomain must consist of lower case alphanumeric characters, '_', '-' or \
                    '.', and must start and end with an alphanumeric character";
        let label = "_?[a-z0-9]([-_a-z0-9]*[a-z0-9])?";
        faults.push(mismatch(rule, &format!(r"{label}(\.{label})*"), &["example.com"]));
    }
    faults
}

/// A label that starts with a letter.
pub fn dns_1035_label(text: &str) -> Faults {
    let mut faults = length(text, LABEL_LIMIT);
    if !is_label(text) || starts_with_digit(text) {
        let rule = "a DNS-1035 label must consist of lower case alphanumeric characters or '-', \
                    start with an alphabetic character, and end with an alphanumeric character";
        faults.push(mismatch(rule, "[a-z]([-a-z0-9]*[a-z0-9])?", &["my-name", "abc-123"]));
    }
    faults
}

/// `*.example.com`.
pub fn wildcard_dns_subdomain(text: &str) -> Faults {
    let mut faults = length(text, SUBDOMAIN_LIMIT);
    if !text.strip_prefix("*.").is_some_and(is_subdomain) {
        let rule = "a wildcard DNS-1123 subdomain must start with '*.', followed by a valid DNS subdomain, which must \
                    consist of lower case alphanumeric characters, '-' or '.' and end with an alphanumeric character";
        faults.push(mismatch(rule, &format!(r"\*\.{SUBDOMAIN_PATTERN}"), &["*.example.com"]));
    }
    faults
}

/// A label key or a finalizer: `example.com/MyName`.
pub fn qualified_name(text: &str, release: Release) -> Faults {
    let shape = || {
        let rule = "must consist of alphanumeric characters, '-', '_' or '.', \
                    and must start and end with an alphanumeric character";
        mismatch(rule, "([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]", &["MyName", "my.name", "123-abc"])
    };
    let mut faults = Faults::new();
    let name = match text.split_once('/') {
        None => text,
        Some((_, name)) if name.contains('/') => {
            let prefix = "with an optional DNS subdomain prefix and '/' (e.g. 'example.com/MyName')";
            let what = if release.has(Change::LabelKeyWording) { "a valid label key" } else { "a qualified name" };
            return vec![format!("{what} {} {prefix}", shape())];
        }
        Some(("", name)) => {
            faults.push("prefix part must be non-empty".to_owned());
            name
        }
        Some((prefix, name)) => {
            faults.extend(
                subdomain_after(label_length(prefix, SUBDOMAIN_LIMIT, release), prefix)
                    .iter()
                    .map(|fault| format!("prefix part {fault}")),
            );
            name
        }
    };
    if name.is_empty() {
        faults.push("name part must be non-empty".to_owned());
    }
    faults.extend(label_length(name, LABEL_LIMIT, release).iter().map(|fault| format!("name part {fault}")));
    if !is_name_part(name) {
        faults.push(format!("name part {}", shape()));
    }
    faults
}

pub fn is_qualified(text: &str) -> bool {
    qualified_name(text, Release::NEWEST).is_empty()
}

pub fn label_value(text: &str, release: Release) -> Faults {
    let mut faults = label_length(text, LABEL_LIMIT, release);
    if !text.is_empty() && !is_name_part(text) {
        let rule = "a valid label must be an empty string or consist of alphanumeric characters, '-', '_' or '.', \
                    and must start and end with an alphanumeric character";
        faults.push(mismatch(rule, "(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?", &["MyValue", "my_value", "12345"]));
    }
    faults
}

/// A name that can stand in a URL.
pub fn path_segment(text: &str) -> Faults {
    if matches!(text, "." | "..") { vec![format!("may not be '{text}'")] } else { path_segment_prefix(text) }
}

pub fn path_segment_prefix(text: &str) -> Faults {
    ['/', '%'].into_iter().filter(|c| text.contains(*c)).map(|c| format!("may not contain '{c}'")).collect()
}

pub fn c_identifier(text: &str) -> Faults {
    if is_made_of(text, b"_") && !starts_with_digit(text) {
        return Faults::new();
    }
    let rule = "a valid C identifier must start with alphabetic character or '_', \
                followed by a string of alphanumeric characters or '_'";
    vec![mismatch(rule, "[A-Za-z_][A-Za-z0-9_]*", &["my_name", "MY_NAME", "MyName"])]
}

pub fn in_range(number: i64, least: i64, most: i64) -> Faults {
    if (least..=most).contains(&number) {
        return Faults::new();
    }
    vec![format!("must be between {least} and {most}, inclusive")]
}

pub fn port_number(port: i64) -> Faults {
    in_range(port, 1, 65535)
}

/// An IANA service name.
pub fn port_name(text: &str) -> Faults {
    let has_only_allowed = !text.is_empty() && text.bytes().all(|byte| is_lower_alphanumeric(&byte) || byte == b'-');
    let rules = [
        (has_only_allowed, "must contain only alpha-numeric characters (a-z, 0-9), and hyphens (-)"),
        (text.bytes().any(|byte| byte.is_ascii_lowercase()), "must contain at least one letter (a-z)"),
        (!text.contains("--"), "must not contain consecutive hyphens"),
        (!text.starts_with('-') && !text.ends_with('-'), "must not begin or end with a hyphen"),
    ];
    let mut faults = length(text, 15);
    faults.extend(rules.iter().filter(|(holds, _)| !holds).map(|(_, fault)| (*fault).to_owned()));
    faults
}

pub fn percent(text: &str) -> Faults {
    if text.strip_suffix('%').is_some_and(|number| is_word(number, u8::is_ascii_digit, b"")) {
        return Faults::new();
    }
    let rule = "a valid percent string must be a numeric string followed by an ending '%'";
    vec![mismatch(rule, "[0-9]+%", &["1%", "93%"])]
}

pub fn http_header_name(text: &str) -> Faults {
    if is_made_of(text, b"-") {
        return Faults::new();
    }
    let rule = "a valid HTTP header must consist of alphanumeric characters or '-'";
    vec![mismatch(rule, "[-A-Za-z0-9]+", &["X-Header-Name"])]
}

/// The relaxed rule, which is the only one since Kubernetes 1.34.
pub fn env_var_name(text: &str) -> Faults {
    let fault = if text.is_empty() {
        "environment variable name must be non-empty"
    } else if text.bytes().any(|byte| !(b' '..=b'~').contains(&byte) || byte == b'=') {
        "a valid environment variable name must consist only of printable ASCII characters other than '='"
    } else {
        return Faults::new();
    };
    vec![fault.to_owned()]
}

/// A key of a ConfigMap or a Secret.
pub fn config_key(text: &str) -> Faults {
    let mut faults = length(text, SUBDOMAIN_LIMIT);
    if !is_made_of(text, b"-._") {
        let rule = "a valid config key must consist of alphanumeric characters, '-', '_' or '.'";
        faults.push(mismatch(rule, "[-._a-zA-Z0-9]+", &["key.name", "KEY_NAME", "key-name"]));
    }
    if matches!(text, "." | "..") {
        faults.push(format!("must not be '{text}'"));
    } else if text.starts_with("..") {
        faults.push("must not start with '..'".to_owned());
    }
    faults
}

/// A subdomain of three labels or more, as a webhook's name is.
pub fn fully_qualified_name(path: &Path<'_>, text: &str) -> Option<FieldError> {
    let faults = dns_subdomain(text);
    if text.is_empty() {
        Some(FieldError::required(path, ""))
    } else if !faults.is_empty() {
        Some(FieldError::invalid(path, text, faults.join(",")))
    } else {
        let fault = "should be a domain with at least three segments separated by dots";
        (text.split('.').count() < 3).then(|| FieldError::invalid(path, text, fault))
    }
}

/// Two labels or more, and perhaps a final dot.
pub fn fully_qualified_domain_name(path: &Path<'_>, text: &str) -> Option<FieldError> {
    if text.is_empty() {
        return Some(FieldError::required(path, ""));
    }
    let invalid =
        |value: &str, faults: Faults| (!faults.is_empty()).then(|| FieldError::invalid(path, value, faults.join(",")));
    let domain = text.strip_suffix('.').unwrap_or(text);
    let too_few = "should be a domain with at least two segments separated by dots";
    invalid(domain, dns_subdomain(domain))
        .or_else(|| (!domain.contains('.')).then(|| FieldError::invalid(path, domain, too_few)))
        .or_else(|| domain.split('.').find_map(|label| invalid(label, dns_label(label))))
}

/// `acme.io/foo`.
pub fn domain_prefixed_path(path: &Path<'_>, text: &str) -> FieldErrors {
    if text.is_empty() {
        return vec![FieldError::required(path, "")];
    }
    let Some((host, rest)) = text.split_once('/').filter(|(host, rest)| !host.is_empty() && !rest.is_empty()) else {
        return vec![FieldError::invalid(path, text, r#"must be a domain-prefixed path (such as "acme.io/foo")"#)];
    };
    let mut errors = FieldErrors::new();
    report(&mut errors, path, host, dns_subdomain);
    if !is_made_of(rest, b"/-._~%!$&'()*+,;=:") {
        errors.push(FieldError::invalid(path, rest, mismatch("Invalid path", r"[A-Za-z0-9/\-._~%!$&'()*+,;=:]+", &[])));
    }
    errors
}
