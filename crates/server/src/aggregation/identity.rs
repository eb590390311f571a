//! How an extension server learns who is asking: from headers, which it believes because of our certificate.

use crdplane_cluster::access::User;
use crdplane_cluster::{Cluster, store_failure};
use crdplane_object::{ApiError, Value, value};
use crdplane_store::{Key, Record};
use http::{HeaderMap, HeaderName, HeaderValue};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::config::Config;
use crate::error::Error;
use crate::pki::{Authority, Credential};

pub const CONFIG_MAP: &str = "extension-apiserver-authentication";
const NAMESPACE: &str = "kube-system";
const CLIENT_NAME: &str = "front-proxy-client";

/// What a header's name cannot hold, and the escape itself.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub struct FrontProxy {
    /// Apart from that of clients, so that no user's certificate can vouch for somebody else.
    authority: Authority,
    client_authorities: String,
}

impl FrontProxy {
    pub fn new(config: &Config, own: &Authority) -> Result<Self, Error> {
        let mut client_authorities = own.certificate_pem().to_owned();
        if let Some(path) = &config.client_ca_file {
            // The file may hold keys too.
            client_authorities
                .extend(crate::pki::read_certificates(path)?.iter().map(|der| crate::pki::pem("CERTIFICATE", der)));
        }
        Ok(Self { authority: own.derive("crdplane-front-proxy-ca")?, client_authorities })
    }

    pub(super) fn issue(&self) -> Result<Credential, Error> {
        self.authority.issue_for_client(CLIENT_NAME, "crdplane")
    }

    /// Sets this server's keys of the ConfigMap, and leaves any others.
    pub(super) async fn publish(&self, cluster: &Cluster) -> Result<(), ApiError> {
        let key = Key::new("configmaps", NAMESPACE, CONFIG_MAP);
        let stored = cluster.store.get(&key).await.map_err(store_failure)?;
        let mut map =
            stored.as_ref().map_or_else(|| value!({"apiVersion": "v1", "kind": "ConfigMap"}), |it| it.value());
        self.data().entries().for_each(|(key, text)| map.entry("data").set(key, text));
        // If another write comes first, that brings us back here.
        match stored {
            Some(stored) if Record::new(&map).same_as(&stored) => Ok(()),
            Some(stored) => cluster.rewrite(&stored, &map).await.map(drop),
            None => cluster.try_commit(cluster.creation(key, map)).await.map(drop),
        }
    }

    fn data(&self) -> Value {
        let list = |item: &str| value!([item]).to_string();
        value!({
            "client-ca-file": self.client_authorities.as_str(),
            "requestheader-client-ca-file": self.authority.certificate_pem(),
            "requestheader-allowed-names": list(CLIENT_NAME),
            "requestheader-username-headers": list("X-Remote-User"),
            "requestheader-uid-headers": list("X-Remote-Uid"),
            "requestheader-group-headers": list("X-Remote-Group"),
            "requestheader-extra-headers-prefix": list("X-Remote-Extra-"),
        })
    }
}

/// Makes `headers` name `user` and nobody else.
pub fn vouch_for(user: &User, headers: &mut HeaderMap) -> Result<(), ApiError> {
    let is_claim = |name: &&HeaderName| {
        let name = name.as_str();
        name == "authorization" || name.starts_with("x-remote-") || name.starts_with("impersonate-")
    };
    for name in headers.keys().filter(is_claim).cloned().collect::<Vec<_>>() {
        headers.remove(name);
    }
    let mut add = |name: &str, text: &str| {
        // The receiver would trim blanks, and so take this for somebody else.
        let value = HeaderValue::from_bytes(text.as_bytes()).ok().filter(|_| text.trim_matches([' ', '\t']) == text);
        let refusal = || {
            ApiError::bad_request(format!(
                "the identity cannot be passed on: {text:?} is no value for the header {name}"
            ))
        };
        let (name, value) = HeaderName::try_from(name).ok().zip(value).ok_or_else(refusal)?;
        headers.try_append(name, value).map(drop).map_err(|_| refusal())
    };
    add("x-remote-user", &user.name)?;
    if !user.uid.is_empty() {
        add("x-remote-uid", &user.uid)?;
    }
    user.groups.iter().try_for_each(|group| add("x-remote-group", group))?;
    for (key, values) in &user.extra {
        let name = format!("x-remote-extra-{}", utf8_percent_encode(key, ESCAPED));
        values.iter().try_for_each(|text| add(&name, text))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_authenticated_identity_is_passed_on() {
        let claimed =
            ["Authorization", "X-Remote-User", "X-Remote-Uid", "X-Remote-Extra-Scopes", "Impersonate-Group", "Accept"];
        let mut headers: HeaderMap =
            claimed.into_iter().map(|name| (name.parse().unwrap(), HeaderValue::from_static("x"))).collect();
        let user = User::authenticated("alice".into(), vec!["staff".into()]).with_credential_id("7".into());
        vouch_for(&user, &mut headers).unwrap();
        let mut sent: Vec<_> =
            headers.iter().map(|(name, value)| format!("{name}: {}", value.to_str().unwrap())).collect();
        sent.sort();
        let expected = [
            "accept: x",
            "x-remote-extra-authentication.kubernetes.io%2fcredential-id: 7",
            "x-remote-group: staff",
            "x-remote-group: system:authenticated",
            "x-remote-user: alice",
        ];
        assert_eq!(sent, expected);
    }

    #[test]
    fn a_name_that_would_arrive_changed_is_refused() {
        for name in ["admin ", " admin", "a\r\nx-remote-group: system:masters"] {
            let user = User::authenticated(name.into(), Vec::new());
            assert_eq!(vouch_for(&user, &mut HeaderMap::new()).unwrap_err().code, 400, "{name:?}");
        }
    }

    #[test]
    fn replicas_that_share_an_authority_publish_the_same() {
        let (own, other, config) = (Authority::generate().unwrap(), Authority::generate().unwrap(), Config::default());
        let published = |authority| FrontProxy::new(&config, authority).unwrap().data();
        assert_eq!(published(&own), published(&own));
        let front = |authority| published(authority)["requestheader-client-ca-file"].clone();
        assert_ne!(front(&own), front(&other));
        assert_ne!(front(&own), published(&own)["client-ca-file"]);
    }
}
