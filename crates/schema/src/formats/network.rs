//! Host names and addresses.

use std::sync::LazyLock;

use crdplane_object::ip::{Network, parse_lax};
use crdplane_re2::Regex;

use super::is_hex;

/// Letters and symbols of any script count. A lone label may have a hyphen only as its second character.
pub(super) fn is_hostname(text: &str) -> bool {
    static SYMBOL: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"[\pL\pS]").ok());
    static LETTER: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\pL").ok());
    let within =
        |set: &Option<Regex>, c: char| set.as_ref().is_some_and(|set| set.is_match(c.encode_utf8(&mut [0; 4])));
    let plain =
        |c: char| if c.is_ascii() { c.is_ascii_alphanumeric() || "$+<=>^`|~".contains(c) } else { within(&SYMBOL, c) };
    let letter = |c: char| if c.is_ascii() { c.is_ascii_alphabetic() } else { within(&LETTER, c) };
    if text.len() > 255 || text.split('.').any(|label| label.is_empty() || label.len() > 63) {
        return false;
    }
    let Some((labels, last)) = text.rsplit_once('.') else {
        return text.chars().enumerate().all(|(index, c)| plain(c) || (index, c) == (1, '-'));
    };
    let is_label =
        |label: &str| !label.starts_with('-') && !label.ends_with('-') && label.chars().all(|c| c == '-' || plain(c));
    labels.split('.').all(is_label) && last.chars().count() >= 2 && last.chars().all(letter)
}

/// Leading zeros are allowed, and so is an IPv6 address that ends in dotted form.
pub(super) fn is_ipv4(text: &str) -> bool {
    text.contains('.') && parse_lax(text).is_some()
}

pub(super) fn is_cidr(text: &str) -> bool {
    Network::parse_lax(text).is_some()
}

/// 6, 8 or 20 bytes: pairs of digits between colons or hyphens, or fours between dots.
pub(super) fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, width)| {
        matches!(text.split(separator).count() * width / 2, 6 | 8 | 20)
            && text.split(separator).all(|group| group.len() == width && is_hex(group))
    })
}

/// A bracket only opens the host of a URI, and a web address has no colon but those of its port and in brackets.
pub(super) fn has_tidy_host(uri: &str) -> bool {
    let Some((scheme, rest)) = uri.split_once("://").filter(|(scheme, _)| !scheme.contains(['/', '?'])) else {
        return true;
    };
    let host = rest.split(['/', '?']).next().and_then(|authority| authority.rsplit('@').next()).unwrap_or_default();
    let is_web = ["http", "https"].iter().any(|it| scheme.eq_ignore_ascii_case(it));
    host.rfind('[').map_or(!is_web || host.matches(':').count() < 2, |at| at == 0)
}
