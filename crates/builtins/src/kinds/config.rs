//! ConfigMap, Secret, ServiceAccount and Lease.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crdplane_object::{FieldError, Value, json, names};

use super::decoded_len;
use crate::check::At;
use crate::defaults::items_mut;
use crate::rules::{Rules, Warnings};

const MAX_BYTES: usize = 1 << 20;

pub const CONFIG_MAP: Rules = Rules { validate: config_map, ..Rules::PLAIN };

pub const SECRET: Rules = Rules { validate: secret, warn: warn_of_key_pair, selectable: &["type"], ..Rules::PLAIN };

pub const SERVICE_ACCOUNT: Rules = Rules {
    prepare: |account, _| {
        items_mut(account, "secrets").iter_mut().for_each(|secret| secret.make_map().retain(|key, _| key == "name"));
    },
    warn: |account, old, warnings| {
        const KEY: &str = "kubernetes.io/enforce-mountable-secrets";
        if account.annotations().get(KEY).is_some() && old.is_none_or(|old| old.annotations().get(KEY).is_none()) {
            warnings.push(format!(
                "metadata.annotations[{KEY}]: deprecated in v1.32+; prefer separate namespaces to isolate access to mounted secrets"
            ));
        }
    },
    ..Rules::PLAIN
};

pub const LEASE: Rules = Rules {
    validate: |at, _| {
        at.field("spec.leaseDurationSeconds").at_least(1, "must be greater than 0");
        at.field("spec.leaseTransitions").non_negative();
    },
    ..Rules::PLAIN
};

fn keep_if_immutable(at: &At<'_>, old: Option<&Value>, keys: &[&str]) {
    let Some(old) = old.filter(|old| old["immutable"].is_true()) else { return };
    for key in keys.iter().filter(|key| at[**key] != old[**key]) {
        at.field(key).forbidden("field is immutable when `immutable` is set");
    }
}

fn config_map(at: &At<'_>, old: Option<&Value>) {
    keep_if_immutable(at, old, &["immutable", "data", "binaryData"]);
    let (texts, binaries) = (at.field("data"), at.field("binaryData"));
    let mut size = 0;
    for (key, text) in texts.entries() {
        texts.key(key).check_text(key, names::config_key);
        if binaries.get(key).is_some() {
            texts.key(key).invalid_as(key, "duplicate of key present in binaryData");
        }
        size += text.text().len();
    }
    for (key, bytes) in binaries.entries() {
        binaries.key(key).check_text(key, names::config_key);
        size += decoded_len(bytes);
    }
    if size > MAX_BYTES {
        at.push(FieldError::too_long("[]", MAX_BYTES));
    }
}

fn secret(at: &At<'_>, old: Option<&Value>) {
    old.into_iter().for_each(|old| at.immutable("type", old));
    keep_if_immutable(at, old, &["immutable", "data"]);
    let data = at.field("data");
    data.entries().for_each(|(key, _)| data.key(key).check_text(key, names::config_key));
    if data.entries().map(|(_, bytes)| decoded_len(bytes)).sum::<usize>() > MAX_BYTES {
        at.push(FieldError::too_long(data.path, MAX_BYTES));
    }
    let require =
        |keys: &[&str]| keys.iter().filter(|key| data[**key].is_null()).for_each(|key| data.key(key).required(""));
    match at["type"].text() {
        "kubernetes.io/service-account-token" => {
            let annotations = at.field("metadata.annotations");
            let account = annotations.key("kubernetes.io/service-account.name");
            if account.is_empty() {
                account.required("");
            }
        }
        "kubernetes.io/dockercfg" => registry_logins(&data.key(".dockercfg")),
        "kubernetes.io/dockerconfigjson" => registry_logins(&data.key(".dockerconfigjson")),
        "kubernetes.io/basic-auth" if data["username"].is_null() && data["password"].is_null() => {
            require(&["username", "password"]);
        }
        "kubernetes.io/ssh-auth" if data.key("ssh-privatekey").is_empty() => data.key("ssh-privatekey").required(""),
        "kubernetes.io/tls" => require(&["tls.crt", "tls.key"]),
        _ => {}
    }
}

fn registry_logins(at: &At<'_>) {
    if at.is_null() {
        return at.required("");
    }
    let fault = match json::parse(&STANDARD.decode(at.text()).unwrap_or_default()) {
        Ok(Value::Map(_) | Value::Null) => return,
        Ok(other) => {
            let found = other.type_name().replace("integer", "number").replace("boolean", "bool");
            format!("json: cannot unmarshal {found} into Go value of type map[string]interface {{}}")
        }
        Err(error) => error.to_string(),
    };
    at.invalid_as("<secret contents redacted>", fault);
}

/// Only whether there is PEM at all: the pair is not parsed.
fn warn_of_key_pair(secret: &Value, _: Option<&Value>, warnings: &mut Warnings) {
    let lacks_pem = |key: &str| {
        let bytes = STANDARD.decode(secret["data"][key].text()).unwrap_or_default();
        !String::from_utf8_lossy(&bytes).contains("-----BEGIN ")
    };
    if secret["type"] == "kubernetes.io/tls"
        && let Some((_, input)) =
            [("tls.crt", "certificate"), ("tls.key", "key")].iter().find(|(key, _)| lacks_pem(key))
    {
        warnings.push(format!("tls: failed to find any PEM data in {input} input"));
    }
}
