//! The release that a server answers as. A store stays on its release until the user names another.

use std::path::PathBuf;

use crdplane_cluster::resources::NAMESPACES;
use crdplane_cluster::store_failure;
use crdplane_object::{ApiError, Release, value};
use crdplane_store::backup::{self, Location};
use crdplane_store::{CommitError, Guard, Key, Record, Store, Write, prepare_data_folder};
use tokio_util::sync::CancellationToken;

use crate::config::{Config, STORE_FILE, Storage};
use crate::encryption::read_keyring;
use crate::error::Error;

/// The release of a store that has objects and no mark, since crdplane once had no other.
const UNMARKED: &str = "1.34";
/// How many of the objects that stand in the way of a step back are named.
const NAMED_LOSSES: usize = 5;

pub struct Settled {
    /// With the configured gates.
    pub release: Release,
    /// For a store that other servers write too: holds while it is on this release.
    pub guard: Option<Guard>,
}

fn mark_key() -> Key {
    Key::new("releases.crdplane.internal", "", "current")
}

/// Chooses the release, and moves the store to it.
pub async fn settle(config: &Config, store: &Store) -> Result<Settled, Error> {
    let choice = &config.release;
    loop {
        // A new store gets its mark before its namespaces, so these are read in the opposite order.
        let is_used = store.count(NAMESPACES) > 0;
        let mark = store.get(&mark_key()).await.map_err(store_failure)?;
        let named = mark.as_ref().map(|mark| mark.value()["release"].text().to_owned());
        let stored = named.or(is_used.then(|| UNMARKED.into())).map(|it| it.parse::<Release>()).transpose()?;
        let wanted = choice.named.or(stored).unwrap_or(choice.preferred);
        let (release, lacking) = wanted.with_gates(&choice.feature_gates)?;
        let is_kept = config.etcd.is_some() || matches!(config.storage, Storage::Folder { .. });
        if stored == Some(wanted) || !is_kept {
            lacking.iter().for_each(|it| tracing::warn!("crdplane does not implement --feature-gates={it}"));
            for api in choice.runtime_config.lacking(release) {
                let prefix = if api.contains('/') { "" } else { "api/" };
                tracing::warn!(
                    "crdplane does not serve all of --runtime-config={prefix}{api} as Kubernetes {release} with these gates"
                );
            }
            let guard = mark.map_or(Guard::Absent(mark_key()), |mark| Guard::At(mark_key(), mark.revision()));
            return Ok(Settled { release, guard: config.etcd.is_some().then_some(guard) });
        }
        if let Some(stored) = stored {
            check_step(store, stored, release).await?;
            let snapshot = save_snapshot(config, stored).await?;
            tracing::info!(
                "moving the store from Kubernetes {stored} to {wanted}; its snapshot is {}",
                snapshot.display()
            );
        }
        let metadata = value!({"name": "current", "uid": "release"});
        let record = Record::new(&value!({"metadata": metadata, "release": wanted.to_string()}));
        let write = match mark {
            Some(mark) => Write::update(mark_key(), mark.revision(), record),
            None => Write::create(mark_key(), record),
        };
        match store.commit(write).await {
            // Whichever replica came first, the next round goes by its mark.
            Ok(_) | Err(CommitError::AlreadyExists | CommitError::Conflict) => {}
            Err(error) => return Err(ApiError::internal(error).into()),
        }
    }
}

/// Refuses a step back to a release that lacks a kind or a field which is in use.
async fn check_step(store: &Store, from: Release, to: Release) -> Result<(), Error> {
    let mut losses = Vec::new();
    for newer in
        crdplane_builtins::resources(from).iter().filter(|it| to < from && it.api_version == it.storage_api_version)
    {
        for object in store.list(&newer.storage_name, None, None, None).await.map_err(store_failure)? {
            let mut value = object.value();
            let older = crdplane_builtins::find(to, value.api_version(), &newer.kind);
            let loss = match older.map(|older| older.rules.decode(&mut value)) {
                Some(Ok(decoded)) => {
                    // The server works that out again.
                    let is_lost = |field: &String| !(newer.is_definition() && field.ends_with(".observedGeneration"));
                    decoded.unknown_fields.into_iter().find(is_lost).map(|field| format!(" has {field}"))
                }
                _ => Some(String::new()),
            };
            let Key { namespace, name, .. } = object.key();
            let slash = if namespace.is_empty() { "" } else { "/" };
            losses.extend(loss.map(|loss| format!("{} {namespace}{slash}{name}{loss}", newer.kind)));
        }
    }
    let count = losses.len();
    losses.truncate(NAMED_LOSSES);
    if count == 0 { Ok(()) } else { Err(Error::StepBack { from, to, count, examples: losses.join("; ") }) }
}

async fn save_snapshot(config: &Config, stored: Release) -> Result<PathBuf, Error> {
    let Storage::Folder { path, .. } = &config.storage else { return Err(Error::NoPlaceForSnapshot) };
    prepare_data_folder(path).map_err(Error::file(path))?;
    let file = path.join(format!("snapshot-{stored}-{}.db", config.clock.now().as_millisecond()));
    let location = config.etcd.clone().map_or_else(|| Location::Sqlite(path.join(STORE_FILE)), Location::Etcd);
    backup::save(&location, &file, &read_keyring(config.encryption_file.as_deref())?).await?;
    Ok(file)
}

/// Is cancelled when another replica moves the store to another release.
pub fn superseded(store: &Store, guard: Option<&Guard>) -> CancellationToken {
    let token = CancellationToken::new();
    if let Some(guard) = guard {
        let (moved, key) = (token.clone(), guard.key().clone());
        store.observe(move |change| {
            if *change.object.key() == key {
                moved.cancel();
            }
        });
        let revision = store.cached(guard.key()).map(|mark| mark.revision());
        if *guard != revision.map_or(Guard::Absent(mark_key()), |revision| Guard::At(mark_key(), revision)) {
            token.cancel();
        }
    }
    token
}
