use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use crdplane_server::{STORE_FILE, read_keyring};
use crdplane_store::backup::{self, Location};
use crdplane_store::{OpenError, prepare_data_folder};

use super::serve::DEFAULT_FOLDER;
use crate::etcd_flags::EtcdFlags;
use crate::failure::{Failure, Outcome};

/// Back up a server's objects, restore them, or move them between SQLite and etcd
#[derive(Args)]
#[command(after_help = "Examples:
  crdplane snapshot save backup.db --data-dir /var/lib/crdplane
  crdplane snapshot restore backup.db --etcd-servers http://127.0.0.1:2379")]
pub struct Snapshot {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Write all objects, as they are at one instant, to a new file; servers may keep running
    Save {
        #[command(flatten)]
        places: Places,
        /// Save what can still be read of a damaged data folder, although objects may be missing or out of date
        #[arg(long, conflicts_with = "etcd_servers")]
        salvage: bool,
    },
    /// Fill an empty data folder or etcd prefix from a snapshot, with new resource versions
    Restore(Places),
}

#[derive(Args)]
struct Places {
    /// The snapshot
    file: PathBuf,
    /// The server's data folder
    #[arg(long, value_name = "DIR", default_value = DEFAULT_FOLDER, conflicts_with = "etcd_servers")]
    data_dir: PathBuf,
    /// The server's EncryptionConfiguration, whose keys read the objects and encrypt the copy
    #[arg(long, value_name = "FILE")]
    encryption_provider_config: Option<PathBuf>,
    #[command(flatten)]
    etcd: EtcdFlags,
}

impl Places {
    fn store(&self) -> Location {
        self.etcd.config().map_or_else(|| Location::Sqlite(self.data_dir.join(STORE_FILE)), Location::Etcd)
    }
}

impl Snapshot {
    pub fn run(self) -> Outcome {
        crate::runtime::block_on(async {
            let (Action::Save { places, .. } | Action::Restore(places)) = &self.action;
            let keyring = &read_keyring(places.encryption_provider_config.as_deref())?;
            let (count, done) = match &self.action {
                Action::Save { places, salvage: false } => {
                    (backup::save(&places.store(), &places.file, keyring).await, "saved")
                }
                Action::Save { places, salvage: true } => {
                    (backup::salvage(&places.data_dir.join(STORE_FILE), &places.file, keyring), "salvaged")
                }
                Action::Restore(places) => {
                    if let Location::Sqlite(_) = places.store() {
                        prepare_data_folder(&places.data_dir).map_err(|error| {
                            Failure::could_not_run(format!("{}: {error}", places.data_dir.display()))
                        })?;
                    }
                    (backup::restore(&places.file, &places.store(), keyring).await, "restored")
                }
            };
            let count = count.map_err(|error| match error {
                OpenError::Occupied(_) | OpenError::InUse(_) => Failure::refusal(error),
                _ => Failure::could_not_run(error),
            })?;
            eprintln!("{done} {count} objects");
            Ok(ExitCode::SUCCESS)
        })
    }
}
