//! The ranges from which cluster IPs and node ports come.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr};
use std::ops::RangeInclusive;
use std::str::FromStr;

use crdplane_object::ip::Network;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum RangeError {
    #[error("expected one IPv4 range with a prefix of 8 to 30 bits, such as 10.96.0.0/16")]
    Addresses,
    #[error("expected a range of ports, such as 30000-32767")]
    Ports,
}

/// A block of IPv4 addresses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct AddressRange {
    network: u32,
    prefix: u32,
}

impl Default for AddressRange {
    fn default() -> Self {
        Self { network: Ipv4Addr::new(10, 0, 0, 0).to_bits(), prefix: 24 }
    }
}

impl AddressRange {
    pub(crate) const fn network(self) -> Ipv4Addr {
        Ipv4Addr::from_bits(self.network)
    }

    /// All but the network's own address and the broadcast address.
    pub const fn hosts(self) -> RangeInclusive<u32> {
        self.network + 1..=(self.network | u32::MAX >> self.prefix) - 1
    }

    pub(crate) fn set_aside(self) -> u32 {
        (1 << (32 - self.prefix) >> 4_u32).clamp(16, 256)
    }
}

impl FromStr for AddressRange {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        let network = Network::parse(text).map_err(|_| RangeError::Addresses)?.masked();
        match (network.address(), network.prefix()) {
            (IpAddr::V4(address), prefix @ 8..=30) => Ok(Self { network: address.to_bits(), prefix: prefix.into() }),
            _ => Err(RangeError::Addresses),
        }
    }
}

impl fmt::Display for AddressRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.network(), self.prefix)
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
    pub(crate) fn ports(self) -> RangeInclusive<u32> {
        self.0.into()..=self.1.into()
    }

    pub(crate) fn set_aside(self) -> u32 {
        ((u32::from(self.1 - self.0) + 1) / 32).clamp(16, 128)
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
    fn a_block_leaves_out_its_two_ends() {
        let range: AddressRange = "10.96.3.4/16".parse().unwrap();
        let (first, last) = range.hosts().into_inner();
        assert_eq!(range.to_string(), "10.96.0.0/16");
        assert_eq!([first, last].map(|bits| Ipv4Addr::from(bits).to_string()), ["10.96.0.1", "10.96.255.254"]);
    }

    #[test]
    fn what_is_no_range_is_refused() {
        for text in ["10.0.0.0", "10.0.0.0/31", "10.0.0.0/0", "fd00::/108", "10.0.0.0/24,10.1.0.0/24"] {
            assert_eq!(text.parse::<AddressRange>(), Err(RangeError::Addresses), "{text}");
        }
        for text in ["30000", "0-10", "5-4", "1-65536"] {
            assert_eq!(text.parse::<PortRange>(), Err(RangeError::Ports), "{text}");
        }
    }
}
