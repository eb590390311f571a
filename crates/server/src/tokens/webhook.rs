//! Asks another server whose a token is, with a `TokenReview`, and remembers its answers.

use std::sync::Arc;

use crdplane_cluster::access::User;
use crdplane_object::{Str, Value, json, value};

use super::Holder;
use crate::config::{REVIEW_TIMEOUT, TokenWebhook};
use crate::error::Error;
use crate::expiring::Expiring;
use crate::outbound::Service;

pub struct Webhook {
    service: Service,
    settings: TokenWebhook,
    answers: Expiring<Option<Arc<Holder>>>,
}

impl Webhook {
    pub fn new(settings: &TokenWebhook) -> Result<Self, Error> {
        let service = Service::from_kubeconfig(&settings.kubeconfig)?;
        Ok(Self { service, settings: settings.clone(), answers: Expiring::default() })
    }

    /// An answer that names no audiences stands for the server's `own`.
    pub async fn authenticate(&self, token: &str, wanted: &[Str], own: &[Str]) -> Result<Option<Arc<Holder>>, String> {
        let spec = value!({"token": token, "audiences": wanted.to_vec()});
        let question = json::to_vec(&spec);
        if let Some(known) = self.answers.get(&question) {
            return Ok(known);
        }
        let api_version = format!("authentication.k8s.io/{}", self.settings.version.name());
        let review = value!({"apiVersion": api_version, "kind": "TokenReview", "metadata": {}, "spec": spec, "status": {"user": {}}});
        let answer = self.service.post(&review, REVIEW_TIMEOUT).await.map_err(|error| {
            tracing::warn!(%error, "the token webhook gave no answer");
            error.to_string()
        })?;
        let status = &answer["status"];
        let audiences = Some(strings(&status["audiences"])).filter(|named| !named.is_empty());
        let audiences = audiences.unwrap_or_else(|| own.to_vec());
        let holder = match (status["authenticated"].is_true(), status["error"].text()) {
            _ if !audiences.iter().any(|audience| wanted.contains(audience)) => None,
            (true, _) => Some(Arc::new(Holder { audiences, ..Holder::lasting(user_of(&status["user"])) })),
            (false, "") => None,
            (false, error) => return Err(error.to_owned()),
        };
        self.answers.put(&question, holder.clone(), self.settings.cache_time);
        Ok(holder)
    }
}

fn strings(list: &Value) -> Vec<Str> {
    list.strings().map(Str::from).collect()
}

fn user_of(info: &Value) -> User {
    User {
        uid: info["uid"].text().into(),
        extra: info["extra"].entries().map(|(key, values)| (key.into(), strings(values))).collect(),
        ..User::authenticated(info["username"].text().into(), strings(&info["groups"]))
    }
}
