//! Addresses as Kubernetes' older fields and OpenAPI's formats read them: with any number of leading zeros.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

pub fn parse_lax(text: &str) -> Option<IpAddr> {
    v4(text).map(IpAddr::V4).or_else(|| v6(text).map(IpAddr::V6))
}

/// Without the sign that Rust would allow.
pub(super) fn decimal(digits: &str) -> Option<u8> {
    digits.parse().ok().filter(|_| !digits.starts_with('+'))
}

fn v4(text: &str) -> Option<Ipv4Addr> {
    let mut octets = text.split('.').map(decimal);
    let address = Ipv4Addr::new(octets.next()??, octets.next()??, octets.next()??, octets.next()??);
    octets.next().is_none().then_some(address)
}

fn v6(text: &str) -> Option<Ipv6Addr> {
    let mut all = [0; 8];
    let Some((head, tail)) = text.split_once("::") else {
        return <[u16; 8]>::try_from(groups(text, true)?).ok().map(Ipv6Addr::from);
    };
    let (head, tail) = (groups(head, false)?, groups(tail, true)?);
    if head.len() + tail.len() >= all.len() {
        return None;
    }
    all[..head.len()].copy_from_slice(&head);
    all[8 - tail.len()..].copy_from_slice(&tail);
    Some(all.into())
}

/// The last two groups of an address may be in dotted form.
fn groups(run: &str, ends_address: bool) -> Option<Vec<u16>> {
    let (mut found, mut parts) = (Vec::new(), run.split(':').filter(|_| !run.is_empty()).peekable());
    while let Some(part) = parts.next() {
        match u16::from_str_radix(part, 16) {
            Ok(group) if !part.starts_with('+') => found.push(group),
            _ if ends_address && parts.peek().is_none() => found.extend(&v4(part)?.to_ipv6_mapped().segments()[6..]),
            _ => return None,
        }
    }
    Some(found)
}
