//! Fills a Certificate's Secret, for an issuer of the type `selfSigned` or `ca`.

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_object::{ApiError, Value, value};
use crdplane_store::{Key, Object};
use rcgen::{BasicConstraints, CertificateParams, DistinguishedName, DnType, IsCa, Issuer, KeyPair};

use super::{CLUSTER_ISSUERS, ISSUERS, SECRETS};
use crate::client::Client;
use crate::events::fingerprint;

/// On a Secret: what it was issued from.
const ISSUED_FROM: &str = "crdplane.io/issued-from";
const CERTIFICATE_NAME: &str = "cert-manager.io/certificate-name";
/// Where cert-manager looks for a ClusterIssuer's Secret.
const CLUSTER_NAMESPACE: &str = "cert-manager";

pub async fn assess_issuer(client: &Client, issuer: &Object) -> Result<(), ApiError> {
    let verdict = signer(client, issuer).await?.map(drop);
    report(client, issuer, verdict).await
}

pub async fn issue(client: &Client, certificate: &Object) -> Result<(), ApiError> {
    let verdict = fill_secret(client, &certificate.value()).await?;
    report(client, certificate, verdict).await
}

/// The data of the Secret that signs, which is null for `selfSigned`; or why there is none.
async fn signer(client: &Client, issuer: &Object) -> Result<Result<Value, String>, ApiError> {
    let (object, namespace) = (issuer.value(), &*issuer.key().namespace);
    let Some(name) = object["spec"]["ca"]["secretName"].as_str() else {
        let is_self_signed = object["spec"].get("selfSigned").is_some();
        return Ok(is_self_signed.then_some(Value::Null).ok_or("only selfSigned and ca issuers are simulated".into()));
    };
    let namespace = if namespace.is_empty() { CLUSTER_NAMESPACE } else { namespace };
    let data = client.get(&Key::new(SECRETS, namespace, name)).await?.and_then(|it| it.value().remove("data"));
    Ok(data.ok_or_else(|| format!("the Secret {namespace}/{name} is missing or empty")))
}

/// The inner error says why it cannot be done.
async fn fill_secret(client: &Client, certificate: &Value) -> Result<Result<(), String>, ApiError> {
    let (spec, namespace) = (&certificate["spec"], certificate.namespace());
    let issuer = match (spec["issuerRef"].kind(), spec["issuerRef"]["name"].text()) {
        ("ClusterIssuer", name) => Key::new(CLUSTER_ISSUERS, "", name),
        (_, name) => Key::new(ISSUERS, namespace, name),
    };
    let signer = match client.get(&issuer).await? {
        Some(issuer) => signer(client, &issuer).await?,
        None => Err(format!("the issuer {:?} does not exist", &*issuer.name)),
    };
    let signer = match signer {
        Ok(signer) => signer,
        Err(why) => return Ok(Err(why)),
    };
    let Some(name) = spec["secretName"].as_str() else { return Ok(Err("spec.secretName is missing".into())) };
    let (known, origin) = (client.get(&Key::new(SECRETS, namespace, name)).await?, value!([spec, &signer["tls.crt"]]));
    let (origin, notes) = (fingerprint(&origin), known.as_ref().map(|it| it.value().annotations().clone()));
    let notes = notes.unwrap_or_default();
    if let Some(other) = notes[CERTIFICATE_NAME].as_str().filter(|it| *it != certificate.name()) {
        return Ok(Err(format!("the Secret {name} belongs to the Certificate {other}")));
    }
    if notes[ISSUED_FROM] == origin.as_str() {
        return Ok(Ok(()));
    }
    let data = match sign(spec, certificate.name(), &signer) {
        Ok(data) => data,
        Err(error) => return Ok(Err(format!("cannot sign: {error}"))),
    };
    let mut annotations = spec["secretTemplate"]["annotations"].clone();
    annotations.set(CERTIFICATE_NAME, certificate.name());
    annotations.set(ISSUED_FROM, origin);
    let mut secret = value!({"metadata": {"name": name, "annotations": annotations}, "data": data});
    secret.metadata_mut().set_or_remove("labels", spec["secretTemplate"].get("labels"));
    if let Some(known) = known {
        return client.patch(&known, "", secret).await.map(Ok);
    }
    for (field, text) in [("apiVersion", "v1"), ("kind", "Secret"), ("type", "kubernetes.io/tls")] {
        secret.set(field, text);
    }
    client.create(namespace, secret).await.map(Ok)
}

/// A Secret's data. The key is always ECDSA, and the certificate does not expire.
fn sign(spec: &Value, name: &str, signer: &Value) -> Result<Value, rcgen::Error> {
    let hosts = spec["dnsNames"].strings().chain(spec["ipAddresses"].strings()).map(str::to_owned);
    let (mut parameters, key) = (CertificateParams::new(Vec::from_iter(hosts))?, KeyPair::generate()?);
    parameters.distinguished_name = DistinguishedName::new();
    parameters.distinguished_name.push(DnType::CommonName, spec["commonName"].as_str().unwrap_or(name));
    if spec["isCA"].is_true() {
        parameters.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    }
    let pem = |file: &str| {
        String::from_utf8_lossy(&BASE64_STANDARD.decode(signer[file].text()).unwrap_or_default()).into_owned()
    };
    let (issued, authority) = if signer.is_null() {
        let issued = parameters.self_signed(&key)?.pem();
        (issued.clone(), issued)
    } else {
        let issuer = Issuer::from_ca_cert_pem(&pem("tls.crt"), KeyPair::from_pem(&pem("tls.key"))?)?;
        (parameters.signed_by(&key, &issuer)?.pem(), pem("tls.crt"))
    };
    let [issued, key, authority] = [issued, key.serialize_pem(), authority].map(|it| BASE64_STANDARD.encode(it));
    Ok(value!({"tls.crt": issued, "tls.key": key, "ca.crt": authority}))
}

async fn report(client: &Client, stored: &Object, verdict: Result<(), String>) -> Result<(), ApiError> {
    let object = stored.value();
    let (holds, reason) = if verdict.is_ok() { ("True", "Ready") } else { ("False", "Pending") };
    let message = verdict.err().unwrap_or_else(|| "simulated by crdplane".into());
    let condition = value!({
        "type": "Ready", "status": holds, "reason": reason, "message": message, "observedGeneration": object.generation(),
    });
    let mut status = object["status"].clone();
    if !status.set_condition(condition, client.cluster().clock.now()) {
        return Ok(());
    }
    client.patch(stored, "status", value!({"status": status})).await
}
