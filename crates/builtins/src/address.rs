//! IP addresses and ranges in the older fields, which tolerate leading zeros with a warning.

use std::fmt::Display;
use std::net::IpAddr;

use crdplane_object::go;
use crdplane_object::ip::{Network, parse_lax};

use crate::check::At;

pub fn parse(text: &str) -> Option<IpAddr> {
    parse_lax(text).map(|address| address.to_canonical())
}

impl At<'_> {
    pub fn ip(&self) -> Option<IpAddr> {
        parse(self.text()).or_else(|| {
            self.invalid("must be a valid IP address, (e.g. 10.9.8.7 or 2001:db8::ffff)");
            None
        })
    }

    pub fn cidr(&self) -> Option<Network> {
        Network::parse_lax(self.text()).or_else(|| {
            self.invalid("must be a valid CIDR value, (e.g. 10.9.8.0/24 or 2001:db8::/64)");
            None
        })
    }

    /// The newer fields take only the canonical form.
    pub fn strict_ip(&self) -> Option<IpAddr> {
        let address = self.ip()?;
        match self.text().parse::<IpAddr>() {
            _ if address.to_string() == self.text() => return Some(address),
            Err(_) => self.invalid("must not have leading 0s"),
            Ok(given) if given != address => self.invalid("must not be an IPv4-mapped IPv6 address"),
            Ok(_) => self.not_canonical(address),
        }
        None
    }

    pub fn strict_cidr(&self) {
        match self.cidr() {
            Some(_) if Network::parse(self.text()).is_err() => {
                self.invalid("must not have leading 0s in IP or prefix length")
            }
            Some(range) if range != range.masked() => self.invalid("must not have bits set beyond the prefix length"),
            Some(range) if range.to_string() != self.text() => self.not_canonical(range),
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
        let Some(address) = self.ip() else { return self.invalid("must be a valid IP address") };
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
        _ => Some(format!(
            "{path}: non-standard IP address {given} will be considered invalid in a future Kubernetes release: use {wanted}"
        )),
    }
}

/// Given, for each address of a list, whether it is IPv4.
pub fn is_one_family_twice(families: &[bool]) -> bool {
    families.len() > 2 || families.len() == 2 && families[0] == families[1]
}

/// A range with bits set beyond its prefix could as well mean one address.
pub fn warn_of_cidr(path: impl Display, text: &str) -> Option<String> {
    let range = Network::parse_lax(text)?;
    let meanings = format!(r#"should be "{}" or "{}/{}"?"#, range.masked(), range.address(), range.width());
    (range.masked() != range)
        .then(|| format!("{path}: CIDR value {} is ambiguous in this context ({meanings})", go::quote(text)))
}
