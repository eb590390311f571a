//! Carries out StorageVersionMigrations: writes each object of a type again, so that it is stored in today's form.

use std::sync::Arc;
use std::time::Duration;

use crdplane_cluster::resources::{DEFINITIONS, MIGRATIONS};
use crdplane_cluster::{Pipeline, store_failure};
use crdplane_object::{ApiError, Value, time, value};
use crdplane_store::{Change, Key, Object};
use futures_util::{StreamExt, stream};

use crate::client::Client;
use crate::queue::Queue;
use crate::runner::{Controller, Next};

/// Writes that run at once share a sync of the disk.
const WRITES_AT_ONCE: usize = 64;
/// How long a type may take to appear.
const PATIENCE_SECONDS: i64 = 60;
const ON_DEFINITION: &str = "StorageMigrating";

pub struct Migration {
    client: Client,
}

/// The stored name of the type that a migration is about.
fn target(migration: &Value) -> String {
    let resource = &migration["spec"]["resource"];
    format!("{}.{}", resource["resource"].text(), resource["group"].text()).trim_end_matches('.').to_owned()
}

fn condition<'a>(object: &'a Value, kind: &str) -> Option<&'a Value> {
    object["status"]["conditions"].items().iter().find(|condition| condition["type"] == kind)
}

fn is(migration: &Value, kind: &str) -> bool {
    condition(migration, kind).is_some_and(|condition| condition["status"] == "True")
}

fn has_ended(migration: &Value) -> bool {
    is(migration, "Succeeded") || is(migration, "Failed")
}

fn new_condition(kind: &str, holds: bool, reason: &str, message: &str) -> Value {
    value!({"type": kind, "status": if holds { "True" } else { "False" }, "reason": reason, "message": message})
}

fn failed(message: &str) -> Value {
    new_condition("Failed", true, "StorageVersionMigrationFailed", message)
}

impl Migration {
    pub fn new(pipeline: &Arc<Pipeline>) -> Self {
        Self { client: Client::controller(pipeline, "storage-version-migrator-controller") }
    }

    /// Writes a condition, and `others` of the status.
    async fn report(&self, object: &Object, condition: Value, mut others: Value) -> Result<(), ApiError> {
        others.set_or_remove("conditions", object.value()["status"].get("conditions"));
        others.set_condition(condition, self.client.cluster().clock.now());
        self.client.patch(object, "status", value!({"status": others})).await
    }

    async fn begin(&self, migration: &Object, resource: &str) -> Result<(), ApiError> {
        if let Some(definition) = self.client.get(&Key::new(DEFINITIONS, "", resource)).await? {
            let message = format!("Migration {} is running", migration.key().name);
            let mut running = new_condition(ON_DEFINITION, true, "MigrationRunning", &message);
            running.set("observedGeneration", &definition.value().metadata()["generation"]);
            self.report(&definition, running, value!({})).await?;
        }
        let running = new_condition("Running", true, "MigrationRunning", "The migration is running");
        self.report(migration, running, value!({})).await
    }

    async fn rewrite(&self, migration: &Object, resource: &str) -> Result<Next, ApiError> {
        let (cluster, written) = (self.client.cluster(), migration.value());
        let Some(endpoint) = cluster.registry.find_stored(resource, None) else {
            let created = time::parse(written.metadata()["creationTimestamp"].text()).unwrap_or_default();
            if cluster.clock.now().as_second() - created.as_second() < PATIENCE_SECONDS {
                return Ok(Next::After(Duration::from_secs(1)));
            }
            self.report(migration, failed("resource does not exist in discovery"), value!({})).await?;
            return Ok(Next::OnChange);
        };
        // A write that began before the storage version changed could still store the old one.
        if let Some(definition) = self.client.get(&Key::new(DEFINITIONS, "", resource)).await?
            && storage_version(&definition.value()) != endpoint.resource.version
        {
            return Ok(Next::After(Duration::from_millis(100)));
        }
        let objects: Vec<_> = cluster.store.list(resource, None, None, None).await.map_err(store_failure)?.collect();
        let writes = stream::iter(0..objects.len()).map(|index| self.client.rewrite(&objects[index]));
        let outcomes: Vec<_> = writes.buffer_unordered(WRITES_AT_ONCE).collect().await;
        // Whoever caused a conflict has written the object.
        let errors: Vec<_> = outcomes.into_iter().filter_map(Result::err).filter(|it| !it.is_conflict()).collect();
        let verdict = match errors.first() {
            Some(error) if error.code >= 500 || error.code == 429 => return Err(error.clone()),
            Some(error) => failed(&format!(
                "{}/{} not yet migrated. migration encountered unhandled error: {error}",
                errors.len(),
                objects.len()
            )),
            None => new_condition("Succeeded", true, "StorageVersionMigrationSucceeded", "Migration completed"),
        };
        let seen = written["status"]["resourceVersion"].as_str().map_or(migration.revision().to_string(), Into::into);
        self.report(migration, verdict, value!({"resourceVersion": seen})).await?;
        Ok(Next::OnChange)
    }

    async fn finish(&self, migration: &Object, resource: &str) -> Result<(), ApiError> {
        let written = migration.value();
        if let Some(definition) = self.client.get(&Key::new(DEFINITIONS, "", resource)).await? {
            let (crd, mut others) = (definition.value(), value!({}));
            let generation = &crd.metadata()["generation"];
            let is_unchanged = condition(&crd, ON_DEFINITION).is_some_and(|it| it["observedGeneration"] == *generation);
            let (reason, message) = if !is(&written, "Succeeded") {
                ("MigrationFailed", "The migration has failed")
            } else if is_unchanged {
                others.set("storedVersions", value!([storage_version(&crd)]));
                ("MigrationSucceeded", "The migration has succeeded and the stored versions have been updated")
            } else {
                (
                    "MigrationSucceeded",
                    "The migration has succeeded but the stored versions have not been updated due to a generation mismatch",
                )
            };
            // Were this step repeated, a changed definition would pass for unchanged.
            if is(&crd, ON_DEFINITION) {
                let mut ended = new_condition(ON_DEFINITION, false, reason, message);
                ended.set("observedGeneration", generation);
                self.report(&definition, ended, others).await?;
            }
        }
        let mut ended = new_condition("Running", false, "MigrationCompleted", "Migration completed");
        ended.set_or_remove("observedGeneration", written.metadata().get("generation"));
        self.report(migration, ended, value!({})).await
    }
}

fn storage_version(crd: &Value) -> &str {
    let stored = crd["spec"]["versions"].items().iter().find(|version| version["storage"].is_true());
    stored.map_or("", |version| version["name"].text())
}

impl Controller for Migration {
    /// The type, since its migrations run one after another.
    type Key = String;
    const NAME: &'static str = "storage version migration";

    fn observe(&self, change: &Change, queue: &Queue<String>) {
        if change.object.key().resource == MIGRATIONS {
            queue.add(target(&change.object.value()));
        }
    }

    async fn load(&self, queue: &Queue<String>) -> Result<(), ApiError> {
        self.client.store().cached_list(MIGRATIONS, None).for_each(|migration| queue.add(target(&migration.value())));
        Ok(())
    }

    /// Takes one step. Its write brings the next.
    async fn reconcile(&self, resource: String) -> Result<Next, ApiError> {
        let all = self.client.store().cached_list(MIGRATIONS, None).map(|object| (object.value(), object));
        let open = all.filter(|(it, _)| target(it) == resource && (is(it, "Running") || !has_ended(it)));
        let turn = |it: &Value| (!is(it, "Running"), it.metadata()["creationTimestamp"].text().to_owned());
        match open.min_by_key(|(it, _)| turn(it)) {
            Some((it, migration)) if has_ended(&it) => self.finish(&migration, &resource).await?,
            Some((it, migration)) if is(&it, "Running") => return self.rewrite(&migration, &resource).await,
            Some((_, migration)) => self.begin(&migration, &resource).await?,
            None => {}
        }
        Ok(Next::OnChange)
    }
}
