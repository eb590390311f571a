//! Reads an `AuthenticationConfiguration`, or the one that the `--oidc-*` flags stand for.

use std::path::Path;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crdplane_object::url::Url;
use crdplane_object::{FieldError, FieldErrors, Str, Value, go, names, value};

use super::claims::{Mapping, Rule, Source};
use super::expression::{Expression, Purpose};
use super::keys::Keys;
use super::{ALGORITHMS, Issuer, Issuers};
use crate::config::{Access, Oidc};
use crate::config_file::{self, Layout};
use crate::error::Error;
use crate::outbound::trust;

const LAYOUT: Layout = Layout {
    kind: "AuthenticationConfiguration",
    api_versions: &[
        "apiserver.config.k8s.io/v1",
        "apiserver.config.k8s.io/v1beta1",
        "apiserver.config.k8s.io/v1alpha1",
    ],
    example: "{anonymous: {enabled: true, conditions: [{path: ''}]}, jwt: [{
        issuer: {url: '', discoveryURL: '', certificateAuthority: '', audiences: [''], audienceMatchPolicy: ''},
        claimValidationRules: [{claim: '', requiredValue: '', expression: '', message: ''}],
        userValidationRules: [{expression: '', message: ''}],
        claimMappings: {username: &source {claim: '', prefix: '', expression: ''}, groups: *source,
            uid: {claim: '', expression: ''}, extra: [{key: '', valueExpression: ''}]}}]}",
};

/// Where a request without credentials is `system:anonymous`, and not refused outright.
#[derive(Debug, PartialEq, Eq)]
pub enum Anonymous {
    Everywhere,
    At(Vec<Str>),
}

impl Anonymous {
    pub const NOWHERE: Self = Self::At(Vec::new());

    pub fn is_admitted_at(&self, path: &str) -> bool {
        match self {
            Self::Everywhere => true,
            Self::At(paths) => paths.iter().any(|listed| listed == path),
        }
    }
}

pub struct Settings {
    pub issuers: Issuers,
    pub anonymous: Anonymous,
}

impl Settings {
    /// Begins to fetch the issuers' keys, and does not wait for them.
    pub fn read(access: &Access) -> Result<Self, Error> {
        let (document, origin, algorithms) = match (&access.authentication_file, &access.oidc) {
            (Some(path), _) => (config_file::read(path, &LAYOUT)?, &**path, ALGORITHMS.map(Str::from).into()),
            (None, Some(flags)) => (from_flags(flags)?, Path::new("the --oidc flags"), flags.algorithms.clone()),
            (None, None) => (Value::Null, Path::new(""), Vec::new()),
        };
        let (mut reader, mut issuers) = (Reader::default(), Vec::<Issuer>::new());
        for (index, entry) in document["jwt"].items().iter().enumerate() {
            let issuer = reader.issuer(entry, &format!("jwt[{index}]"), &algorithms);
            let place = format!("jwt[{index}].issuer.url");
            if access.issuers.contains(&issuer.url) {
                reader.invalid(&place, &issuer.url, "is also the issuer of service account tokens");
            } else if issuers.iter().any(|earlier| earlier.url == issuer.url) {
                reader.0.push(FieldError::duplicate(place, &issuer.url));
            }
            issuers.push(issuer);
        }
        let anonymous = reader.anonymous(&document["anonymous"], access.anonymous);
        config_file::refuse_unless_empty(origin, &reader.0)?;
        for issuer in &issuers {
            tokio::spawn(Keys::follow(Arc::downgrade(&issuer.keys)));
        }
        Ok(Self { issuers: Issuers { issuers, ..Issuers::default() }, anonymous })
    }
}

fn from_flags(flags: &Oidc) -> Result<Value, Error> {
    let authority = flags.ca_file.as_ref().map(|path| std::fs::read_to_string(path).map_err(Error::file(path)));
    let prefix = match flags.username_prefix.as_str() {
        "" if flags.username_claim != "email" => format!("{}#", flags.issuer_url),
        "-" => String::new(),
        given => given.to_owned(),
    };
    let required =
        flags.required_claims.iter().map(|(claim, wanted)| value!({"claim": claim, "requiredValue": wanted}));
    Ok(value!({"jwt": [{
        "issuer": {"url": &flags.issuer_url, "audiences": [&flags.client_id], "certificateAuthority": authority.transpose()?},
        "claimValidationRules": required.collect::<Value>(),
        "claimMappings": {
            "username": {"claim": &flags.username_claim, "prefix": prefix},
            "groups": {"claim": &flags.groups_claim, "prefix": &flags.groups_prefix},
        },
    }]}))
}

/// Collects every fault. What it returns is of use only if there is none.
#[derive(Default)]
struct Reader(FieldErrors);

impl Reader {
    fn invalid(&mut self, place: &str, found: &str, detail: impl Into<String>) {
        self.0.push(FieldError::invalid(place, found, detail));
    }

    fn anonymous(&mut self, section: &Value, flag: Option<bool>) -> Anonymous {
        if !section.is_null() && flag.is_some() {
            self.0.push(FieldError::forbidden("anonymous", "cannot be set together with --anonymous-auth"));
        }
        let is_enabled = if section.is_null() { flag.unwrap_or(true) } else { section["enabled"].is_true() };
        match (is_enabled, section["conditions"].items()) {
            (true, []) => Anonymous::Everywhere,
            (false, []) => Anonymous::NOWHERE,
            (_, conditions) => {
                self.0.extend(
                    (!is_enabled).then(|| FieldError::forbidden("anonymous.conditions", "needs enabled: true")),
                );
                Anonymous::At(conditions.iter().map(|condition| condition["path"].text().into()).collect())
            }
        }
    }

    fn url(&mut self, text: &str, place: &str) {
        match Url::parse(text) {
            Ok(url) if url.user.is_some() => {
                self.invalid(place, "<omitted>", "URL must not contain a username or password")
            }
            Ok(url) if url.scheme != "https" => self.invalid(place, text, "URL scheme must be https"),
            Ok(url) if url.raw_query.is_some() || !url.fragment.is_empty() => {
                self.invalid(place, text, "URL must not contain a query or a fragment");
            }
            Ok(_) => {}
            Err(error) => self.invalid(place, text, error.to_string()),
        }
    }

    fn issuer(&mut self, entry: &Value, place: &str, algorithms: &[Str]) -> Issuer {
        let (issuer, at) = (&entry["issuer"], |field: &str| format!("{place}.issuer.{field}"));
        let url = issuer["url"].text();
        self.url(url, &at("url"));
        let discovery_url = match issuer["discoveryURL"].text() {
            "" => format!("{}/.well-known/openid-configuration", url.trim_end_matches('/')),
            named => {
                self.url(named, &at("discoveryURL"));
                named.to_owned()
            }
        };
        let audiences: Vec<_> = issuer["audiences"].strings().map(Str::from).collect();
        if audiences.is_empty() || audiences.iter().any(Str::is_empty) {
            self.0.push(FieldError::required(at("audiences"), "at least one, and none that is empty"));
        }
        match issuer["audienceMatchPolicy"].text() {
            "MatchAny" => {}
            "" if audiences.len() <= 1 => {}
            other => self.invalid(&at("audienceMatchPolicy"), other, "must be MatchAny, or empty for one audience"),
        }
        let ca_bundle = STANDARD.encode(issuer["certificateAuthority"].text());
        if let Some(Err(error)) = (!ca_bundle.is_empty()).then(|| trust::client_builder(&ca_bundle)) {
            self.invalid(&at("certificateAuthority"), "<omitted>", error.to_string());
        }
        let (keys, mapping) = (Keys::new(url, discovery_url, ca_bundle), self.mapping(entry, place));
        Issuer { url: url.into(), audiences, algorithms: algorithms.into(), keys, mapping }
    }

    fn expression(&mut self, source: &Value, place: &str, purpose: Purpose) -> Option<Expression> {
        Expression::compile(source.text(), purpose).map_err(|why| self.invalid(place, source.text(), why)).ok()
    }

    fn rule(&mut self, rule: &Value, place: &str, purpose: Purpose) -> Option<Rule> {
        let expression = self.expression(&rule["expression"], &format!("{place}.expression"), purpose)?;
        Some(Rule { expression, message: rule["message"].text().into() })
    }

    fn source(&mut self, mappings: &Value, place: &str, part: &str) -> Source {
        let (source, place) = (&mappings[part], format!("{place}.{part}"));
        let prefix = source["prefix"].as_str();
        match (source["claim"].text(), source["expression"].text()) {
            ("", "") if part == "username" => {
                self.0.push(FieldError::required(place, "claim or expression is required"))
            }
            ("", "") => {}
            (name, "") if prefix.is_some() || part == "uid" => {
                return Source::Claim { name: name.into(), prefix: prefix.unwrap_or_default().into() };
            }
            (_, "") => self.0.push(FieldError::required(format!("{place}.prefix"), "write '' for none")),
            ("", _) if prefix.is_none() => {
                let compiled = self.expression(&source["expression"], &format!("{place}.expression"), Purpose::Mapping);
                return compiled.map_or(Source::Nowhere, Source::Expression);
            }
            _ => self.0.push(FieldError::forbidden(place, "an expression goes with neither claim nor prefix")),
        }
        Source::Nowhere
    }

    fn extra(&mut self, entries: &[Value], place: &str) -> Vec<(Str, Expression)> {
        let mut extra = Vec::<(Str, Expression)>::new();
        for (index, entry) in entries.iter().enumerate() {
            let (key, place) = (entry["key"].text(), format!("{place}.extra[{index}]"));
            let (domain, path) = key.split_once('/').unwrap_or_default();
            let is_reserved = [".k8s.io", ".kubernetes.io"].iter().any(|own| format!(".{domain}").ends_with(own));
            if !names::dns_subdomain(domain).is_empty() || path.is_empty() || key.contains(char::is_uppercase) {
                self.invalid(
                    &format!("{place}.key"),
                    key,
                    "must be a domain and a path in lower case, such as example.com/team",
                );
            } else if is_reserved {
                self.invalid(&format!("{place}.key"), key, "this domain is reserved for Kubernetes");
            } else if extra.iter().any(|(earlier, _)| earlier == key) {
                self.0.push(FieldError::duplicate(format!("{place}.key"), key));
            }
            let compiled =
                self.expression(&entry["valueExpression"], &format!("{place}.valueExpression"), Purpose::Mapping);
            extra.extend(compiled.map(|expression| (key.into(), expression)));
        }
        extra
    }

    fn mapping(&mut self, entry: &Value, place: &str) -> Mapping {
        let (mappings, at) = (&entry["claimMappings"], format!("{place}.claimMappings"));
        let [username, groups, uid] = ["username", "groups", "uid"].map(|part| self.source(mappings, &at, part));
        let extra = self.extra(mappings["extra"].items(), &at);
        let mut mapping = Mapping { username, groups, uid, extra, ..Mapping::default() };
        for (index, rule) in entry["claimValidationRules"].items().iter().enumerate() {
            let place = format!("{place}.claimValidationRules[{index}]");
            match ["claim", "requiredValue", "expression", "message"].map(|field| rule[field].text()) {
                [claim, wanted, "", ""] if !claim.is_empty() => mapping.required.push((claim.into(), wanted.into())),
                ["", "", _, _] => mapping.claim_rules.extend(self.rule(rule, &place, Purpose::ClaimRule)),
                _ => {
                    self.0.push(FieldError::forbidden(place, "has claim and requiredValue, or expression and message"))
                }
            }
        }
        for (index, rule) in entry["userValidationRules"].items().iter().enumerate() {
            let place = format!("{place}.userValidationRules[{index}]");
            mapping.user_rules.extend(self.rule(rule, &place, Purpose::UserRule));
        }
        // Many providers let a user claim any address.
        if let Source::Expression(name) = &mapping.username {
            let others = mapping.extra.iter().map(|(_, expression)| expression);
            let mut all = others.chain(mapping.claim_rules.iter().map(|rule| &rule.expression)).chain([name]);
            if name.reads_claim("email") && !all.any(|expression| expression.reads_claim("email_verified")) {
                let detail = format!(
                    "with claims.email here, some expression must check {}",
                    go::quote("claims.email_verified")
                );
                self.invalid(&format!("{at}.username.expression"), &name.source, detail);
            }
        }
        mapping
    }
}
