//! The ranges from which cluster IPs and node ports come.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::ops::RangeInclusive;
use std::str::FromStr;

use crdplane_object::ip::Network;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RangeError {
    #[error(
        "expected an IPv4 range with a prefix of 8 to 30 bits, such as 10.96.0.0/16, an IPv6 range with one of 48 to 126, or one of each with a comma between"
    )]
    Addresses,
    #[error("expected a range of ports, such as 30000-32767")]
    Ports,
}

/// A block of addresses of one family.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Block {
    network: IpAddr,
    host_bits: u32,
}

impl Block {
    pub const fn family(self) -> &'static str {
        if self.network.is_ipv4() { "IPv4" } else { "IPv6" }
    }

    pub(crate) const fn network(self) -> IpAddr {
        self.network
    }

    /// The address at this distance from the network's own.
    pub fn address(self, offset: u128) -> IpAddr {
        match self.network {
            IpAddr::V4(network) => Ipv4Addr::from_bits(network.to_bits() | offset as u32).into(),
            IpAddr::V6(network) => Ipv6Addr::from_bits(network.to_bits() | offset).into(),
        }
    }

    /// The offsets of all but the network's own address and, in IPv4, the broadcast address.
    pub(crate) fn hosts(self) -> RangeInclusive<u128> {
        1..=(1 << self.host_bits) - 1 - u128::from(self.network.is_ipv4())
    }

    pub(crate) fn has_host(self, address: IpAddr) -> bool {
        (self.address(1)..=self.address(*self.hosts().end())).contains(&address)
    }

    pub(crate) fn set_aside(self) -> u128 {
        (1_u128 << self.host_bits >> 4_u32).clamp(16, 256)
    }
}

impl FromStr for Block {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        let network = Network::parse(text).map_err(|_| RangeError::Addresses)?.masked();
        match (network.address(), network.prefix()) {
            (IpAddr::V4(_), 8..=30) | (IpAddr::V6(_), 48..=126) => {
                Ok(Self { network: network.address(), host_bits: (network.width() - network.prefix()).into() })
            }
            _ => Err(RangeError::Addresses),
        }
    }
}

impl fmt::Display for Block {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.network, if self.network.is_ipv4() { 32 } else { 128 } - self.host_bits)
    }
}

/// A block of the cluster's default family, and in a dual-stack cluster one of the other.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AddressRange {
    pub primary: Block,
    secondary: Option<Block>,
}

impl Default for AddressRange {
    fn default() -> Self {
        Self { primary: Block { network: Ipv4Addr::new(10, 0, 0, 0).into(), host_bits: 8 }, secondary: None }
    }
}

impl AddressRange {
    pub fn blocks(self) -> impl Iterator<Item = Block> {
        [self.primary].into_iter().chain(self.secondary)
    }
}

impl FromStr for AddressRange {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        match text.split(',').map(str::parse).collect::<Result<Vec<Block>, _>>()?[..] {
            [primary] => Ok(Self { primary, secondary: None }),
            [primary, other] if primary.family() != other.family() => Ok(Self { primary, secondary: Some(other) }),
            _ => Err(RangeError::Addresses),
        }
    }
}

impl fmt::Display for AddressRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.primary)?;
        self.secondary.map_or(Ok(()), |block| write!(f, ",{block}"))
    }
}

/// Ports from a first to a last.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct PortRange(u16, u16);

impl Default for PortRange {
    fn default() -> Self {
        Self(30000, 32767)
    }
}

impl PortRange {
    pub(crate) fn ports(self) -> RangeInclusive<u128> {
        self.0.into()..=self.1.into()
    }

    pub(crate) fn set_aside(self) -> u128 {
        ((u128::from(self.1 - self.0) + 1) / 32).clamp(16, 128)
    }
}

impl FromStr for PortRange {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        match text.split_once('-').map(|(first, last)| (first.parse(), last.parse())) {
            Some((Ok(first @ 1..), Ok(last))) if first <= last => Ok(Self(first, last)),
            _ => Err(RangeError::Ports),
        }
    }
}

impl fmt::Display for PortRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.0, self.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_leaves_out_its_own_and_its_broadcast_address() {
        let range: AddressRange = "10.96.3.4/16,fd00::1/112".parse().unwrap();
        let ends =
            range.blocks().flat_map(|block| [1, *block.hosts().end()].map(|offset| block.address(offset).to_string()));
        assert_eq!(range.to_string(), "10.96.0.0/16,fd00::/112");
        assert_eq!(ends.collect::<Vec<_>>(), ["10.96.0.1", "10.96.255.254", "fd00::1", "fd00::ffff"]);
    }

    #[test]
    fn what_is_no_range_is_refused() {
        for text in ["10.0.0.0", "10.0.0.0/31", "10.0.0.0/0", "fd00::/8", "10.0.0.0/24,10.1.0.0/24"] {
            assert_eq!(text.parse::<AddressRange>(), Err(RangeError::Addresses), "{text}");
        }
        for text in ["30000", "0-10", "5-4", "1-65536"] {
            assert_eq!(text.parse::<PortRange>(), Err(RangeError::Ports), "{text}");
        }
    }
}
