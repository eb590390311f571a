//! Who sent a request, and whether they may make it.

mod impersonation;

use std::borrow::Cow;
use std::sync::Arc;

use crdplane_cluster::Cluster;
use crdplane_cluster::access::{Action, Decision, User, escape_markup, refusal};
use crdplane_cluster::journal::{Detail, OpenEntry};
use crdplane_object::selector::FieldSelector;
use crdplane_object::time::Timestamp;
use crdplane_object::{ApiError, Value, go, value};
use http::header::AUTHORIZATION;
use impersonation::impersonate;

use crate::http::reply::{self, Reply};
use crate::http::request::Request;
use crate::http::route::Route;
use crate::http::tls::ClientCertificate;
use crate::http::websocket::{self, BadToken};
use crate::recording;
use crate::tokens::Tokens;
use crate::tokens::oidc::Anonymous;

pub struct Gate {
    pub cluster: Arc<Cluster>,
    pub tokens: Arc<Tokens>,
    pub anonymous: Anonymous,
}

/// Why a request goes no further.
pub enum Stop {
    Refused(ApiError),
    /// An authorizer failed, and no other allowed it.
    Undecided(String),
}

impl Stop {
    pub fn into_answer(self, request: &Request<'_>) -> Result<Reply, ApiError> {
        match self {
            Self::Refused(error) => Err(error),
            Self::Undecided(why) => {
                let target = go::quote(request.head.uri.path_and_query().map_or("/", |uri| uri.as_str()));
                Ok(reply::text(500, escape_markup(&format!("Internal Server Error: {target}: {why}\n"))))
            }
        }
    }
}

/// The name that a request is for. A list or watch that selects one name counts as a request for it.
pub fn name_in<'a>(request: &Request<'_>, route: &Route<'a>) -> Cow<'a, str> {
    let text =
        request.query.get("fieldSelector").filter(|_| route.name.is_empty() && matches!(route.verb, "list" | "watch"));
    let selected = text.and_then(|text| Some(FieldSelector::parse(text).ok()?.exact("metadata.name")?.to_owned()));
    selected.map_or(route.name.into(), Cow::Owned)
}

impl Gate {
    /// The user that a request acts as, if that user may make it. This opens the request's `entry` in the journal.
    pub async fn admit(
        &self,
        request: &Request<'_>,
        action: &Action<'_>,
        version: &str,
        entry: &mut Option<Box<OpenEntry>>,
    ) -> Result<Arc<User>, Stop> {
        let (cluster, caller) = (&self.cluster, self.authenticate(request).await);
        let user = caller.as_ref().ok();
        *entry = cluster.journal.open(|| recording::describe(request, action, version, user, cluster.clock.now()));
        let mut user = caller.map_err(Stop::Refused)?;
        if impersonation::is_asked_for(request) {
            user = Box::pin(impersonate(cluster, request, action, &user)).await.map_err(Stop::Refused)?.into();
            entry.iter_mut().for_each(|open| open.entry.impersonated = Some(user.clone()));
        }
        let open = entry.as_mut().filter(|open| open.detail >= Detail::Request);
        if open.is_none() && cluster.authorizer.allows_at_once(&user, action) {
            return Ok(user);
        }
        let decision =
            Box::pin(cluster.authorizer.consult(&user, action, &particulars(request, action, version))).await;
        let verdict = match &decision {
            Decision { allowed: true, .. } => Ok(user),
            Decision { error: Some(error), .. } => Err(Stop::Undecided(error.clone())),
            Decision { reason, .. } => Err(Stop::Refused(refusal(&user, action, reason))),
        };
        if let Some(open) = open {
            open.entry.decision = Some(decision);
        }
        verdict
    }

    /// The first credential that holds names the user. One that fails never falls back to anonymous.
    async fn authenticate(&self, request: &Request<'_>) -> Result<Arc<User>, ApiError> {
        let certificate = &request.peer.certificate;
        if let ClientCertificate::Trusted { user, not_after, serial } = certificate
            && Timestamp::now().as_second() <= *not_after
            && !self.tokens.credentials.is_revoked(serial)
        {
            return Ok(user.clone());
        }
        let offered = websocket::token(request).transpose().map_err(|BadToken| ApiError::unauthorized())?;
        match bearer_token(request.header(AUTHORIZATION)).or(offered.as_deref()) {
            Some(token) => match self.tokens.authenticate(token, &[]).await {
                Ok(holder) => Ok(holder.user.clone()),
                Err(problem) => {
                    tracing::debug!(peer = %request.peer.address, %problem, "token refused");
                    Err(ApiError::unauthorized())
                }
            },
            None if matches!(certificate, ClientCertificate::Absent) && self.anonymous.is_admitted_at(request.path) => {
                Ok(User::anonymous())
            }
            None => Err(ApiError::unauthorized()),
        }
    }
}

/// What a webhook is told beside the action.
fn particulars(request: &Request<'_>, action: &Action<'_>, version: &str) -> Value {
    let mut particulars = value!({"version": version});
    if matches!(action.verb, "list" | "watch" | "deletecollection") {
        for name in ["fieldSelector", "labelSelector"] {
            particulars.set_or_remove(name, request.query.get(name).map(|text| value!({"rawSelector": text})));
        }
    }
    particulars
}

fn bearer_token(header: &str) -> Option<&str> {
    let (scheme, token) = header.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.split(' ').next()).flatten().filter(|token| !token.is_empty())
}
