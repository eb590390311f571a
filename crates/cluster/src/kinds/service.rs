//! Gives a Service its cluster IPs and node ports. [`Claims`] then secure them as the Service is committed.

mod claims;
mod ranges;

use std::collections::{HashMap, HashSet};

use std::ops::RangeInclusive;
use std::sync::Arc;

use async_trait::async_trait;
use crdplane_builtins::{parse_ip, settle_ip_families};
use crdplane_object::{ApiError, FieldError, Value};
use crdplane_store::{Key, Object, Write};

pub use self::claims::Claims;
use self::claims::Slot;
use self::ranges::Block;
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

/// A Service is validated with what it is given here.
#[async_trait]
impl Hook for Allocator {
    fn resources(&self) -> &'static [&'static str] {
        &[SERVICES]
    }

    fn before_validation(&self, call: &Call<'_>, service: &mut Value, old: Option<&Value>) -> Result<(), ApiError> {
        if !call.subresource.is_empty() {
            return Ok(());
        }
        // The range of the first start says which families the cluster has.
        let first = call.cluster.store.cached(&Key::new(SERVICE_RANGES, "", "kubernetes")).map(|range| range.value());
        let addresses =
            first.and_then(|range| range["spec"]["cidrs"].strings().collect::<Vec<_>>().join(",").parse().ok());
        Allocation { call, ranges: Self { addresses: addresses.unwrap_or(self.addresses), ..*self } }
            .allocate(service, old)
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
    /// Fills in what a Service lacks, and refuses what it cannot have.
    fn allocate(&self, service: &mut Value, old: Option<&Value>) -> Result<(), ApiError> {
        let families: Vec<_> = self.ranges.addresses.blocks().map(Block::family).collect();
        settle_ip_families(service, old, &families, self.call.cluster.release())
            .map_err(|errors| ApiError::invalid(self.call.resource().qualified_kind(), self.call.name, errors))?;
        let (spec, old) = (service.entry("spec"), old.map(|old| &old["spec"]));
        // Validation refuses any change to the addresses that it has.
        let held = old.map_or(0, |old| if old["clusterIP"] == "None" { 2 } else { old["clusterIPs"].items().len() });
        if spec["type"] != "ExternalName" && spec["clusterIP"] != "None" {
            (held..spec["ipFamilies"].items().len()).try_for_each(|index| self.allocate_address(spec, index))?;
        }
        if old.is_some() {
            check_distinct_ports(spec)?;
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

    /// The address of the family at `index`.
    fn allocate_address(&self, spec: &mut Value, index: usize) -> Result<(), ApiError> {
        let Some(main) = self.ranges.addresses.blocks().find(|block| spec["ipFamilies"][index] == block.family())
        else {
            return Ok(());
        };
        let stored = self.call.cluster.store.cached_list(SERVICE_RANGES, None).filter(|range| !range.meta().deleting);
        let stored: Vec<_> = stored.map(|range| range.value()).collect();
        let blocks = stored
            .iter()
            .flat_map(|range| range["spec"]["cidrs"].strings())
            .filter_map(|text| text.parse::<Block>().ok());
        let ranges: Vec<_> = blocks.filter(|block| block.family() == main.family()).collect();
        if let Some((wanted, address)) =
            spec["clusterIPs"][index].as_str().and_then(|text| Some((text, parse_ip(text)?)))
        {
            let why = match ranges.iter().any(|range| range.has_host(address)) {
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
        let free = |range: &Block| {
            let offset =
                self.find_free(range.hosts(), range.set_aside(), |offset| Some(Slot::Address(range.address(offset))));
            offset.map(|offset| range.address(offset))
        };
        let address = if self.call.dry_run { Some(main.network()) } else { ranges.iter().find_map(free) };
        let address =
            address.ok_or_else(|| ApiError::internal("failed to allocate a serviceIP: range is full"))?.to_string();
        spec.entry("clusterIPs").make_list().push(address.as_str().into());
        if index == 0 {
            spec.set("clusterIP", address);
        }
        Ok(())
    }

    /// A random free number. The first `set_aside` of the range are left, while others last, to those who ask by number.
    fn find_free(
        &self,
        range: RangeInclusive<u128>,
        set_aside: u128,
        slot: impl Fn(u128) -> Option<Slot>,
    ) -> Option<u128> {
        let (first, last) = range.into_inner();
        let upper = first.saturating_add(set_aside).min(last);
        let start = fastrand::u128(upper..=last);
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
        let Some(number) = u128::try_from(port).ok().filter(|number| range.ports().contains(number)) else {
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
        let slot = |number: u128| (!self.taken.contains(&(number as i64))).then_some(Slot::Port(number));
        self.last = if self.of.call.dry_run {
            self.last + 1
        } else {
            self.of.find_free(range.ports(), range.set_aside(), slot)? as i64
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
