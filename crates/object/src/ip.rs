//! Reads an IP address. The standard library accepts what Go does; the rest of this file finds Go's reason to refuse.

mod lax;
mod network;

use std::net::IpAddr;

pub use self::lax::parse_lax;
pub use self::network::Network;
use crate::go::quote;

/// A reason, and the rest of the text if the message shows it.
type Fault<'t> = (&'static str, &'t str);

/// The zone of an IPv6 address is dropped.
pub fn parse(text: &str) -> Result<IpAddr, String> {
    let separator = text.chars().find(|c| ".:%".contains(*c));
    let (address, zone) = match text.split_once('%') {
        Some((address, zone)) if separator == Some(':') => (address, Some(zone)),
        _ => (text, None),
    };
    let (reason, rest) = match (address.parse(), separator) {
        _ if zone == Some("") => ("zone must be a non-empty string", ""),
        (Ok(address), _) => return Ok(address),
        (_, Some('.')) => v4_fault(address),
        (_, Some(':')) => v6_fault(address),
        (_, Some(_)) => ("missing IPv6 address", ""),
        (_, None) => ("unable to parse IP", ""),
    };
    let place = if rest.is_empty() { String::new() } else { format!(" (at {})", quote(rest)) };
    Err(format!("ParseAddr({}): {reason}{place}", quote(text)))
}

fn v4_fault(text: &str) -> Fault<'_> {
    let mut rest = text;
    for field in 1..=4 {
        let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
        match (digits.as_bytes(), after.as_bytes()) {
            ([b'0', _, ..], _) => return ("IPv4 field has octet with leading zero", ""),
            ([_, ..], _) if digits.parse::<u8>().is_err() => return ("IPv4 field has value >255", ""),
            (_, []) => break,
            ([], [b'.', ..]) | (_, [b'.']) => return ("IPv4 field must have at least one digit", after),
            (_, [b'.', ..]) if field == 4 => return ("IPv4 address too long", ""),
            (_, [b'.', ..]) => rest = &after[1..],
            _ => return ("unexpected character", after),
        }
    }
    ("IPv4 address too short", "")
}

fn v6_fault(text: &str) -> Fault<'_> {
    let (mut rest, mut gap) = text.strip_prefix("::").map_or((text, false), |rest| (rest, true));
    let mut groups = 0;
    while groups < 8 {
        let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_hexdigit).count());
        groups += 1;
        rest = match after.as_bytes() {
            _ if digits.len() > 4 => return ("each group must have 4 or less digits", rest),
            _ if digits.is_empty() => return ("each colon-separated field must have at least one digit", rest),
            [b'.', ..] if !gap && groups != 7 => {
                return ("embedded IPv4 address must replace the final 2 fields of the address", rest);
            }
            [b'.', ..] if groups > 7 => {
                return ("too many hex fields to fit an embedded IPv4 at the end of the address", rest);
            }
            [b'.', ..] if rest.parse::<IpAddr>().is_err() => return v4_fault(rest),
            [b'.', ..] | [] => "",
            [b':'] => return ("colon must be followed by more characters", after),
            [b':', b':', ..] if gap => return ("multiple :: in address", &after[1..]),
            [b':', b':', ..] => {
                gap = true;
                &after[2..]
            }
            [b':', ..] => &after[1..],
            _ => return ("unexpected character, want colon", after),
        };
        if rest.is_empty() {
            return (
                if gap { "the :: must expand to at least one field of zeros" } else { "address string too short" },
                "",
            );
        }
    }
    ("trailing garbage after address", rest)
}
