//! A refused request, as data. [`ApiError::to_status`] turns it into what a client reads.

use std::fmt;
use std::ops::{Deref, DerefMut};

use crate::go::{aggregate, quote};
use crate::{FieldErrors, Value, value};

/// A resource or kind with its group, printed as `foos.example.com` or `Pod`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Qualified<'a> {
    pub group: &'a str,
    pub name: &'a str,
}

impl<'a> Qualified<'a> {
    pub const fn new(group: &'a str, name: &'a str) -> Self {
        Self { group, name }
    }
}

impl fmt::Display for Qualified<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.group.is_empty() { f.write_str(self.name) } else { write!(f, "{}.{}", self.name, self.group) }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Cause {
    pub reason: String,
    pub message: String,
    pub field: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Details {
    pub name: String,
    pub group: String,
    pub kind: String,
    pub uid: String,
    pub causes: Vec<Cause>,
    pub retry_after_seconds: u32,
}

/// The content of an [`ApiError`].
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Failure {
    pub code: u16,
    /// Empty for a failure that Kubernetes does not classify.
    pub reason: String,
    pub message: String,
    pub details: Option<Details>,
    /// Lets an expired list go on, at the price of consistency.
    pub continue_token: String,
}

/// Why a request failed. One pointer wide, so results stay small.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct ApiError(Box<Failure>);

impl Deref for ApiError {
    type Target = Failure;

    fn deref(&self) -> &Failure {
        &self.0
    }
}

impl DerefMut for ApiError {
    fn deref_mut(&mut self) -> &mut Failure {
        &mut self.0
    }
}

impl ApiError {
    pub fn new(code: u16, reason: &str, message: impl fmt::Display) -> Self {
        Self(Box::new(Failure { code, reason: reason.to_owned(), message: message.to_string(), ..Failure::default() }))
    }

    /// The details, made present if they were not.
    pub fn details_mut(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }

    /// Names the object that the failure is about.
    pub fn about(mut self, subject: Qualified<'_>, name: &str) -> Self {
        let details = self.details_mut();
        (details.group, details.kind, details.name) = (subject.group.into(), subject.name.into(), name.into());
        self
    }

    pub fn with_cause(mut self, reason: &str, message: impl Into<String>, field: &str) -> Self {
        self.details_mut().causes.push(Cause { reason: reason.into(), message: message.into(), field: field.into() });
        self
    }

    pub fn retry_after(mut self, seconds: u32) -> Self {
        self.details_mut().retry_after_seconds = seconds;
        self
    }

    pub fn bad_request(message: impl fmt::Display) -> Self {
        Self::new(400, "BadRequest", message)
    }

    pub fn unauthorized() -> Self {
        Self::new(401, "Unauthorized", "Unauthorized")
    }

    pub fn forbidden(resource: Qualified<'_>, name: &str, why: impl fmt::Display) -> Self {
        let message = match (resource.name, name) {
            ("", _) => format!("forbidden: {why}"),
            (_, "") => format!("{resource} is forbidden: {why}"),
            _ => format!("{resource} {} is forbidden: {why}", quote(name)),
        };
        Self::new(403, "Forbidden", message).about(resource, name)
    }

    pub fn not_found(resource: Qualified<'_>, name: &str) -> Self {
        Self::new(404, "NotFound", format!("{resource} {} not found", quote(name))).about(resource, name)
    }

    pub fn method_not_supported(resource: Qualified<'_>, action: &str) -> Self {
        let message = format!("{action} is not supported on resources of kind {}", quote(&resource.to_string()));
        Self::new(405, "MethodNotAllowed", message).about(resource, "")
    }

    pub fn already_exists(resource: Qualified<'_>, name: &str) -> Self {
        Self::new(409, "AlreadyExists", format!("{resource} {} already exists", quote(name))).about(resource, name)
    }

    pub fn conflict(resource: Qualified<'_>, name: &str, why: impl fmt::Display) -> Self {
        let message = format!("Operation cannot be fulfilled on {resource} {}: {why}", quote(name));
        Self::new(409, "Conflict", message).about(resource, name)
    }

    pub fn expired(message: impl fmt::Display) -> Self {
        Self::new(410, "Expired", message)
    }

    pub fn too_large(why: impl fmt::Display) -> Self {
        Self::new(413, "RequestEntityTooLarge", format!("Request entity too large: {why}"))
    }

    pub fn invalid(kind: Qualified<'_>, name: &str, mut errors: FieldErrors) -> Self {
        let mut reported = 0;
        errors.retain(|error| {
            let fits = reported < crate::MAX_REPORT_BYTES;
            reported += error.text_len();
            fits
        });
        let mut message = format!("{kind} {} is invalid", quote(name));
        if !errors.is_empty() {
            message = format!("{message}: {}", aggregate(&errors));
        }
        let error = Self::new(422, "Invalid", message).about(kind, name);
        errors.iter().fold(error, |error, cause| error.with_cause(cause.kind.reason(), cause.message(), &cause.field))
    }

    /// `Internal error occurred: …`, with the reason `InternalError`.
    pub fn internal(why: impl fmt::Display) -> Self {
        Self::new(500, "InternalError", format!("Internal error occurred: {why}")).with_cause("", why.to_string(), "")
    }

    /// A 500 with no reason: how Kubernetes reports an error that nothing classified.
    pub fn unclassified(message: impl fmt::Display) -> Self {
        Self::new(500, "", message)
    }

    pub fn unavailable(message: impl fmt::Display) -> Self {
        Self::new(503, "ServiceUnavailable", message)
    }

    pub fn timeout(why: impl fmt::Display, retry_after_seconds: u32) -> Self {
        Self::new(504, "Timeout", format!("Timeout: {why}")).retry_after(retry_after_seconds)
    }

    pub fn is_not_found(&self) -> bool {
        self.code == 404
    }

    /// Whether reading the object again and retrying may succeed.
    pub fn is_conflict(&self) -> bool {
        self.reason == "Conflict"
    }

    pub fn to_status(&self) -> Value {
        let mut status = non_empty([("message", &self.message), ("reason", &self.reason)]);
        status.set("apiVersion", "v1");
        status.set("kind", "Status");
        status.set("metadata", non_empty([("continue", &self.continue_token)]));
        status.set("status", "Failure");
        status.set("code", self.code);
        status.set_or_remove("details", self.details.as_ref().map(Details::to_value));
        status
    }

    /// Reads a Status that another server sent.
    pub fn from_status(status: &Value) -> Self {
        let code = status["code"].as_i64().and_then(|code| u16::try_from(code).ok()).unwrap_or(0);
        let mut error = Self::new(code, status["reason"].text(), status["message"].text());
        error.details = status["details"].as_map().map(|_| Details::from_value(&status["details"]));
        error.continue_token = status.metadata()["continue"].text().into();
        error
    }
}

impl Details {
    pub fn to_value(&self) -> Value {
        let mut details =
            non_empty([("name", &self.name), ("group", &self.group), ("kind", &self.kind), ("uid", &self.uid)]);
        for cause in &self.causes {
            let cause = non_empty([("reason", &cause.reason), ("message", &cause.message), ("field", &cause.field)]);
            details.entry("causes").make_list().push(cause);
        }
        details.set_or_remove("retryAfterSeconds", Some(self.retry_after_seconds).filter(|&seconds| seconds > 0));
        details
    }

    fn from_value(details: &Value) -> Self {
        let text = |value: &Value, key: &str| value[key].text().to_owned();
        let cause = |c| Cause { reason: text(c, "reason"), message: text(c, "message"), field: text(c, "field") };
        Self {
            name: text(details, "name"),
            group: text(details, "group"),
            kind: text(details, "kind"),
            uid: text(details, "uid"),
            causes: details["causes"].items().iter().map(cause).collect(),
            retry_after_seconds: details["retryAfterSeconds"].as_i64().and_then(|s| s.try_into().ok()).unwrap_or(0),
        }
    }
}

fn non_empty<const N: usize>(fields: [(&str, &String); N]) -> Value {
    value!(fields.into_iter().filter(|(_, text)| !text.is_empty()).collect::<crate::Map>())
}
