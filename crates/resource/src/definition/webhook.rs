//! The rules for a webhook's `clientConfig`, which conversion and admission share.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use crdplane_object::names::{dns_subdomain, port_number};
use crdplane_object::url::Url;
use crdplane_object::{FieldError, FieldErrors, Path, Value};
use x509_parser::pem::Pem;

pub fn check_url(text: &str, path: &Path<'_>) -> FieldErrors {
    const FORM: &str = "; desired format: https://host[/path]";
    let url = match Url::parse(text) {
        Ok(url) => url,
        Err(error) => return vec![FieldError::required(path, format!("url must be a valid URL: {error}{FORM}"))],
    };
    let (user, query) = (url.user.as_deref(), url.raw_query.as_deref().unwrap_or_default());
    [
        (url.scheme != "https", &*url.scheme, "'https' is the only allowed URL scheme", FORM),
        (url.host.is_empty(), "", "host must be specified", FORM),
        (user.is_some(), user.unwrap_or(""), "user information is not permitted in the URL", ""),
        (!url.fragment.is_empty(), &url.fragment, "fragments are not permitted in the URL", ""),
        (!query.is_empty(), query, "query parameters are not permitted in the URL", ""),
    ]
    .into_iter()
    .filter(|(is_wrong, ..)| *is_wrong)
    .map(|(_, shown, detail, form)| FieldError::invalid(path, shown, format!("{detail}{form}")))
    .collect()
}

pub fn check_service(service: &Value, path: &Path<'_>) -> FieldErrors {
    let mut errors = Vec::new();
    // Kubernetes mixes these two up, and blames each for the other's absence.
    for (key, blamed) in [("namespace", "name"), ("name", "namespace")] {
        errors.extend(service[key].text().is_empty().then(|| FieldError::required(path.field(blamed), "")));
    }
    let port = service["port"].as_i64().unwrap_or(0);
    for fault in port_number(port) {
        errors.push(FieldError::invalid(path.field("port"), port, format!("port is not valid: {fault}")));
    }
    let url_path = service["path"].text();
    // Each error shows the whole path, so a long one must not be able to cause many.
    let faults = path_faults(url_path).take(100);
    errors.extend(faults.map(|fault| FieldError::invalid(path.field("path"), url_path, fault)));
    errors
}

fn path_faults(path: &str) -> impl Iterator<Item = String> {
    let mut characters = path.chars();
    let unrooted = characters.next().filter(|&first| first != '/').map(|_| "must start with a '/'".to_owned());
    let rest = characters.as_str();
    let segments = (!matches!(path, "" | "/")).then(|| rest.strip_suffix('/').unwrap_or(rest).split('/'));
    unrooted.into_iter().chain(segments.into_iter().flatten().enumerate().flat_map(|(index, segment)| {
        if segment.is_empty() {
            return vec![format!("segment[{index}] may not be empty")];
        }
        dns_subdomain(segment).into_iter().map(|fault| format!("segment[{index}]: {fault}")).collect()
    }))
}

/// A bundle, given in base64, must be empty or hold at least one certificate.
pub fn check_ca_bundle(encoded: &str, path: &Path<'_>) -> Option<FieldError> {
    let bundle = BASE64_STANDARD.decode(encoded).ok().filter(|bundle| !bundle.is_empty())?;
    let blocks: Vec<_> = Pem::iter_from_buffer(&bundle).map_while(Result::ok).collect();
    let mut certificates = blocks.iter().filter(|block| block.label == "CERTIFICATE").peekable();
    let why = match certificates.peek() {
        None => "unable to parse bytes as PEM block",
        Some(_) => "failed to parse certificate: x509: malformed certificate",
    };
    let is_usable = certificates.any(|block| block.parse_x509().is_ok());
    (!is_usable).then(|| FieldError::invalid(path, encoded, format!("unable to load root certificates: {why}")))
}
