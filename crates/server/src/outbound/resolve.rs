//! Where a Service can be reached. There is no cluster network, so its cluster IP is never dialled.

use std::str::FromStr;
use std::sync::Arc;

use crdplane_cluster::CallError;
use crdplane_controllers::{Runtime, is_pod_address};
use crdplane_object::Value;
use crdplane_store::{Key, Store};

/// `NAMESPACE/NAME=HOST:PORT`: an address that stands in for a Service.
#[derive(Debug, Clone)]
pub struct ServiceAddress {
    namespace: String,
    name: String,
    address: String,
}

impl FromStr for ServiceAddress {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let (service, address) = text.split_once('=')?;
            let (namespace, name) = service.split_once('/')?;
            address.parse::<http::uri::Authority>().ok()?.port()?;
            Some(Self { namespace: namespace.into(), name: name.into(), address: address.into() })
        };
        parse().ok_or("expected NAMESPACE/NAME=HOST:PORT")
    }
}

/// The addresses of the simulation's Pods, which lead somewhere only if a runtime runs the Pod.
pub struct PodNetwork(pub Option<Arc<dyn Runtime>>);

pub struct Resolver {
    store: Store,
    told: Vec<ServiceAddress>,
    pods: Option<PodNetwork>,
}

impl Resolver {
    pub const fn new(store: Store, told: Vec<ServiceAddress>, pods: Option<PodNetwork>) -> Self {
        Self { store, told, pods }
    }

    fn reach(&self, host: &str, port: i64) -> Option<String> {
        match self.pods.as_ref().filter(|_| is_pod_address(host)) {
            Some(PodNetwork(runtime)) => Some(runtime.as_ref()?.reach(host, port.try_into().ok()?, false)?.to_string()),
            None => Some(join(host, port)),
        }
    }

    /// `host:port` for the Service's `port`: what the server was told, its ExternalName, or one of its endpoints.
    pub fn resolve(&self, namespace: &str, name: &str, port: i64) -> Result<String, CallError> {
        if let Some(told) = self.told.iter().find(|told| told.namespace == namespace && told.name == name) {
            return Ok(told.address.clone());
        }
        let unserved = || CallError::Unserved { namespace: namespace.into(), name: name.into() };
        let service = self.store.cached(&Key::new("services", namespace, name)).ok_or_else(unserved)?.value();
        if service["spec"]["type"] == "ExternalName" {
            return Ok(join(service["spec"]["externalName"].text(), port));
        }
        let listed = service["spec"]["ports"].items().iter().find(|listed| listed["port"].as_i64() == Some(port));
        let port_name = listed.ok_or_else(unserved)?["name"].text();
        let target_port =
            |ports: &Value| ports.items().iter().find(|port| port["name"].text() == port_name)?["port"].as_i64();

        let mut addresses = Vec::new();
        let slices = self.store.cached_list("endpointslices.discovery.k8s.io", Some(namespace));
        for slice in slices
            .filter(|slice| slice.meta().labels.get("kubernetes.io/service-name") == Some(name))
            .map(|slice| slice.value())
        {
            let ready = slice["endpoints"]
                .items()
                .iter()
                .filter(|endpoint| endpoint["conditions"]["ready"].as_bool() != Some(false));
            addresses.extend(
                ready.filter_map(|endpoint| {
                    self.reach(endpoint["addresses"][0].as_str()?, target_port(&slice["ports"])?)
                }),
            );
        }
        let endpoints =
            self.store.cached(&Key::new("endpoints", namespace, name)).map(|found| found.value()).unwrap_or_default();
        for subset in endpoints["subsets"].items() {
            let ready = subset["addresses"].items().iter();
            addresses.extend(
                ready.filter_map(|address| self.reach(address["ip"].as_str()?, target_port(&subset["ports"])?)),
            );
        }
        fastrand::choice(addresses).ok_or_else(unserved)
    }
}

fn join(host: &str, port: i64) -> String {
    if host.contains(':') { format!("[{host}]:{port}") } else { format!("{host}:{port}") }
}
