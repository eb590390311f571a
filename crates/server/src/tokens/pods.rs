//! The credentials that the simulation hands to Pods and token Secrets.

use std::net::SocketAddr;
use std::sync::Arc;

use async_trait::async_trait;
use crdplane_cluster::access::SYSTEM;
use crdplane_cluster::{Call, Notes, Origin};
use crdplane_controllers::Credentials;
use crdplane_object::{ApiError, Value, value};

use super::Tokens;

pub struct PodCredentials {
    pub tokens: Arc<Tokens>,
    pub address: SocketAddr,
    pub authority: String,
}

#[async_trait]
impl Credentials for PodCredentials {
    fn address(&self) -> SocketAddr {
        self.address
    }

    fn authority(&self) -> &str {
        &self.authority
    }

    async fn token(&self, namespace: &str, account: &str, spec: Value) -> Result<String, ApiError> {
        let (cluster, notes, mut request) = (&self.tokens.cluster, Notes::default(), value!({"spec": spec}));
        let endpoint = cluster.registry.find_kind("v1", "ServiceAccount");
        let endpoint = endpoint.ok_or_else(|| ApiError::internal("service accounts are not served"))?;
        let call = Call { namespace, name: account, ..Call::new(cluster, &endpoint, &SYSTEM, &notes, Origin::Server) };
        self.tokens.issue_for_service_account(&call, &mut request).await?;
        Ok(request["status"]["token"].text().to_owned())
    }
}
