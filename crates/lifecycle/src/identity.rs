//! A kubeconfig for somebody else, on the cluster that the caller's own names.

use crdplane_object::{Value, json, value};

use crate::cluster::encode;
use crate::{Cluster, Error, Result, Target};

pub enum Identity {
    /// Only crdplane issues tokens for these.
    User {
        name: String,
        groups: Vec<String>,
    },
    ServiceAccount {
        namespace: String,
        name: String,
    },
}

/// Asks the server for a token that lasts `seconds`. None of the caller's credentials is copied.
pub async fn kubeconfig(target: &Target, identity: &Identity, namespace: Option<&str>, seconds: i64) -> Result<Value> {
    let (cluster, address) = (Cluster::connect(target).await?, cluster_entry(target)?);
    let (name, home, status) = match identity {
        Identity::User { name, groups } => {
            let asked = value!({"user": name.as_str(), "groups": groups.clone(), "expirationSeconds": seconds});
            let status = cluster.create("/crdplane/tokens", &asked).await.map_err(|error| match error {
                _ if error.has_code(404) => {
                    Error::State("only crdplane issues tokens for users; use --service-account".into())
                }
                other => other,
            });
            (name, cluster.default_namespace(), status?)
        }
        Identity::ServiceAccount { namespace, name } => {
            let path = format!("/api/v1/namespaces/{}/serviceaccounts/{}/token", encode(namespace), encode(name));
            let asked = value!({"apiVersion": "authentication.k8s.io/v1", "kind": "TokenRequest", "spec": {"expirationSeconds": seconds}});
            (name, namespace.as_str(), cluster.create(&path, &asked).await?["status"].clone())
        }
    };
    let name = name.as_str();
    Ok(value!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": name,
        "contexts": [{"name": name, "context": {"cluster": &address["name"], "user": name, "namespace": namespace.unwrap_or(home)}}],
        "users": [{"name": name, "user": {"token": &status["token"]}}],
        "clusters": [&address],
    }))
}

fn cluster_entry(target: &Target) -> Result<Value> {
    let entry = serde_json::json!(target.cluster()?).to_string();
    json::parse(entry.as_bytes()).map_err(|error| Error::Input(format!("cannot copy the cluster's entry: {error}")))
}
