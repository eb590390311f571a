//! Puts a certificate's authority into the `caBundle` of whatever asks for it with an annotation.

use crdplane_cluster::resources::{API_SERVICES, DEFINITIONS};
use crdplane_object::{ApiError, Value, value};
use crdplane_store::{Key, Object};
use memchr::memmem;

use super::{CERTIFICATES, SECRETS};
use crate::client::Client;

pub const TARGETS: [&str; 4] = [
    "mutatingwebhookconfigurations.admissionregistration.k8s.io",
    "validatingwebhookconfigurations.admissionregistration.k8s.io",
    API_SERVICES,
    DEFINITIONS,
];
const FROM_CERTIFICATE: &str = "cert-manager.io/inject-ca-from";
const FROM_SECRET: &str = "cert-manager.io/inject-ca-from-secret";

pub async fn inject(client: &Client, stored: &Object) -> Result<(), ApiError> {
    if memmem::find(stored.as_json(), FROM_CERTIFICATE.as_bytes()).is_none() {
        return Ok(());
    }
    let target = stored.value();
    let Some(bundle) = authority(client, target.annotations()).await? else { return Ok(()) };
    let patch = match &*stored.key().resource {
        API_SERVICES => (target["spec"]["caBundle"] != bundle).then(|| value!({"spec": {"caBundle": bundle}})),
        DEFINITIONS => (target["spec"]["conversion"]["webhook"].get("clientConfig"))
            .filter(|it| it["caBundle"] != bundle)
            .map(|_| value!({"spec": {"conversion": {"webhook": {"clientConfig": {"caBundle": bundle}}}}})),
        _ => {
            let mut webhooks = target["webhooks"].clone();
            webhooks.items_mut().iter_mut().for_each(|it| it.entry("clientConfig").set("caBundle", &bundle));
            (webhooks != target["webhooks"]).then(|| value!({"webhooks": webhooks}))
        }
    };
    match patch {
        Some(patch) => client.patch(stored, "", patch).await,
        None => Ok(()),
    }
}

/// In base64, once it is there.
async fn authority(client: &Client, annotations: &Value) -> Result<Option<Value>, ApiError> {
    let named = |annotation: &str, resource: &str| {
        annotations[annotation].text().split_once('/').map(|(namespace, name)| Key::new(resource, namespace, name))
    };
    let secret = match named(FROM_CERTIFICATE, CERTIFICATES) {
        Some(key) => (client.get(&key).await?)
            .map(|it| Key::new(SECRETS, &*key.namespace, it.value()["spec"]["secretName"].text())),
        None => named(FROM_SECRET, SECRETS),
    };
    let Some(secret) = secret else { return Ok(None) };
    Ok(client.get(&secret).await?.and_then(|it| it.value()["data"].get("ca.crt").cloned()))
}
