//! The chain of authorizers, from `--authorization-mode` or from an `AuthorizationConfiguration`.

mod webhook;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crdplane_cluster::access::Authorization;
use crdplane_object::{FieldError, FieldErrors, Value};

use self::webhook::{Condition, Webhook};
use crate::config::{Access, AuthorizationMode, AuthorizationWebhook, REVIEW_TIMEOUT, ReviewVersion};
use crate::config_file::{self, Layout};
use crate::error::Error;

const LAYOUT: Layout = Layout {
    kind: "AuthorizationConfiguration",
    api_versions: &["apiserver.config.k8s.io/v1", "apiserver.config.k8s.io/v1beta1"],
    example: "authorizers: [{type: '', name: '', webhook: {
        timeout: '', authorizedTTL: '', unauthorizedTTL: '', failurePolicy: '',
        cacheAuthorizedRequests: true, cacheUnauthorizedRequests: true,
        subjectAccessReviewVersion: '', matchConditionSubjectAccessReviewVersion: '',
        connectionInfo: {type: '', kubeConfigFile: ''}, matchConditions: [{expression: ''}]}}]",
};

pub fn chain(access: &Access) -> Result<Vec<Authorization>, Error> {
    if let Some(path) = &access.authorization_file {
        return read(path);
    }
    if access.authorization_webhook.is_some() && !access.authorization.contains(&AuthorizationMode::Webhook) {
        return Err(Error::UnpairedWebhook);
    }
    let link = |mode: &AuthorizationMode| {
        Ok(match mode {
            AuthorizationMode::Rbac => Authorization::Rbac,
            AuthorizationMode::AlwaysAllow => Authorization::AlwaysAllow,
            AuthorizationMode::AlwaysDeny => Authorization::AlwaysDeny,
            AuthorizationMode::Webhook => {
                let settings = access.authorization_webhook.as_ref().ok_or(Error::UnpairedWebhook)?;
                Authorization::Webhook(Arc::new(Webhook::new(settings, Vec::new())?))
            }
        })
    };
    access.authorization.iter().map(link).collect()
}

fn read(path: &Path) -> Result<Vec<Authorization>, Error> {
    let (document, mut errors, mut chain) = (config_file::read(path, &LAYOUT)?, FieldErrors::new(), Vec::new());
    if document["authorizers"].items().is_empty() {
        errors.push(FieldError::required("authorizers", "at least one authorization mode must be defined"));
    }
    for (index, entry) in document["authorizers"].items().iter().enumerate() {
        let place = format!("authorizers[{index}]");
        if entry["type"] != "Webhook" && !entry["webhook"].is_null() {
            errors.push(FieldError::forbidden(format!("{place}.webhook"), "may only be specified when type=Webhook"));
        }
        match one_of(entry, &place, "type", &["RBAC", "Webhook", "AlwaysAllow", "AlwaysDeny"], &mut errors) {
            "RBAC" => chain.push(Authorization::Rbac),
            "AlwaysAllow" => chain.push(Authorization::AlwaysAllow),
            "Webhook" => {
                let (settings, conditions) = read_webhook(entry, &format!("{place}.webhook"), &mut errors);
                config_file::refuse_unless_empty(path, &errors)?;
                chain.push(Authorization::Webhook(Arc::new(Webhook::new(&settings, conditions)?)));
            }
            _ => chain.push(Authorization::AlwaysDeny),
        }
    }
    config_file::refuse_unless_empty(path, &errors).map(|()| chain)
}

fn one_of<'a>(entry: &'a Value, place: &str, field: &str, known: &[&str], errors: &mut FieldErrors) -> &'a str {
    let text = entry[field].text();
    if !known.contains(&text) {
        errors.push(FieldError::not_supported(format!("{place}.{field}"), text, known));
    }
    text
}

fn read_webhook(link: &Value, place: &str, errors: &mut FieldErrors) -> (AuthorizationWebhook, Vec<Condition>) {
    let (name, entry) = (link["name"].text().to_owned(), &link["webhook"]);
    let mut duration = |field: &str, default: &str, longest: Duration| {
        let text = entry[field].as_str().unwrap_or(default);
        config_file::duration(text).filter(|time| *time <= longest).unwrap_or_else(|| {
            let detail = "must be a duration above zero, and a timeout at most 30s";
            errors.push(FieldError::invalid(format!("{place}.{field}"), text, detail));
            Duration::ZERO
        })
    };
    let unless_off = |field: &str, time| if entry[field].as_bool() == Some(false) { Duration::ZERO } else { time };
    let timeout = duration("timeout", "", REVIEW_TIMEOUT);
    let allowed_for = unless_off("cacheAuthorizedRequests", duration("authorizedTTL", "5m", Duration::MAX));
    let refused_for = unless_off("cacheUnauthorizedRequests", duration("unauthorizedTTL", "30s", Duration::MAX));
    let version = one_of(entry, place, "subjectAccessReviewVersion", &["v1", "v1beta1"], errors);
    let denies_on_failure = one_of(entry, place, "failurePolicy", &["NoOpinion", "Deny"], errors) == "Deny";

    let (connection, at) = (&entry["connectionInfo"], format!("{place}.connectionInfo"));
    one_of(connection, &at, "type", &["KubeConfigFile"], errors);
    let kubeconfig = Path::new(connection["kubeConfigFile"].text());
    if !kubeconfig.is_absolute() {
        errors.push(FieldError::required(format!("{at}.kubeConfigFile"), "must be an absolute path"));
    }
    let mut conditions = Vec::new();
    for (index, condition) in entry["matchConditions"].items().iter().enumerate() {
        one_of(entry, place, "matchConditionSubjectAccessReviewVersion", &["v1"], errors);
        let (source, at) = (condition["expression"].text(), format!("{place}.matchConditions[{index}].expression"));
        conditions.extend(Condition::compile(source).map_err(|why| errors.push(FieldError::invalid(at, source, why))));
    }
    let version = if version == "v1" { ReviewVersion::V1 } else { ReviewVersion::V1Beta1 };
    let kubeconfig = kubeconfig.into();
    (
        AuthorizationWebhook { name, kubeconfig, version, allowed_for, refused_for, timeout, denies_on_failure },
        conditions,
    )
}
