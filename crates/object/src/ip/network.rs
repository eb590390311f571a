//! A block of addresses, in CIDR notation.

use std::fmt;
use std::net::IpAddr;

use ipnet::IpNet;

use super::lax::{decimal, parse_lax};
use crate::go::quote;

/// The address may have bits set beyond the prefix.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Network(IpNet);

impl Network {
    /// `None` if the prefix is longer than the address.
    pub fn new(address: IpAddr, prefix: u8) -> Option<Self> {
        IpNet::new(address, prefix).ok().map(Self)
    }

    /// As Go's `netip` reads one, with its reason for a refusal.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (host, length) = text.rsplit_once('/').ok_or("no '/'")?;
        let address = super::parse(host)?;
        if host.contains('%') {
            return Err("IPv6 zones cannot be present in a prefix".to_owned());
        }
        let prefix = length.parse::<i64>().ok().filter(|_| length == "0" || !length.starts_with(['0', '+', '-']));
        let prefix = prefix.ok_or_else(|| format!("bad bits after slash: {}", quote(length)))?;
        u8::try_from(prefix)
            .ok()
            .and_then(|prefix| Self::new(address, prefix))
            .ok_or("prefix length out of range".into())
    }

    /// With leading zeros, as [`parse_lax`] allows them.
    pub fn parse_lax(text: &str) -> Option<Self> {
        let (address, prefix) = text.split_once('/')?;
        Self::new(parse_lax(address)?, decimal(prefix)?)
    }

    pub fn address(self) -> IpAddr {
        self.0.addr()
    }

    pub fn prefix(self) -> u8 {
        self.0.prefix_len()
    }

    /// The length of its addresses in bits.
    pub fn width(self) -> u8 {
        self.0.max_prefix_len()
    }

    /// Without the bits beyond the prefix.
    #[must_use]
    pub fn masked(self) -> Self {
        Self(self.0.trunc())
    }

    pub fn contains(self, address: IpAddr) -> bool {
        self.0.contains(&address)
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
