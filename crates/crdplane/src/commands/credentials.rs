use std::process::ExitCode;

use clap::{ArgGroup, Args, Subcommand};
use crdplane_lifecycle::credentials;

use crate::cluster_flags::ClusterFlags;
use crate::console::{TextOrJson, say, show};
use crate::failure::{Failure, Outcome};

/// List or revoke the tokens and kubeconfigs that a crdplane server has issued
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane credentials list
  crdplane credentials revoke --user reader")]
pub struct Credentials {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Show whom each is for, who asked for it, and when it expires
    List {
        /// How the list is printed
        #[arg(short, long, value_name = "FORMAT", default_value = "text")]
        output: TextOrJson,
        #[command(flatten)]
        cluster: ClusterFlags,
    },
    /// Refuse them from now on; this cannot be undone
    Revoke(Revoke),
}

#[derive(Args)]
#[command(group = ArgGroup::new("which").required(true))]
struct Revoke {
    /// As the list shows them
    #[arg(value_name = "ID", group = "which")]
    ids: Vec<String>,
    /// All that the list has for this user
    #[arg(long, value_name = "NAME", group = "which")]
    user: Option<String>,
    /// Also take an ID that the list lacks: any token's jti, or any certificate's serial number
    #[arg(long, conflicts_with = "user")]
    unlisted: bool,
    #[command(flatten)]
    cluster: ClusterFlags,
}

impl Credentials {
    pub fn run(self) -> Outcome {
        crate::runtime::block_on(async {
            match self.action {
                Action::List { output, cluster } => {
                    let listing = credentials::list(&cluster.connect().await?).await?;
                    show(&if output == TextOrJson::Json { listing.to_json() } else { listing.to_text() })?;
                    Ok(ExitCode::SUCCESS)
                }
                Action::Revoke(revoke) => revoke.run().await,
            }
        })
    }
}

impl Revoke {
    async fn run(self) -> Outcome {
        let cluster = self.cluster.connect().await?;
        if let Some(user) = &self.user {
            let revoked = credentials::revoke_all_of(&cluster, user).await?;
            if revoked.is_empty() {
                return Err(Failure::refusal(format!("no credential of {user:?} is listed")));
            }
            revoked.iter().for_each(|id| say(format!("revoked {id}")));
        }
        for id in &self.ids {
            credentials::revoke(&cluster, id, self.unlisted).await?;
            say(format!("revoked {id}"));
        }
        Ok(ExitCode::SUCCESS)
    }
}
