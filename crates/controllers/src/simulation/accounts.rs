//! What every namespace has, and the tokens of service accounts that Secrets ask for.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_cluster::resources::NAMESPACES;
use crdplane_cluster::{Call, Committed, Hook};
use crdplane_object::{ApiError, Value, value};
use crdplane_resource::deletion::DeleteOptions;
use crdplane_store::{Key, Object, Write};

use super::entry::{ACCOUNT_NAME, ACCOUNTS, CONFIG_MAPS, ROOT_CA, TOKEN_TYPE};
use super::world::World;
use crate::runner::Next;

const ACCOUNT_UID: &str = "kubernetes.io/service-account.uid";
/// In Kubernetes such a token never expires.
const TOKEN_SECONDS: i64 = 100 * 365 * 24 * 3600;
/// How long a token Secret waits for its account, which the same batch of manifests may bring.
const ACCOUNT_PATIENCE: Duration = Duration::from_secs(1);

/// Gives a new namespace its account before the creator is answered, so that a Pod can follow at once.
pub struct DefaultAccount;

#[async_trait]
impl Hook for DefaultAccount {
    fn resources(&self) -> &'static [&'static str] {
        &[NAMESPACES]
    }

    async fn commit(&self, call: &Call<'_>, write: Write, current: Option<&Arc<Object>>) -> Committed {
        let namespace = call.cluster.store.commit(write).await?;
        if current.is_none() {
            let key = Key::new(ACCOUNTS, &*namespace.key().name, "default");
            let account = call.cluster.creation(key, value!({"apiVersion": "v1", "kind": "ServiceAccount"}));
            // If this fails, the controller makes it.
            drop(call.cluster.commit(account).await);
        }
        Ok(namespace)
    }
}

pub async fn furnish(world: &World, key: &Key) -> Result<Next, ApiError> {
    let (client, namespace) = (&world.client, &*key.name);
    if client.get(key).await?.is_none_or(|it| it.meta().deleting) {
        return Ok(Next::OnChange);
    }
    if world.read(ACCOUNTS, namespace, "default").await?.is_none() {
        world
            .create(namespace, value!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}}))
            .await?;
    }
    let data = value!({"ca.crt": world.settings.credentials.authority()});
    match client.get(&Key::new(CONFIG_MAPS, namespace, ROOT_CA)).await? {
        Some(known) if known.value()["data"]["ca.crt"] == data["ca.crt"] => {}
        Some(known) => client.patch(&known, "", value!({"data": data})).await?,
        None => {
            let map = value!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": ROOT_CA}, "data": data});
            world.create(namespace, map).await?;
        }
    }
    Ok(Next::OnChange)
}

/// A Secret whose account does not exist is deleted.
pub async fn fill_token(world: &World, key: &Key) -> Result<Next, ApiError> {
    let Some(stored) = world.client.get(key).await? else { return Ok(Next::OnChange) };
    let (secret, credentials) = (stored.value(), &world.settings.credentials);
    if secret["type"] != TOKEN_TYPE || !secret["data"]["token"].is_null() {
        return Ok(Next::OnChange);
    }
    let find = || world.read(ACCOUNTS, &key.namespace, secret.annotations()[ACCOUNT_NAME].text());
    if find().await?.is_none() {
        tokio::time::sleep(ACCOUNT_PATIENCE).await;
    }
    let Some(account) = find().await? else {
        return world.client.delete(&stored, DeleteOptions::default()).await.map(|()| Next::OnChange);
    };
    let bound = value!({"apiVersion": "v1", "kind": "Secret", "name": secret.name(), "uid": secret.uid()});
    let request = value!({"expirationSeconds": TOKEN_SECONDS, "boundObjectRef": bound});
    let token = credentials.token(&key.namespace, account.name(), request).await?;
    let mut data = Value::Null;
    for (name, text) in [("token", &*token), ("namespace", &key.namespace), ("ca.crt", credentials.authority())] {
        data.set(name, BASE64_STANDARD.encode(text));
    }
    let patch = value!({"metadata": {"annotations": {ACCOUNT_UID: account.uid()}}, "data": data});
    world.client.patch(&stored, "", patch).await.map(|()| Next::OnChange)
}
