//! What a container finds when it starts: its variables, its arguments and the files of its volumes.
//!
//! An error is the kubelet's message on what is missing.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_object::quantity::Quantity;
use crdplane_object::{Value, go, value};

use super::entry::{CONFIG_MAPS, SECRETS, all_containers};
use super::references::expand;
use super::runtime::{File, Volume};
use super::world::World;

/// A Pod's token is never renewed, and ends with the Pod.
const TOKEN_SECONDS: i64 = 365 * 24 * 3600;
/// What a container without limits is told it may use.
const UNLIMITED: [(&str, &str); 3] = [("cpu", "4"), ("memory", "8Gi"), ("ephemeral-storage", "8Gi")];

type Data = BTreeMap<String, Vec<u8>>;

pub struct Inputs<'a> {
    pub world: &'a World,
    /// With its address in its status.
    pub pod: &'a Value,
}

impl Inputs<'_> {
    /// The content of the Secret or ConfigMap that `reference` names. One that is optional and missing is empty.
    async fn data(&self, resource: &str, reference: &Value) -> Result<Data, String> {
        let name = reference.get("secretName").unwrap_or(&reference["name"]).text();
        let found =
            self.world.read(resource, self.pod.namespace(), name).await.map_err(|error| error.message.clone())?;
        let object = match found {
            Some(object) => object,
            None if reference["optional"].is_true() => return Ok(Data::new()),
            None => return Err(format!("{} {} not found", resource.trim_end_matches('s'), go::quote(name))),
        };
        let (text, encoded) = if resource == SECRETS { ("", "data") } else { ("data", "binaryData") };
        let decoded = (object[encoded].entries())
            .map(|(key, it)| (key.to_owned(), BASE64_STANDARD.decode(it.text()).unwrap_or_default()));
        Ok(object[text].entries().map(|(key, it)| (key.to_owned(), it.text().into())).chain(decoded).collect())
    }

    pub async fn environment(&self, container: &Value) -> Result<Vec<(String, String)>, String> {
        let (server, mut variables) = (self.world.settings.credentials.address(), BTreeMap::new());
        variables
            .insert("HOSTNAME".into(), self.pod["spec"]["hostname"].as_str().unwrap_or(self.pod.name()).to_owned());
        variables.insert("KUBERNETES_SERVICE_HOST".to_owned(), server.ip().to_string());
        for name in ["KUBERNETES_SERVICE_PORT", "KUBERNETES_SERVICE_PORT_HTTPS"] {
            variables.insert(name.into(), server.port().to_string());
        }
        for source in container["envFrom"].items() {
            for (field, resource) in [("configMapRef", CONFIG_MAPS), ("secretRef", SECRETS)] {
                let Some(reference) = source.get(field) else { continue };
                for (key, content) in self.data(resource, reference).await? {
                    variables
                        .insert(format!("{}{key}", source["prefix"].text()), String::from_utf8_lossy(&content).into());
                }
            }
        }
        for variable in container["env"].items() {
            let text = match variable.get("valueFrom") {
                Some(source) => self.referenced(source, container).await?,
                None => Some(expand(variable["value"].text(), |name| variables.get(name))),
            };
            variables.extend(text.map(|text| (variable["name"].text().to_owned(), text)));
        }
        Ok(variables.into_iter().collect())
    }

    async fn referenced(&self, source: &Value, container: &Value) -> Result<Option<String>, String> {
        for (field, resource, kind) in
            [("configMapKeyRef", CONFIG_MAPS, "ConfigMap"), ("secretKeyRef", SECRETS, "Secret")]
        {
            let Some(reference) = source.get(field) else { continue };
            let (key, name) = (reference["key"].text(), reference["name"].text());
            return match self.data(resource, reference).await?.get(key) {
                Some(content) => Ok(Some(String::from_utf8_lossy(content).into())),
                None if reference["optional"].is_true() => Ok(None),
                None => Err(format!("couldn't find key {key} in {kind} {}/{name}", self.pod.namespace())),
            };
        }
        Ok(Some(self.downward(source, container)))
    }

    /// What a `fieldRef` or a `resourceFieldRef` names.
    fn downward(&self, source: &Value, own: &Value) -> String {
        if let Some(reference) = source.get("resourceFieldRef") {
            let container = all_containers(self.pod).find(|it| it["name"] == reference["containerName"]).unwrap_or(own);
            return amount(container, reference).unwrap_or(0).to_string();
        }
        let path = source["fieldRef"]["fieldPath"].text();
        let (path, key) =
            path.strip_suffix("']").and_then(|it| it.split_once("['")).map_or((path, None), |(a, b)| (a, Some(b)));
        let found = path.split('.').chain(key).fold(self.pod, |at, step| &at[step]);
        match found {
            Value::Map(_) => found
                .entries()
                .map(|(key, it)| format!("{key}={}", go::quote(it.text())))
                .collect::<Vec<_>>()
                .join("\n"),
            Value::List(addresses) => addresses.iter().map(|it| it["ip"].text()).collect::<Vec<_>>().join(","),
            _ => found.text().to_owned(),
        }
    }

    /// Tokens cost a signature, so they are made only `with_tokens`.
    pub async fn volumes(&self, with_tokens: bool) -> Result<Vec<(String, Volume)>, String> {
        let mut volumes = Vec::new();
        for volume in self.pod["spec"]["volumes"].items() {
            let name = volume["name"].text();
            let mounts = |container: &Value| container["volumeMounts"].items().iter().any(|it| it["name"] == name);
            if all_containers(self.pod).any(mounts) {
                let failed = |why| format!("MountVolume.SetUp failed for volume {} : {why}", go::quote(name));
                volumes.push((name.to_owned(), self.volume(volume, with_tokens).await.map_err(failed)?));
            }
        }
        Ok(volumes)
    }

    async fn volume(&self, volume: &Value, with_tokens: bool) -> Result<Volume, String> {
        let sources = match volume.entries().map(|(key, _)| key).find(|key| *key != "name").unwrap_or_default() {
            "emptyDir" | "ephemeral" | "persistentVolumeClaim" => return Ok(Volume::Scratch),
            "configMap" | "downwardAPI" | "secret" => std::slice::from_ref(volume),
            "projected" => volume["projected"]["sources"].items(),
            other => return Ok(Volume::Unsupported(other.to_owned())),
        };
        let mut files = Vec::new();
        let mut add =
            |path: &str, content: Vec<u8>, is_token| files.push(File { path: path.to_owned(), content, is_token });
        for source in sources {
            for (field, resource, word) in [("configMap", CONFIG_MAPS, "config"), ("secret", SECRETS, "secret")] {
                let Some(reference) = source.get(field) else { continue };
                let data = self.data(resource, reference).await?;
                if reference["items"].is_null() {
                    data.iter().for_each(|(key, content)| add(key, content.clone(), false));
                }
                for item in reference["items"].items() {
                    match data.get(item["key"].text()) {
                        Some(content) => add(item["path"].text(), content.clone(), false),
                        None if reference["optional"].is_true() => {}
                        None => return Err(format!("references non-existent {word} key: {}", item["key"].text())),
                    }
                }
            }
            for item in source["downwardAPI"]["items"].items() {
                add(item["path"].text(), self.downward(item, &Value::Null).into(), false);
            }
            if let Some(wish) = source.get("serviceAccountToken").filter(|_| with_tokens) {
                add(wish["path"].text(), self.token(wish).await?.into(), true);
            }
        }
        Ok(Volume::Files(files))
    }

    async fn token(&self, wish: &Value) -> Result<String, String> {
        let pod = self.pod;
        let request = value!({
            "audiences": wish.get("audience").into_iter().collect::<Value>(),
            "expirationSeconds": TOKEN_SECONDS,
            "boundObjectRef": {"apiVersion": "v1", "kind": "Pod", "name": pod.name(), "uid": pod.uid()},
        });
        let token =
            self.world.settings.credentials.token(pod.namespace(), pod["spec"]["serviceAccountName"].text(), request);
        token.await.map_err(|error| format!("failed to fetch token: {}", error.message))
    }
}

fn amount(container: &Value, reference: &Value) -> Option<u64> {
    let (side, name) = reference["resource"].text().split_once('.')?;
    let unlimited = || UNLIMITED.iter().find(|it| it.0 == name && side == "limits").map(|it| it.1);
    let amount = container["resources"][side][name].as_str().or_else(unlimited)?;
    let thousandths = |text: &str| u64::try_from(Quantity::parse(text).ok()?.scaled(-3)?).ok();
    Some(thousandths(amount)?.div_ceil(thousandths(reference["divisor"].text()).filter(|it| *it > 0).unwrap_or(1000)))
}

/// All but the word that names the program.
pub fn arguments(container: &Value, environment: &[(String, String)]) -> Vec<String> {
    let words = container["command"].strings().skip(1).chain(container["args"].strings());
    words.map(|word| expand(word, |name| environment.iter().find(|it| it.0 == name).map(|it| &it.1))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_round_up_to_their_divisor() {
        let container = value!({"resources": {"limits": {"cpu": "250m", "memory": "64Mi"}}});
        let of =
            |resource: &str, divisor: &str| amount(&container, &value!({"resource": resource, "divisor": divisor}));
        assert_eq!(
            [of("limits.cpu", "0"), of("limits.cpu", "1m"), of("limits.memory", "1Mi")],
            [Some(1), Some(250), Some(64)]
        );
    }
}
