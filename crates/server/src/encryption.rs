//! `--encryption-provider-config`: from an `EncryptionConfiguration` to the store's keyring.

use std::collections::BTreeMap;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crdplane_object::{FieldError, FieldErrors, Value};
use crdplane_store::{Algorithm, EncryptionKey, Keyring, Provider};

use crate::config_file::{self, Layout};
use crate::error::Error;

const LAYOUT: Layout = Layout {
    kind: "EncryptionConfiguration",
    api_versions: &["apiserver.config.k8s.io/v1"],
    example: "resources: [{resources: [''], providers: [{
        identity: {}, aesgcm: &keys {keys: [{name: '', secret: ''}]}, aescbc: *keys, secretbox: *keys,
        kms: {apiVersion: '', name: '', endpoint: '', timeout: '', cachesize: 0}}]}]",
};

/// Without a file, nothing is encrypted.
pub fn read_keyring(path: Option<&Path>) -> Result<Keyring, Error> {
    let Some(path) = path else { return Ok(Keyring::default()) };
    let (document, mut errors) = (config_file::read(path, &LAYOUT)?, FieldErrors::new());
    let mut rules = BTreeMap::<String, Vec<Provider>>::new();
    for (rule, place) in at_least_one(&document["resources"], "resources", &mut errors) {
        let providers = at_least_one(&rule["providers"], &format!("{place}.providers"), &mut errors);
        for (name, place) in at_least_one(&rule["resources"], &format!("{place}.resources"), &mut errors) {
            let (plural, group) = name.text().split_once('.').unwrap_or((name.text(), ""));
            let bare = (name == "*").then_some("write '*.' for the core group, or '*.*' for everything");
            if let Some(problem) = bare.or_else(|| fault_of_name(plural, group, &rules)) {
                errors.push(FieldError::invalid(place, name, problem));
            }
            let listed = rules.entry(format!("{plural}.{group}")).or_default();
            for (provider, place) in &providers {
                listed.extend(read_provider(provider, place, &mut errors));
            }
        }
    }
    config_file::refuse_unless_empty(path, &errors).map(|()| Keyring::new(rules))
}

/// The items of a list, each with its place.
fn at_least_one<'a>(list: &'a Value, place: &str, errors: &mut FieldErrors) -> Vec<(&'a Value, String)> {
    if list.items().is_empty() {
        errors.push(FieldError::required(place, "at least one is required"));
    }
    list.items().iter().enumerate().map(|(index, item)| (item, format!("{place}[{index}]"))).collect()
}

/// Each of these names would leave unencrypted what its author meant to protect.
fn fault_of_name(plural: &str, group: &str, earlier: &BTreeMap<String, Vec<Provider>>) -> Option<&'static str> {
    let is_masked = [format!("*.{group}"), "*.*".to_owned()].iter().any(|wider| earlier.contains_key(wider));
    match (plural, group) {
        _ if [plural, group].concat().contains(char::is_uppercase) => Some("must not contain capital letters"),
        ("", _) => Some("must name a resource"),
        (_, "events.k8s.io") => Some("Events are stored in the core group: write 'events'"),
        (_, "extensions") => Some("the group 'extensions' no longer exists"),
        (_, "*") if plural != "*" => Some("one resource cannot be named across groups"),
        _ => is_masked.then_some("is masked by an earlier wildcard"),
    }
}

fn read_provider(provider: &Value, place: &str, errors: &mut FieldErrors) -> Vec<Provider> {
    let named: Vec<_> = provider.entries().filter(|(_, settings)| !settings.is_null()).collect();
    let [(name, settings)] = named[..] else {
        errors.push(FieldError::required(place, "exactly one of identity, aesgcm, aescbc and secretbox"));
        return Vec::new();
    };
    let Some(algorithm) = Algorithm::ALL.into_iter().find(|algorithm| algorithm.name() == name) else {
        errors.extend((name == "kms").then(|| FieldError::forbidden(place, "crdplane has no kms provider")));
        return vec![Provider::Identity];
    };
    let mut keys = Vec::new();
    for (key, place) in at_least_one(&settings["keys"], &format!("{place}.{name}.keys"), errors) {
        if key["name"].text().is_empty() {
            errors.push(FieldError::required(format!("{place}.name"), ""));
        }
        let secret = STANDARD.decode(key["secret"].text().replace(['\r', '\n'], "")).unwrap_or_default();
        match EncryptionKey::new(algorithm, key["name"].text(), &secret) {
            Some(key) => keys.push(Provider::Key(key)),
            None => {
                let detail = format!("must be base64 for one of {:?} bytes", algorithm.key_lengths());
                errors.push(FieldError::invalid(format!("{place}.secret"), "REDACTED", detail));
            }
        }
    }
    keys
}
