//! Who sent a request, and whether they may make it.

mod impersonation;

use std::borrow::Cow;
use std::sync::Arc;

use crdplane_cluster::Cluster;
use crdplane_cluster::access::{Action, User, refusal};
use crdplane_cluster::journal::{Detail, OpenEntry};
use crdplane_object::ApiError;
use crdplane_object::selector::FieldSelector;
use crdplane_object::time::Timestamp;
use http::header::AUTHORIZATION;
use impersonation::impersonate;

use crate::http::request::Request;
use crate::http::route::Route;
use crate::http::tls::ClientCertificate;
use crate::http::websocket::{self, BadToken};
use crate::recording;
use crate::tokens::Tokens;

pub struct Gate {
    pub cluster: Arc<Cluster>,
    pub tokens: Arc<Tokens>,
    pub admits_anonymous: bool,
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
    pub fn admit(
        &self,
        request: &Request<'_>,
        action: &Action<'_>,
        version: &str,
        entry: &mut Option<Box<OpenEntry>>,
    ) -> Result<Arc<User>, ApiError> {
        let (cluster, caller) = (&self.cluster, self.authenticate(request));
        let user = caller.as_ref().ok();
        *entry = cluster.journal.open(|| recording::describe(request, action, version, user, cluster.clock.now()));
        let mut user = caller?;
        if let Some(impersonated) = impersonate(&cluster.authorizer, request, &user)? {
            user = Arc::new(impersonated);
            entry.iter_mut().for_each(|open| open.entry.impersonated = Some(user.clone()));
        }
        let Some(open) = entry.as_mut().filter(|open| open.detail >= Detail::Request) else {
            return cluster.authorizer.require(&user, action).map(|()| user);
        };
        let decision = open.entry.decision.insert(cluster.authorizer.decide(&user, action));
        if decision.allowed { Ok(user) } else { Err(refusal(&user, action, &decision.reason)) }
    }

    /// The first credential that holds names the user. One that fails never falls back to anonymous.
    fn authenticate(&self, request: &Request<'_>) -> Result<Arc<User>, ApiError> {
        let certificate = &request.peer.certificate;
        if let ClientCertificate::Trusted { user, not_after } = certificate
            && Timestamp::now().as_second() <= *not_after
        {
            return Ok(user.clone());
        }
        let offered = websocket::token(request).transpose().map_err(|BadToken| ApiError::unauthorized())?;
        match bearer_token(request.header(AUTHORIZATION)).or(offered.as_deref()) {
            Some(token) => match self.tokens.authenticate(token, &[]) {
                Ok(holder) => Ok(holder.user.clone()),
                Err(problem) => {
                    tracing::debug!(peer = %request.peer.address, %problem, "token refused");
                    Err(ApiError::unauthorized())
                }
            },
            None if matches!(certificate, ClientCertificate::Absent) && self.admits_anonymous => Ok(User::anonymous()),
            None => Err(ApiError::unauthorized()),
        }
    }
}

fn bearer_token(header: &str) -> Option<&str> {
    let (scheme, token) = header.trim().split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.split(' ').next()).flatten().filter(|token| !token.is_empty())
}
