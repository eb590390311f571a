//! One stored claim for each cluster IP and node port, so that no two Services get the same one, on any replica.
//!
//! A claim is written first, and the Service commits only while the claim is unchanged. A claim that its Service does
//! not use, after a crash say, may be taken over while that Service is unchanged. So no timer and no repair is needed.

use std::collections::BTreeSet;
use std::net::IpAddr;

use crdplane_builtins::parse_ip;
use crdplane_object::{Value, value};
use crdplane_store::{CommitError, Guard, Key, Object, Op, Write};
use futures_util::future::join_all;

use crate::cluster::Cluster;
use crate::resources::SERVICES;

const ADDRESSES: &str = "ipaddresses.networking.k8s.io";
/// Stored only; no API serves it.
const PORTS: &str = "nodeports";
const MANAGER_LABEL: &str = "ipaddress.kubernetes.io/managed-by";
const MANAGER: &str = "ipallocator.k8s.io";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Slot {
    Address(IpAddr),
    Port(u128),
}

fn slots_of(service: &Object) -> BTreeSet<Slot> {
    let service = service.value();
    let spec = &service["spec"];
    let addresses = spec["clusterIPs"].strings().filter_map(parse_ip).map(Slot::Address);
    let ports = spec["ports"].items().iter().map(|port| &port["nodePort"]).chain([&spec["healthCheckNodePort"]]);
    let ports = ports.filter(|_| spec["type"] != "ExternalName").filter_map(|port| port.as_i64()?.try_into().ok());
    addresses.chain(ports.map(Slot::Port)).collect()
}

impl Slot {
    fn key(self) -> Key {
        match self {
            Self::Address(address) => Key::new(ADDRESSES, "", address.to_string()),
            Self::Port(port) => Key::new(PORTS, "", port.to_string()),
        }
    }

    pub fn is_claimed(self, cluster: &Cluster) -> bool {
        cluster.store.cached(&self.key()).is_some()
    }

    pub fn is_held(self, cluster: &Cluster) -> bool {
        cluster.store.cached(&self.key()).is_some_and(|claim| self.while_unused(cluster, &claim).is_none())
    }

    /// If the claim's Service does not use it: the guard under which that stays so.
    fn while_unused(self, cluster: &Cluster, claim: &Object) -> Option<Guard> {
        let content = Some(claim).filter(|claim| claim.meta().labels.get(MANAGER_LABEL) == Some(MANAGER))?.value();
        let parent = &content["spec"]["parentRef"];
        let key = Key::new(SERVICES, parent["namespace"].text(), parent["name"].text());
        match cluster.store.cached(&key) {
            None => Some(Guard::Absent(key)),
            Some(service) => (!slots_of(&service).contains(&self)).then(|| Guard::At(key, service.revision())),
        }
    }

    fn claim_for(self, service: &Key) -> Value {
        let family = if matches!(self, Self::Address(IpAddr::V6(_))) { "IPv6" } else { "IPv4" };
        let labels = value!({"ipaddress.kubernetes.io/ip-family": family, MANAGER_LABEL: MANAGER});
        let mut claim = value!({
            "metadata": {"labels": labels},
            "spec": {"parentRef": {"resource": SERVICES, "namespace": &service.namespace, "name": &service.name}},
        });
        if let Self::Address(_) = self {
            claim.set("apiVersion", "networking.k8s.io/v1");
            claim.set("kind", "IPAddress");
        }
        claim
    }

    async fn take(self, cluster: &Cluster, service: &Key) -> Result<Guard, CommitError> {
        let record = cluster.new_record(&self.key(), self.claim_for(service));
        let write = match cluster.store.get(&self.key()).await? {
            None => Write::create(self.key(), record),
            Some(claim) => {
                let unused = self.while_unused(cluster, &claim).ok_or(CommitError::Conflict)?;
                Write::update(self.key(), claim.revision(), record).guard(unused)
            }
        };
        Ok(Guard::At(self.key(), cluster.commit(write).await?.revision()))
    }

    async fn release(self, cluster: &Cluster) {
        let Some(claim) = cluster.store.cached(&self.key()) else { return };
        let Some(unused) = self.while_unused(cluster, &claim) else { return };
        // A claim that stays behind is free all the same.
        let _ = cluster.commit(Write::delete(self.key(), claim.revision()).guard(unused)).await;
    }
}

/// What one write to a Service has claimed, and what it gives up.
pub struct Claims {
    taken: Vec<Slot>,
    given_up: Vec<Slot>,
}

impl Claims {
    /// Claims what `write` adds to the Service, and makes it depend on that. If another Service came first to one of
    /// its slots, this fails as a lost swap does.
    pub async fn take(cluster: &Cluster, write: &mut Write, current: Option<&Object>) -> Result<Self, CommitError> {
        let (key, before) = (&write.key, current.map(slots_of).unwrap_or_default());
        let after = match &write.op {
            Op::Put(record) => slots_of(&Object::new(key.clone(), record.clone(), 0)),
            Op::Delete(_) => BTreeSet::new(),
        };
        let wanted: Vec<_> = after.difference(&before).copied().collect();
        let guards = join_all(wanted.iter().map(|slot| slot.take(cluster, key))).await;
        let taken = wanted.into_iter().zip(&guards).filter(|(_, guard)| guard.is_ok()).map(|(slot, _)| slot).collect();
        let claims = Self { taken, given_up: before.difference(&after).copied().collect() };
        match guards.into_iter().collect::<Result<Vec<_>, _>>() {
            Ok(guards) => write.guards.extend(guards),
            Err(error) => return claims.settle(cluster, Err(error)).await,
        }
        Ok(claims)
    }

    /// Releases the claims that the write's `outcome` leaves unused, and passes that on.
    pub async fn settle<T>(self, cluster: &Cluster, outcome: Result<T, CommitError>) -> Result<T, CommitError> {
        let unused = if outcome.is_ok() { self.given_up } else { self.taken };
        join_all(unused.into_iter().map(|slot| slot.release(cluster))).await;
        outcome
    }
}
