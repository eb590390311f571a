//! The first pass: one object, with its status.

use crdplane_object::{Value, delta, value};

use super::entry::{Entry, Wave};
use super::{ATTEMPTS, Run, UNFINISHED, is_unfinished};
use crate::backup::folder::OWNERS;
use crate::backup::{drop_empty, is_core, portable};
use crate::crd::is_crd;
use crate::diff::complaints;
use crate::managers::{self, LAST_APPLIED};
use crate::text::some_of;
use crate::{ApiType, Error, Result};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Outcome {
    Created,
    Overwritten,
    Unchanged,
    Conflict,
}

pub(super) struct Placed {
    pub outcome: Outcome,
    pub uid: String,
    /// Whether a restore wrote it, so that the saved status and managers are the right ones.
    pub is_ours: bool,
    pub problems: Vec<String>,
    pub warning: Option<String>,
}

impl Placed {
    fn new(outcome: Outcome, live: &Value) -> Self {
        let is_ours = outcome != Outcome::Unchanged || is_unfinished(live);
        Self { outcome, uid: live.uid().into(), is_ours, problems: Vec::new(), warning: None }
    }
}

impl Run<'_> {
    /// Strict, so that a CRD which lacks a field refuses the object instead of dropping its data.
    pub(super) fn query(&self) -> String {
        format!(
            "?fieldValidation=Strict&fieldManager={UNFINISHED}{}",
            if self.mode.dry_run { "&dryRun=All" } else { "" }
        )
    }

    /// `was_replaced` says that the entry is a CRD whose `spec` has just been overwritten.
    pub(super) async fn place(&self, entry: &Entry, was_replaced: bool) -> Result<Placed> {
        let mut attempts_left = ATTEMPTS;
        let (mut placed, live) = loop {
            attempts_left -= 1;
            match self.write(entry, was_replaced).await {
                Err(error) if error.has_code(409) && attempts_left > 0 => {}
                // It may well exist, and there is nothing else to restore.
                Err(error)
                    if error.has_code(403) && entry.wave() == Wave::Namespaces && marks(&entry.object).count() == 0 =>
                {
                    return Ok(Placed::new(Outcome::Unchanged, &Value::Null));
                }
                written => break written.map(|(outcome, live)| (Placed::new(outcome, &live), live))?,
            }
        };
        if matches!(placed.outcome, Outcome::Created | Outcome::Overwritten) && entry.is_custom {
            let deltas = delta::between(&entry.object, &live);
            let lost = deltas.iter().filter(|it| it.new.is_none() && it.old != Some(&Value::Null)).map(|it| it.path());
            let lost: Vec<_> = lost.filter(|path| !path.starts_with(".status")).collect();
            placed.problems.extend((!lost.is_empty()).then(|| format!("the cluster did not keep {}", some_of(lost))));
        }
        if placed.outcome == Outcome::Created && is_core(&entry.object, "PersistentVolumeClaim") {
            placed.problems.extend(self.bind_volume(&entry.object, &placed.uid).await.err().map(|error| error.brief()));
        }
        if placed.outcome != Outcome::Conflict {
            self.place_status(entry, &mut placed, live).await?;
        }
        Ok(placed)
    }

    async fn write(&self, entry: &Entry, was_replaced: bool) -> Result<(Outcome, Value)> {
        let Entry { object, api_type, .. } = entry;
        let is_imagined = self.rehearse_offline(entry)?;
        let Some(live) = self.cluster.find(&entry.path()).await? else {
            if is_imagined {
                return Ok((Outcome::Created, object.clone()));
            }
            return match self.cluster.create(&(api_type.collection(object.namespace()) + &self.query()), object).await {
                // A dry run has not created its namespace.
                Err(error) if self.mode.dry_run && error.has_code(404) => Ok((Outcome::Created, object.clone())),
                created => Ok((Outcome::Created, created?)),
            };
        };
        if live.is_deleting() {
            return Err(Error::State("it is being deleted; run the command again once it is gone".to_owned()));
        }
        let is_shared = is_crd(object) || entry.wave() == Wave::Namespaces;
        let (differs, lacks_marks) = match is_shared {
            // Others put their own labels and annotations on these, so only the saved ones count.
            true => {
                let found = |(part, key, _): &(&str, &str, &Value)| live.metadata()[*part].get(key);
                let is_changed = is_crd(object) && live["spec"] != object["spec"];
                let has_other_marks = marks(object).any(|mark| found(&mark).is_some_and(|text| text != mark.2));
                let counts_marks = !is_crd(object) || self.mode.overwrite.is_some();
                (
                    is_changed || has_other_marks && counts_marks,
                    !is_crd(object) && marks(object).any(|mark| found(&mark).is_none()),
                )
            }
            false => (self.essence(api_type, &live) != self.essence(api_type, object), false),
        };
        match (differs || was_replaced, self.mode.overwrite) {
            (true, None) => return Ok((Outcome::Conflict, live)),
            (false, _) if !lacks_marks => return Ok((Outcome::Unchanged, live)),
            _ if is_imagined || was_replaced && self.mode.dry_run => return Ok((Outcome::Overwritten, object.clone())),
            _ => {}
        }
        let mut wanted = if is_shared { live.clone() } else { object.clone() };
        let metadata = wanted.metadata_mut();
        marks(object).for_each(|(part, key, text)| metadata.entry(part).set(key, text));
        for key in ["resourceVersion", "ownerReferences"] {
            metadata.set_or_remove(key, live.metadata().get(key));
        }
        let added = live.finalizers().filter(|name| !is_shared && object.finalizers().all(|saved| saved != *name));
        metadata.entry("finalizers").make_list().extend(added.map(Value::from));
        Ok((Outcome::Overwritten, self.cluster.replace(&(entry.path() + &self.query()), &wanted).await?))
    }

    /// Judges an object whose CRD only a dry run has written, and says whether it is one.
    fn rehearse_offline(&self, entry: &Entry) -> Result<bool> {
        let defined = self.definitions.get(&entry.api_type.name()).filter(|defined| defined.is_imagined);
        let Some(version) = defined.and_then(|it| it.engine.version(entry.api_type.version())) else {
            return Ok(false);
        };
        let mut object = entry.object.clone();
        let faults: Vec<_> = match version.resource.rules.decode(&mut object) {
            Ok(decoded) => decoded.unknown_fields.iter().map(|path| format!("unknown field {path}")).collect(),
            Err(error) => vec![error.to_string()],
        };
        let invalid = complaints(&version.resource, &object).into_iter().map(|(_, message)| message);
        match some_of(faults.into_iter().chain(invalid)) {
            faults if faults.is_empty() => Ok(true),
            faults => Err(Error::State(format!("its CRD would refuse it: {faults}"))),
        }
    }

    /// The status of an object that was there already is newer than the saved one, if somebody has written it.
    async fn place_status(&self, entry: &Entry, placed: &mut Placed, live: Value) -> Result<()> {
        let saved = &entry.object["status"];
        if saved.is_null() || live["status"] == *saved {
            return Ok(());
        }
        let has_writer = managers::of(&live).iter().any(|it| it["subresource"] == "status");
        let is_written = has_writer || managers::of(&live).iter().any(|it| it["fieldsV1"].get("f:status").is_some());
        if !entry.has_own_status() {
            // Without controllers, nothing else would bring it back.
            let is_due = placed.outcome == Outcome::Created && !has_writer && !self.mode.dry_run;
            return if is_due {
                self.write_status(entry, live, 1).await.or_else(|error| error.answer().map(drop))
            } else {
                Ok(())
            };
        }
        if is_written && !placed.is_ours && self.mode.overwrite.is_none() {
            let lost =
                some_of(saved.entries().map(|(field, _)| field).filter(|field| live["status"].get(field).is_none()));
            match lost.is_empty() {
                true => placed.warning = Some("its status is newer than the saved one, and stays".to_owned()),
                false => {
                    placed.problems.push(format!("its status lacks the saved {lost}; --overwrite would replace it"))
                }
            }
            return Ok(());
        }
        if is_written && !placed.is_ours {
            placed.outcome = Outcome::Overwritten;
        }
        placed.is_ours = true;
        if self.mode.dry_run { Ok(()) } else { self.write_status(entry, live, ATTEMPTS).await }
    }

    async fn write_status(&self, entry: &Entry, mut live: Value, mut attempts_left: usize) -> Result<()> {
        loop {
            live.set("status", &entry.object["status"]);
            attempts_left -= 1;
            match self.replace_status(entry, &live).await {
                Err(error) if error.has_code(409) && attempts_left > 0 => {
                    live = self.cluster.get(&entry.path()).await?
                }
                written => return written.map(drop),
            }
        }
    }

    pub(super) async fn replace_status(&self, entry: &Entry, object: &Value) -> Result<Value> {
        match self.cluster.replace(&format!("{}/status{}", entry.path(), self.query()), object).await {
            // The kind has no such subresource, so its status is a field like any other.
            Err(error) if error.has_code(404) => self.cluster.replace(&(entry.path() + &self.query()), object).await,
            written => written,
        }
    }

    /// A volume that outlived its claim still names the claim's old UID, and would never be bound again.
    async fn bind_volume(&self, claim: &Value, uid: &str) -> Result<()> {
        let Some(name) = claim["spec"]["volumeName"].as_str() else { return Ok(()) };
        let path = ApiType::core("persistentvolumes", false).path("", name);
        let gone =
            || Error::State(format!("its volume {name} no longer exists, and an export does not hold a volume's data"));
        let volume = self.cluster.find(&path).await?.ok_or_else(gone)?;
        let holder = &volume["spec"]["claimRef"];
        if holder.is_null() || self.mode.dry_run {
            return Ok(());
        }
        if (holder["namespace"].text(), holder["name"].text()) != (claim.namespace(), claim.name()) {
            return Err(Error::State(format!("its volume {name} now belongs to another claim")));
        }
        let spec = value!({"claimRef": {"uid": uid, "resourceVersion": null}});
        self.cluster.merge(&path, &value!({"metadata": {"uid": volume.uid()}, "spec": spec})).await.map(drop)
    }

    /// What a person declared, with today's defaults: not the status, nor what controllers add to the metadata.
    fn essence(&self, api_type: &ApiType, object: &Value) -> Value {
        let mut object = portable(object.clone());
        let version = self.definitions.get(&api_type.name()).and_then(|it| it.engine.version(api_type.version()));
        let mut decoded = object.clone();
        if version
            .and_then(|it| it.resource.rules.decode(&mut decoded).ok())
            .is_some_and(|it| it.unknown_fields.is_empty())
        {
            object = decoded;
        }
        object.remove("status");
        let metadata = object.metadata_mut();
        metadata.remove("finalizers");
        metadata.entry("annotations").make_map().retain(|key, _| ![LAST_APPLIED, OWNERS].contains(&key));
        drop_empty(metadata);
        object
    }
}

/// An object's labels and annotations, as `(part, key, text)`, but for those that say nothing of their own.
fn marks(object: &Value) -> impl Iterator<Item = (&str, &str, &Value)> {
    let of = |part: &'static str| object.metadata()[part].entries().map(move |(key, text)| (part, key, text));
    of("labels")
        .chain(of("annotations"))
        .filter(|(_, key, _)| ![LAST_APPLIED, "kubernetes.io/metadata.name"].contains(key))
}
