//! IP addresses and networks.

use std::net::{IpAddr, Ipv4Addr};

use crdplane_object::go::quote;
use crdplane_object::ip::Network;

use super::{Library, Run, accessor};
use crate::cost::Cost;
use crate::error::fail;
use crate::value::Opaque;
use crate::{EvalError, Outcome, Val};

pub(crate) const IP: &str = "net.IP";
pub(crate) const CIDR: &str = "net.CIDR";
const BAD_NETWORK: &str = "network address parse error during conversion from string";

accessor!(ip: Ip(IpAddr));
accessor!(cidr: Cidr(Network));

pub(super) fn declare(library: &mut Library) {
    let parsers: [(_, _, _, Run); 5] = [
        ("ip", "string -> ip", 1.0, |args| Ok(Opaque::Ip(parse_ip(args[0].text())?).into())),
        ("isIP", "string -> bool", 1.0, |args| Ok(parse_ip(args[0].text()).is_ok().into())),
        ("ip.isCanonical", "string -> bool", 2.0, |args| {
            Ok((parse_ip(args[0].text())?.to_string() == args[0].text()).into())
        }),
        ("cidr", "string -> cidr", 1.0, |args| Ok(Opaque::Cidr(parse_cidr(args[0].text())?).into())),
        ("isCIDR", "string -> bool", 1.0, |args| Ok(parse_cidr(args[0].text()).is_ok().into())),
    ];
    for (name, signature, passes, run) in parsers {
        library.function(name, signature, run).costs(Cost::Parse(passes));
    }
    library.function("string", "ip -> string", |args| Ok(ip(&args[0])?.to_string().into()));
    library.function("string", "cidr -> string", |args| cidr(&args[0]).map(|cidr| cidr.to_string().into()));
    library.method("family", "ip -> int", |args| Ok(Val::Int(if ip(&args[0])?.is_ipv4() { 4 } else { 6 })));
    library.method("isUnspecified", "ip -> bool", |args| Ok(ip(&args[0])?.is_unspecified().into()));
    library.method("isLoopback", "ip -> bool", |args| Ok(ip(&args[0])?.is_loopback().into()));
    library.method("isLinkLocalUnicast", "ip -> bool", |args| Ok(is_link_local(*ip(&args[0])?).into()));
    library.method("isLinkLocalMulticast", "ip -> bool", |args| {
        Ok(Val::Bool(match ip(&args[0])? {
            IpAddr::V4(address) => matches!(address.octets(), [224, 0, 0, _]),
            IpAddr::V6(address) => address.segments()[0] & 0xff0f == 0xff02,
        }))
    });
    library.method("isGlobalUnicast", "ip -> bool", |args| {
        let address = *ip(&args[0])?;
        let special =
            address.is_unspecified() || address.is_loopback() || address.is_multicast() || is_link_local(address);
        Ok((!special && address != Ipv4Addr::BROADCAST).into())
    });
    library.method("ip", "cidr -> ip", |args| Ok(Opaque::Ip(cidr(&args[0])?.address()).into()));
    library.method("prefixLength", "cidr -> int", |args| Ok(Val::Int(cidr(&args[0])?.prefix().into())));
    library.method("masked", "cidr -> cidr", |args| cidr(&args[0]).map(|cidr| Opaque::Cidr(cidr.masked()).into()));
    let tests: [(_, _, _, Run); 2] =
        [("containsIP", "ip", false, contains_ip), ("containsCIDR", "cidr", true, contains_cidr)];
    for (name, other, subnet, run) in tests {
        library.method(name, "cidr, string -> bool", run).costs(Cost::Network { subnet, text: true });
        library.method(name, &format!("cidr, {other} -> bool"), run).costs(Cost::Network { subnet, text: false });
    }
}

pub(crate) const fn bits(address: IpAddr) -> u32 {
    if address.is_ipv4() { 32 } else { 128 }
}

const fn is_link_local(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

/// Kubernetes loses the reason why a string is no address.
fn contains_ip<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let address = ip(&args[1]).copied().or_else(|refusal| parse_ip(args[1].text()).map_err(|_| refusal))?;
    Ok(cidr(&args[0])?.contains(address).into())
}

fn contains_cidr<'a>(args: &[Val<'a>]) -> Outcome<'a> {
    let (outer, inner) = (cidr(&args[0])?, args[1].as_str().map_or_else(|| cidr(&args[1]).copied(), parse_cidr)?);
    Ok((outer.prefix() <= inner.prefix() && outer.contains(inner.address())).into())
}

fn parse_ip(text: &str) -> Result<IpAddr, EvalError> {
    match crdplane_object::ip::parse(text) {
        Err(why) => fail!("IP Address {} parse error during conversion from string: {why}", quote(text)),
        Ok(_) if text.contains('%') => fail!("IP address {} with zone value is not allowed", quote(text)),
        Ok(address) if address != address.to_canonical() => {
            fail!("IPv4-mapped IPv6 address {} is not allowed", quote(text))
        }
        Ok(address) => Ok(address),
    }
}

fn parse_cidr(text: &str) -> Result<Network, EvalError> {
    match Network::parse(text) {
        Err(why) => fail!("{BAD_NETWORK}: {BAD_NETWORK}: netip.ParsePrefix({}): {why}", quote(text)),
        Ok(cidr) if cidr.address() != cidr.address().to_canonical() => {
            fail!("{BAD_NETWORK}: IPv4-mapped IPv6 address {} is not allowed", quote(text))
        }
        Ok(cidr) => Ok(cidr),
    }
}
