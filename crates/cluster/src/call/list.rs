//! Lists, and their pages.

use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use bytes::Bytes;
use crdplane_object::{ApiError, Str, Value, deadline, json, value};
use crdplane_store::{Error, Key, Object, Revision};

use super::Call;
use crate::failure::store_failure;
use crate::selection::Selection;
use crate::served::served_all;

/// How many objects are read at a time while a field selector thins them out.
const BATCH: usize = 500;

/// Where a page starts.
#[derive(Default)]
pub struct Position {
    /// The present, if none.
    pub revision: Option<Revision>,
    /// `namespace/name` or `name` of the last object that was seen.
    after: Option<Str>,
    /// When the first page was listed, in seconds of the cluster's clock.
    began: Option<i64>,
}

const TOKEN_VERSION: &str = "meta.k8s.io/v1";
/// In a token: go on in the present.
const ANY_REVISION: i64 = -1;
/// As long as history is kept. A cluster refuses an older token even if nothing in its list has changed.
const TOKEN_SECONDS: i64 = 300;

impl Position {
    pub fn at(revision: Revision) -> Self {
        Self { revision: Some(revision), ..Self::default() }
    }

    pub fn from_token(token: &str) -> Result<Self, ApiError> {
        let invalid = |why: &dyn std::fmt::Display| {
            ApiError::bad_request(format!("invalid continue token: continue key is not valid: {why}"))
        };
        let bytes = URL_SAFE_NO_PAD.decode(token).map_err(|error| {
            let offset = match error {
                base64::DecodeError::InvalidByte(offset, _) => offset,
                _ => token.len().saturating_sub(1),
            };
            invalid(&format_args!("illegal base64 data at input byte {offset}"))
        })?;
        let token = json::parse(&bytes).map_err(|error| invalid(&error))?;
        let (revision, start) = (token["rv"].as_i64().unwrap_or(0), token["start"].text());
        if token["v"] != TOKEN_VERSION {
            Err(invalid(&format_args!("server does not recognize this encoded version {}", token["v"])))
        } else if revision == 0 {
            Err(invalid(&"incorrect encoded start resourceVersion (version meta.k8s.io/v1)"))
        } else if start.is_empty() {
            Err(invalid(&"encoded start key empty (version meta.k8s.io/v1)"))
        } else {
            let after = Some(start.trim_end_matches('\0').into());
            Ok(Self { revision: revision.try_into().ok(), after, began: token["began"].as_i64() })
        }
    }

    fn token(revision: i64, after: &str, began: Option<i64>) -> String {
        let mut token = value!({"v": TOKEN_VERSION, "rv": revision, "start": format!("{after}\0")});
        token.set_or_remove("began", began);
        URL_SAFE_NO_PAD.encode(json::to_vec(&token))
    }
}

pub struct Page {
    pub revision: Revision,
    pub objects: Vec<Arc<Object>>,
    /// The served form of each object.
    pub items: Vec<Bytes>,
    pub continue_token: Option<String>,
    pub remaining: Option<usize>,
}

impl Page {
    pub fn metadata(&self) -> Value {
        let mut metadata = value!({});
        metadata.set_or_remove("resourceVersion", (self.revision != 0).then(|| self.revision.to_string()));
        metadata.set_or_remove("continue", self.continue_token.as_ref());
        metadata.set_or_remove("remainingItemCount", self.remaining);
        metadata
    }
}

impl Call<'_> {
    /// The namespace that a list or watch is confined to.
    pub fn scope(&self) -> Option<&str> {
        Some(self.namespace).filter(|namespace| self.resource().namespaced && !namespace.is_empty())
    }

    pub async fn list(
        &self,
        selection: &Selection,
        position: &Position,
        limit: Option<usize>,
    ) -> Result<Page, ApiError> {
        let (resource, now) = (self.resource(), self.cluster.clock.now().as_second());
        if position.began.is_some_and(|began| now.saturating_sub(began) > TOKEN_SECONDS) {
            return Err(too_old(position));
        }
        let after = position.after.as_deref().map(|after| match (self.scope(), after.split_once('/')) {
            (None, Some((namespace, name))) => self.endpoint.key(namespace, name),
            _ => self.endpoint.key(self.namespace, after),
        });
        let listed =
            self.cluster.store.list(&resource.storage_name, self.scope(), position.revision, after.as_ref()).await;
        let mut snapshot = listed.map_err(|error| match error {
            Error::Expired { .. } => too_old(position),
            other => store_failure(other),
        })?;
        let revision = snapshot.revision();
        let mut page = Page { revision, objects: Vec::new(), items: Vec::new(), continue_token: None, remaining: None };

        let limit = limit.unwrap_or(usize::MAX);
        let mut has_more = false;
        let may_be_wanted = |object: &Arc<Object>| selection.admits(self.endpoint, object) != Some(false);
        while page.items.len() < limit && snapshot.len() > 0 {
            let wanted = limit - page.items.len();
            let batch_size = if selection.reads_content() { BATCH } else { wanted };
            deadline::check()?;
            let batch: Vec<_> = snapshot.by_ref().filter(may_be_wanted).take(batch_size).collect();
            let forms = served_all(self.cluster, self.endpoint, &batch).await?;
            for (object, json) in batch.into_iter().zip(forms) {
                if page.items.len() == limit {
                    has_more = true;
                } else if selection.admits_served(self.endpoint, &object, &json)? {
                    page.objects.push(object);
                    page.items.push(json);
                }
            }
        }
        if let Some(last) = page.objects.last().filter(|_| has_more || snapshot.len() > 0) {
            page.continue_token =
                Some(Position::token(revision.cast_signed(), &self.relative(last.key()), position.began.or(Some(now))));
            page.remaining = selection.is_everything().then(|| snapshot.len());
        }
        Ok(page)
    }

    fn relative(&self, key: &Key) -> String {
        if self.scope().is_some() || key.namespace.is_empty() {
            key.name.to_string()
        } else {
            format!("{}/{}", key.namespace, key.name)
        }
    }
}

fn too_old(position: &Position) -> ApiError {
    match &position.after {
        None => ApiError::expired("The resourceVersion for the provided list is too old."),
        Some(after) => {
            let mut error = ApiError::expired(
                "The provided continue parameter is too old to display a consistent list result. You can start a new \
                 list without the continue parameter, or use the continue token in this response to retrieve the \
                 remainder of the results. Continuing with the provided token results in an inconsistent list - \
                 objects that were created, modified, or deleted between the time the first chunk was returned and \
                 now may show up in the list.",
            );
            error.continue_token = Position::token(ANY_REVISION, after, None);
            error
        }
    }
}
