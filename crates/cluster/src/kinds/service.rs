//! Gives a Service its cluster IP and node ports. [`Claims`] then secure them as the Service is committed.

mod claims;
mod ranges;

use std::collections::{HashMap, HashSet};
use std::net::{IpAddr, Ipv4Addr};
use std::ops::RangeInclusive;
use std::sync::Arc;

use async_trait::async_trait;
use crdplane_builtins::parse_ip;
use crdplane_object::{ApiError, FieldError, Value};
use crdplane_store::{Object, Write};

pub use self::claims::Claims;
use self::claims::Slot;
pub use self::ranges::{AddressRange, PortRange, RangeError};
use crate::call::Call;
use crate::hook::{Committed, Hook};
use crate::resources::{SERVICE_RANGES, SERVICES};

/// On a dry run, node ports are counted on from here.
const DRY_RUN_PORT: i64 = 32768;

#[derive(Debug, Clone, Copy, Default)]
pub struct Allocator {
    /// The range of the first start. Addresses come from the stored ServiceCIDRs.
    pub addresses: AddressRange,
    pub node_ports: PortRange,
}

/// A new Service is validated with its addresses, and a changed one before it gets more.
#[async_trait]
impl Hook for Allocator {
    fn resources(&self) -> &'static [&'static str] {
        &[SERVICES]
    }

    fn before_validation(&self, call: &Call<'_>, service: &mut Value, old: Option<&Value>) -> Result<(), ApiError> {
        match old {
            None => Allocation { call, ranges: *self }.allocate(service, None),
            Some(_) if call.subresource.is_empty() => check_distinct_ports(&service["spec"]),
            Some(_) => Ok(()),
        }
    }

    fn after_validation(&self, call: &Call<'_>, service: &mut Value, old: Option<&Value>) -> Result<(), ApiError> {
        if old.is_none() || !call.subresource.is_empty() {
            return Ok(());
        }
        Allocation { call, ranges: *self }.allocate(service, old)
    }

    async fn commit(&self, call: &Call<'_>, mut write: Write, current: Option<&Arc<Object>>) -> Committed {
        let claims = Claims::take(call.cluster, &mut write, current.map(Arc::as_ref)).await?;
        claims.settle(call.cluster, call.cluster.store.commit(write).await).await
    }
}

/// What one write gives its Service.
struct Allocation<'a> {
    call: &'a Call<'a>,
    ranges: Allocator,
}

impl Allocation<'_> {
    /// Fills in what a prepared Service lacks, and refuses what it cannot have.
    fn allocate(&self, service: &mut Value, old: Option<&Value>) -> Result<(), ApiError> {
        let (spec, old) = (service.entry("spec"), old.map(|old| &old["spec"]));
        if spec["type"] != "ExternalName" && old.is_none_or(|old| old["type"] == "ExternalName") {
            self.allocate_address(spec)?;
        }
        let mut ports = Ports { of: self, taken: HashSet::new(), last: DRY_RUN_PORT };
        if matches!(spec["type"].text(), "NodePort" | "LoadBalancer") {
            ports.for_traffic(spec, old)?;
        }
        let has_health_check =
            |spec: &Value| spec["type"] == "LoadBalancer" && spec["externalTrafficPolicy"] == "Local";
        if has_health_check(spec) && !old.is_some_and(has_health_check) {
            ports.for_health_check(spec)?;
        }
        Ok(())
    }

    fn allocate_address(&self, spec: &mut Value) -> Result<(), ApiError> {
        let stored = self.call.cluster.store.cached_list(SERVICE_RANGES, None).filter(|range| !range.meta().deleting);
        let stored: Vec<_> = stored.map(|range| range.value()).collect();
        let ranges: Vec<AddressRange> = stored
            .iter()
            .flat_map(|range| range["spec"]["cidrs"].strings())
            .filter_map(|text| text.parse().ok())
            .collect();
        let main = self.ranges.addresses;
        if let Some(wanted) = spec["clusterIPs"][0].as_str() {
            // Validation refuses whatever else is not an IPv4 address.
            let Some(IpAddr::V4(address)) = parse_ip(wanted) else { return Ok(()) };
            let why = match ranges.iter().any(|range| range.hosts().contains(&address.to_bits())) {
                false if self.call.dry_run => {
                    format!("the provided IP ({address}) is not in the valid range. The range of valid IPs is {main}")
                }
                false => "the provided network does not match the current range".to_owned(),
                true if !self.call.dry_run && Slot::Address(address).is_held(self.call.cluster) => {
                    "provided IP is already allocated".to_owned()
                }
                true => return Ok(()),
            };
            let detail = format!("failed to allocate IP {wanted}: {why}");
            return Err(self.refuse(FieldError::invalid("spec.clusterIPs", &spec["clusterIPs"], detail)));
        }
        let free = |range: &AddressRange| {
            self.find_free(range.hosts(), range.set_aside(), |bits| Some(Slot::Address(bits.into())))
        };
        let address =
            if self.call.dry_run { Some(main.network()) } else { ranges.iter().find_map(free).map(Ipv4Addr::from) };
        let address =
            address.ok_or_else(|| ApiError::internal("failed to allocate a serviceIP: range is full"))?.to_string();
        spec.set("clusterIPs", vec![Value::from(address.as_str())]);
        spec.set("clusterIP", address);
        Ok(())
    }

    /// A random free number. The first `set_aside` of the range are left, while others last, to those who ask by number.
    fn find_free(&self, range: RangeInclusive<u32>, set_aside: u32, slot: impl Fn(u32) -> Option<Slot>) -> Option<u32> {
        let (first, last) = range.into_inner();
        let upper = first.saturating_add(set_aside).min(last);
        let start = fastrand::u32(upper..=last);
        let order = (start..=last).chain(upper..start).chain(first..upper);
        let unclaimed =
            order.clone().find(|&number| slot(number).is_some_and(|slot| !slot.is_claimed(self.call.cluster)));
        unclaimed.or_else(|| {
            order.into_iter().find(|&number| slot(number).is_some_and(|slot| !slot.is_held(self.call.cluster)))
        })
    }

    fn refuse(&self, error: FieldError) -> ApiError {
        ApiError::invalid(self.call.resource().qualified_kind(), self.call.name, vec![error])
    }
}

/// On an update Kubernetes finds this fault before validation does, and reports it as its own.
fn check_distinct_ports(spec: &Value) -> Result<(), ApiError> {
    let mut seen = HashSet::new();
    let ports = spec["ports"].items().iter().filter(|_| matches!(spec["type"].text(), "NodePort" | "LoadBalancer"));
    match ports
        .filter_map(|port| Some((port["protocol"].text(), port["nodePort"].as_i64()?)))
        .find(|port| !seen.insert(*port))
    {
        Some((protocol, number)) => Err(ApiError::unclassified(format!("duplicate nodePort: {{{protocol} {number}}}"))),
        None => Ok(()),
    }
}

/// The node ports that one write takes.
struct Ports<'a> {
    of: &'a Allocation<'a>,
    taken: HashSet<i64>,
    last: i64,
}

impl Ports<'_> {
    fn take(&mut self, port: i64) -> Result<i64, String> {
        let range = self.of.ranges.node_ports;
        let Some(number) = u32::try_from(port).ok().filter(|number| range.ports().contains(number)) else {
            // On a dry run Kubernetes asks only whether the port is in use.
            if self.of.call.dry_run {
                return Ok(port);
            }
            return Err(format!("provided port is not in the valid range. The range of valid ports is {range}"));
        };
        if Slot::Port(number).is_held(self.of.call.cluster) || !self.taken.insert(port) {
            return Err("provided port is already allocated".into());
        }
        self.last = port;
        Ok(port)
    }

    fn take_any(&mut self) -> Option<i64> {
        let range = self.of.ranges.node_ports;
        let slot = |number: u32| (!self.taken.contains(&number.into())).then_some(Slot::Port(number));
        self.last = if self.of.call.dry_run {
            self.last + 1
        } else {
            self.of.find_free(range.ports(), range.set_aside(), slot)?.into()
        };
        self.taken.insert(self.last);
        Some(self.last)
    }

    fn for_traffic(&mut self, spec: &mut Value, old: Option<&Value>) -> Result<(), ApiError> {
        let is_automatic = spec["allocateLoadBalancerNodePorts"].as_bool() != Some(false);
        let numbers = |port: &Value| Some((port["port"].as_i64(), port["nodePort"].as_i64()?));
        let held: HashSet<_> =
            old.iter().flat_map(|old| old["ports"].items()).filter_map(numbers).map(|it| it.1).collect();
        // On a new Service, the protocols of one port share a node port.
        let asked: HashMap<_, _> =
            spec["ports"].items().iter().rev().filter_map(numbers).filter(|_| old.is_none()).collect();
        let mut shared = HashMap::new();
        for (index, port) in spec.get_mut("ports").map(Value::items_mut).unwrap_or_default().iter_mut().enumerate() {
            let (number, given) = (port["port"].as_i64(), port["nodePort"].as_i64());
            let settled = shared.get(&number).copied();
            let node_port =
                match settled.map_or(asked.get(&number).copied().or(given), |settled| given.or(Some(settled))) {
                    _ if given.is_none() && !is_automatic => continue,
                    Some(wanted)
                        if settled == Some(wanted)
                            || old.is_some() && (held.contains(&wanted) || self.taken.contains(&wanted)) =>
                    {
                        wanted
                    }
                    Some(wanted) => (self.take(wanted)).map_err(|why| {
                        self.of.refuse(FieldError::invalid(format!("spec.ports[{index}].nodePort"), wanted, why))
                    })?,
                    None => self
                        .take_any()
                        .ok_or_else(|| ApiError::internal("failed to allocate a nodePort: range is full"))?,
                };
            port.set("nodePort", node_port);
            if old.is_none() {
                shared.entry(number).or_insert(node_port);
            }
        }
        Ok(())
    }

    fn for_health_check(&mut self, spec: &mut Value) -> Result<(), ApiError> {
        let port = match spec["healthCheckNodePort"].as_i64() {
            Some(wanted) => self
                .take(wanted)
                .map_err(|why| format!("failed to allocate requested HealthCheck NodePort {wanted}: {why}")),
            None => self.take_any().ok_or_else(|| "failed to allocate a HealthCheck NodePort 0: range is full".into()),
        };
        spec.set("healthCheckNodePort", port.map_err(ApiError::internal)?);
        Ok(())
    }
}
