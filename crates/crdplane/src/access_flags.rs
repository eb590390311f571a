//! The server's flags for authentication and authorization.

use std::path::PathBuf;
use std::time::Duration;

use clap::{ArgAction, Args, ValueEnum};
use crdplane_server::{
    Access, AuthorizationMode, AuthorizationWebhook, DEFAULT_ISSUER, REVIEW_TIMEOUT, ReviewVersion, TokenWebhook,
};

use crate::limit_flags::duration;
use crate::oidc_flags::OidcFlags;

#[derive(Clone, Copy, ValueEnum)]
enum Mode {
    #[value(name = "RBAC")]
    Rbac,
    #[value(name = "AlwaysAllow")]
    AlwaysAllow,
    #[value(name = "AlwaysDeny")]
    AlwaysDeny,
    #[value(name = "Webhook")]
    Webhook,
}

fn review_version(text: &str) -> Result<ReviewVersion, &'static str> {
    match text {
        "v1" => Ok(ReviewVersion::V1),
        "v1beta1" => Ok(ReviewVersion::V1Beta1),
        _ => Err("expected v1 or v1beta1"),
    }
}

#[derive(Args)]
#[command(next_help_heading = "Access")]
pub struct AccessFlags {
    /// Who decides on rights, in this order; AlwaysAllow gives every authenticated user all of them
    #[arg(long, value_name = "MODES", value_delimiter = ',', default_value = "RBAC")]
    authorization_mode: Vec<Mode>,
    /// An AuthorizationConfiguration, in place of --authorization-mode
    #[arg(long, value_name = "FILE", conflicts_with_all = ["authorization_mode", "authorization_webhook_config_file"])]
    authorization_config: Option<PathBuf>,
    /// A kubeconfig for the server that the mode Webhook asks
    #[arg(long, value_name = "FILE")]
    authorization_webhook_config_file: Option<PathBuf>,
    /// The version of the SubjectAccessReviews that it gets
    #[arg(long, value_name = "VERSION", default_value = "v1beta1", value_parser = review_version)]
    authorization_webhook_version: ReviewVersion,
    /// How long its yes is remembered
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = duration)]
    authorization_webhook_cache_authorized_ttl: Duration,
    /// How long its other answers are remembered
    #[arg(long, value_name = "DURATION", default_value = "30s", value_parser = duration)]
    authorization_webhook_cache_unauthorized_ttl: Duration,
    /// Treat a request without credentials as system:anonymous, who may read health and version [default: true]
    #[arg(long, value_name = "BOOL", action = ArgAction::Set)]
    anonymous_auth: Option<bool>,
    /// An AuthenticationConfiguration, with identity providers and their rules; reloaded when it changes
    #[arg(long, value_name = "FILE", conflicts_with = "oidc_issuer_url")]
    authentication_config: Option<PathBuf>,
    /// A kubeconfig for a server that is asked about unknown tokens
    #[arg(long, value_name = "FILE")]
    authentication_token_webhook_config_file: Option<PathBuf>,
    /// The version of the TokenReviews that it gets
    #[arg(long, value_name = "VERSION", default_value = "v1beta1", value_parser = review_version)]
    authentication_token_webhook_version: ReviewVersion,
    /// How long its answers are remembered
    #[arg(long, value_name = "DURATION", default_value = "2m", value_parser = duration)]
    authentication_token_webhook_cache_ttl: Duration,
    /// Accept these bearer tokens: CSV lines of token, user, UID and "group,group"
    #[arg(long, value_name = "FILE")]
    token_auth_file: Option<PathBuf>,
    /// Sign tokens with this RSA or EC key [default: the certificate authority's]
    #[arg(long, value_name = "FILE")]
    service_account_signing_key_file: Option<PathBuf>,
    /// Also accept tokens signed with the keys in this file
    #[arg(long, value_name = "FILE")]
    service_account_key_file: Vec<PathBuf>,
    /// The issuer of tokens; given again, one more that is accepted
    #[arg(long, value_name = "URL", default_value = DEFAULT_ISSUER)]
    service_account_issuer: Vec<String>,
    /// The audiences that a token must have one of [default: the issuers]
    #[arg(long, value_name = "AUDIENCES", value_delimiter = ',')]
    api_audiences: Vec<String>,
    #[command(flatten)]
    oidc: OidcFlags,
}

impl AccessFlags {
    const fn mode(mode: Mode) -> AuthorizationMode {
        match mode {
            Mode::Rbac => AuthorizationMode::Rbac,
            Mode::AlwaysAllow => AuthorizationMode::AlwaysAllow,
            Mode::AlwaysDeny => AuthorizationMode::AlwaysDeny,
            Mode::Webhook => AuthorizationMode::Webhook,
        }
    }

    pub fn config(&self) -> Access {
        Access {
            anonymous: self.anonymous_auth,
            authentication_file: self.authentication_config.clone(),
            oidc: self.oidc.config(),
            token_webhook: self.authentication_token_webhook_config_file.clone().map(|kubeconfig| TokenWebhook {
                kubeconfig,
                version: self.authentication_token_webhook_version,
                cache_time: self.authentication_token_webhook_cache_ttl,
            }),
            authorization: self.authorization_mode.iter().copied().map(Self::mode).collect(),
            authorization_webhook: self.authorization_webhook_config_file.clone().map(|kubeconfig| {
                AuthorizationWebhook {
                    name: "default".to_owned(),
                    kubeconfig,
                    version: self.authorization_webhook_version,
                    allowed_for: self.authorization_webhook_cache_authorized_ttl,
                    refused_for: self.authorization_webhook_cache_unauthorized_ttl,
                    timeout: REVIEW_TIMEOUT,
                    denies_on_failure: false,
                }
            }),
            authorization_file: self.authorization_config.clone(),
            issuers: self.service_account_issuer.iter().map(Into::into).collect(),
            audiences: self.api_audiences.iter().map(Into::into).collect(),
            signing_key_file: self.service_account_signing_key_file.clone(),
            key_files: self.service_account_key_file.clone(),
            token_file: self.token_auth_file.clone(),
        }
    }
}
