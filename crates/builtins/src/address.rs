//! IP addresses and ranges in the older fields, which once tolerated leading zeros with a warning.

use std::fmt::Display;
use std::net::IpAddr;

use crdplane_object::ip::{Network, parse_lax};
use crdplane_object::release::Change;
use crdplane_object::{Gate, Release, go};

use crate::check::At;

const INVALID_LATER: &str = "will be considered invalid in a future Kubernetes release";

pub fn parse(text: &str) -> Option<IpAddr> {
    parse_lax(text).map(|address| address.to_canonical())
}

impl At<'_> {
    /// Whether an address that programs read differently is refused.
    fn must_be_plain(&self) -> bool {
        self.has(Gate::StrictIPCIDRValidation) && !self.is_stored_text()
    }

    pub fn ip(&self) -> Option<IpAddr> {
        let address = self.lax_ip()?;
        match self.text().parse::<IpAddr>() {
            Err(_) if self.must_be_plain() => self.invalid("must not have leading 0s"),
            Ok(given) if given != address && self.must_be_plain() => {
                self.invalid("must not be an IPv4-mapped IPv6 address")
            }
            _ => return Some(address),
        }
        None
    }

    pub fn cidr(&self) -> Option<Network> {
        let range = self.lax_cidr()?;
        match self.ambiguity(range) {
            Some(fault) if self.must_be_plain() => self.invalid(fault),
            _ => return Some(range),
        }
        None
    }

    fn ambiguity(&self, range: Network) -> Option<&'static str> {
        odd_spelling(self.text())
            .or((range != range.masked()).then_some("must not have bits set beyond the prefix length"))
    }

    fn lax_ip(&self) -> Option<IpAddr> {
        parse(self.text()).or_else(|| {
            self.invalid("must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)");
            None
        })
    }

    fn lax_cidr(&self) -> Option<Network> {
        Network::parse_lax(self.text()).or_else(|| {
            self.invalid("must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)");
            None
        })
    }

    /// The newer fields take only the canonical form.
    pub fn strict_ip(&self) -> Option<IpAddr> {
        let address = self.lax_ip()?;
        match self.text().parse::<IpAddr>() {
            _ if address.to_string() == self.text() => return Some(address),
            Err(_) => self.invalid("must not have leading 0s"),
            Ok(given) if given != address => self.invalid("must not be an IPv4-mapped IPv6 address"),
            Ok(_) => self.not_canonical(address),
        }
        None
    }

    pub fn strict_cidr(&self) {
        match self.lax_cidr().map(|range| (range, self.ambiguity(range))) {
            Some((_, Some(fault))) => self.invalid(fault),
            Some((range, None)) if range.to_string() != self.text() => self.not_canonical(range),
            _ => {}
        }
    }

    /// An address with the prefix of its network.
    pub fn interface_address(&self) {
        match Network::parse_lax(self.text()) {
            None => self.invalid("must be a valid address in CIDR form, (e.g. 10.9.8.7/24 or 2001:db8::1/64)"),
            Some(address) if address.to_string() != self.text() => self.not_canonical(address),
            Some(_) => {}
        }
    }

    fn not_canonical(&self, wanted: impl Display) {
        self.invalid(format!(r#"must be in canonical form ("{wanted}")"#));
    }

    /// An address that traffic from other machines can be sent to.
    pub fn routable_ip(&self) {
        self.ip();
        let Some(address) = parse(self.text()) else { return self.invalid("must be a valid IP address") };
        let (is_link_local, is_local_multicast) = match address {
            IpAddr::V4(address) => (address.is_link_local(), address.octets().starts_with(&[224, 0, 0])),
            IpAddr::V6(address) => (address.is_unicast_link_local(), address.segments()[0] & 0xFF0F == 0xFF02),
        };
        if address.is_unspecified() {
            self.invalid(format!("may not be unspecified ({})", self.text()));
        } else if address.is_loopback() {
            self.invalid("may not be in the loopback range (127.0.0.0/8, ::1/128)");
        } else if is_link_local {
            self.invalid("may not be in the link-local range (169.254.0.0/16, fe80::/10)");
        } else if is_local_multicast {
            self.invalid("may not be in the link-local multicast range (224.0.0.0/24, ff02::/10)");
        }
    }
}

pub fn warn_of_ip(path: impl Display, text: &str) -> Option<String> {
    let canonical = parse(text)?.to_string();
    let (given, wanted) = (go::quote(text), go::quote(&canonical));
    match text.parse::<IpAddr>() {
        _ if canonical == text => None,
        Ok(address) if address == address.to_canonical() => {
            Some(format!("{path}: IPv6 address {given} should be in RFC 5952 canonical format ({wanted})"))
        }
        _ => Some(format!("{path}: non-standard IP address {given} {INVALID_LATER}: use {wanted}")),
    }
}

/// Words what [`warn_of_ip`] or [`warn_of_cidr`] gave as the release does.
pub fn reword(warning: String, release: Release) -> String {
    let is_it = release.has(Change::OddAddressesInvalid) && warning.contains(": non-standard ");
    if is_it { warning.replacen(INVALID_LATER, "is invalid", 1) } else { warning }
}

/// Given, for each address of a list, whether it is IPv4.
pub fn is_one_family_twice(families: &[bool]) -> bool {
    families.len() > 2 || families.len() == 2 && families[0] == families[1]
}

pub fn warn_of_cidr(path: impl Display, text: &str) -> Vec<String> {
    let Some(range) = Network::parse_lax(text) else { return Vec::new() };
    let (given, whole, mut found) = (go::quote(text), range.masked(), Vec::new());
    // With bits set beyond its prefix, it could as well mean one address.
    if whole != range {
        let meanings = format!(r#"should be "{whole}" or "{}/{}"?"#, range.address(), range.width());
        found.push(format!("{path}: CIDR value {given} is ambiguous in this context ({meanings})"));
    }
    if odd_spelling(text).is_some() {
        found.push(format!(r#"{path}: non-standard CIDR value {given} {INVALID_LATER}: use "{whole}""#));
    } else if found.is_empty() && range.to_string() != text {
        found.push(format!(r#"{path}: IPv6 CIDR value {given} should be in RFC 5952 canonical format ("{range}")"#));
    }
    found
}

fn odd_spelling(range: &str) -> Option<&'static str> {
    let written = range.split_once('/').filter(|(_, prefix)| *prefix == "0" || !prefix.starts_with('0'));
    match written.and_then(|(address, _)| address.parse::<IpAddr>().ok()) {
        None => Some("must not have leading 0s in IP or prefix length"),
        Some(address) => (address != address.to_canonical()).then_some("must not have an IPv4-mapped IPv6 address"),
    }
}
