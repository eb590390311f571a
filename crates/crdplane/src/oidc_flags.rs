//! One identity provider, in kube-apiserver's words.

use std::path::PathBuf;

use clap::Args;
use crdplane_object::Str;
use crdplane_server::{OIDC_ALGORITHMS, Oidc};

#[derive(Args)]
#[command(next_help_heading = "OpenID Connect")]
#[group(requires_all = ["oidc_issuer_url", "oidc_client_id"])]
pub struct OidcFlags {
    /// Accept ID tokens from this provider
    #[arg(long, value_name = "URL")]
    oidc_issuer_url: Option<String>,
    /// The audience that they must have
    #[arg(long, value_name = "ID")]
    oidc_client_id: Option<String>,
    /// The authorities that sign the provider's certificate [default: the system's]
    #[arg(long, value_name = "FILE")]
    oidc_ca_file: Option<PathBuf>,
    /// The claim with the user's name
    #[arg(long, value_name = "CLAIM", default_value = "sub")]
    oidc_username_claim: String,
    /// Put before that name; - for nothing [default: nothing for the claim email, else the URL and #]
    #[arg(long, value_name = "PREFIX")]
    oidc_username_prefix: Option<String>,
    /// The claim with the user's groups
    #[arg(long, value_name = "CLAIM")]
    oidc_groups_claim: Option<String>,
    /// Put before each group, so that the provider cannot name one of the system's
    #[arg(long, value_name = "PREFIX")]
    oidc_groups_prefix: Option<String>,
    /// A claim that must have this value
    #[arg(long, value_name = "CLAIM=VALUE", value_parser = claim)]
    oidc_required_claim: Vec<(Str, Str)>,
    /// The signatures that are accepted
    #[arg(long, value_name = "ALGORITHMS", value_delimiter = ',', default_value = "RS256", value_parser = OIDC_ALGORITHMS)]
    oidc_signing_algs: Vec<String>,
}

fn claim(text: &str) -> Result<(Str, Str), &'static str> {
    text.split_once('=').map(|(name, value)| (name.trim().into(), value.trim().into())).ok_or("write it as CLAIM=VALUE")
}

impl OidcFlags {
    pub fn config(&self) -> Option<Oidc> {
        let [client_id, username_prefix, groups_claim, groups_prefix] =
            [&self.oidc_client_id, &self.oidc_username_prefix, &self.oidc_groups_claim, &self.oidc_groups_prefix]
                .map(|flag| Str::from(flag.as_deref().unwrap_or_default()));
        Some(Oidc {
            issuer_url: self.oidc_issuer_url.as_ref()?.into(),
            client_id,
            ca_file: self.oidc_ca_file.clone(),
            username_claim: self.oidc_username_claim.as_str().into(),
            username_prefix,
            groups_claim,
            groups_prefix,
            required_claims: self.oidc_required_claim.clone(),
            algorithms: self.oidc_signing_algs.iter().map(Into::into).collect(),
        })
    }
}
