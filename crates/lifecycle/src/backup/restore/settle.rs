//! The second pass: one object's owners and managers, and a last look at its status.

use crdplane_object::{Value, value};

use super::entry::Entry;
use super::place::Placed;
use super::{ATTEMPTS, Run, UNFINISHED, is_unfinished};
use crate::managers::{self, OURS};
use crate::text::some_of;
use crate::{Discovery, Error, Result};

impl Run<'_> {
    /// Returns a warning, if there is one.
    pub(super) async fn settle(&self, entry: &Entry, placed: &Placed, discovery: &Discovery) -> Result<Option<String>> {
        if !placed.is_ours && entry.owners.is_empty() {
            return Ok(None);
        }
        let renewed = |owner: &Value| {
            let mut reference = owner.clone();
            reference.set("uid", self.uids.get(&entry.key_of_owner(owner, discovery))?.as_str());
            Some((owner["uid"].clone(), reference))
        };
        let owners: Vec<_> = entry.owners.iter().filter_map(renewed).collect();
        let mut attempts_left = ATTEMPTS;
        loop {
            attempts_left -= 1;
            match self.try_to_settle(entry, placed, &owners).await {
                Err(error) if error.has_code(409) && attempts_left > 0 => {}
                settled => return settled,
            }
        }
    }

    /// `owners` has each owner's old UID, and the reference to it as it is today.
    async fn try_to_settle(&self, entry: &Entry, placed: &Placed, owners: &[(Value, Value)]) -> Result<Option<String>> {
        let path = entry.path();
        let gone = || Error::State("it was deleted meanwhile; run the command again".to_owned());
        let mut live = self.cluster.find(&path).await?.ok_or_else(gone)?;
        let present = live.metadata()["ownerReferences"].items();
        // A reference that outlived its owner has the old UID, and would get the object deleted.
        let is_replaced =
            |old: &Value| owners.iter().any(|(_, new)| (old.kind(), &old["name"]) == (new.kind(), &new["name"]));
        if owners.iter().any(|(_, new)| present.iter().all(|old| old["uid"] != new["uid"])) {
            let all: Value =
                present.iter().filter(|old| !is_replaced(old)).chain(owners.iter().map(|(_, new)| new)).collect();
            let patch = value!({"metadata": {"ownerReferences": all, "resourceVersion": live.resource_version()}});
            live = self.cluster.merge(&format!("{path}?fieldManager={UNFINISHED}"), &patch).await?;
        }
        if !placed.is_ours && !is_unfinished(&live) {
            return Ok(None);
        }
        let mut warning = None;
        if placed.is_ours && entry.has_own_status() {
            (live, warning) = self.defend_status(entry, live).await?;
        }
        let entries = self.managers(entry, &live, owners);
        let patch = value!({"metadata": {"managedFields": entries, "resourceVersion": live.resource_version()}});
        let written = self.cluster.merge(&path, &patch).await?;
        if is_unfinished(&written) {
            return Err(Error::State(
                "the cluster did not take its field managers; is its conversion webhook running?".to_owned(),
            ));
        }
        Ok(warning)
    }

    /// A controller that saw the object before it had its status may have replaced that since.
    async fn defend_status(&self, entry: &Entry, mut live: Value) -> Result<(Value, Option<String>)> {
        let saved = || entry.object["status"].entries().filter(|(_, value)| !value.is_null());
        let lost: Vec<_> = saved().filter(|(field, _)| live["status"].get(field).is_none()).collect();
        if !lost.is_empty() {
            lost.into_iter().for_each(|(field, value)| live.entry("status").set(field, value));
            live = self.replace_status(entry, &live).await?;
        }
        let is_changed = |&(field, value): &(&str, &Value)| {
            !["conditions", "observedGeneration"].contains(&field) && live["status"][field] != *value
        };
        let changed = some_of(saved().filter(is_changed).map(|(field, _)| format!("status.{field}")));
        Ok((live, (!changed.is_empty()).then(|| format!("its controller has already changed {changed}"))))
    }

    /// The saved managers, and those who have written since.
    fn managers(&self, entry: &Entry, live: &Value, owners: &[(Value, Value)]) -> Value {
        let mut entries = entry.managers.clone();
        for references in
            entries.iter_mut().filter_map(|it| it.at_mut(&["fieldsV1", "f:metadata", "f:ownerReferences"]))
        {
            let step = |uid: &Value| format!("k:{}", value!({"uid": uid}));
            for (old_uid, new) in owners {
                references
                    .remove(&step(old_uid))
                    .into_iter()
                    .for_each(|fields| references.set(&step(&new["uid"]), fields));
            }
        }
        if entries.is_empty() {
            // With no manager at all, the server would make one up that owns everything and conflicts with each apply.
            let mut token = value!({"manager": OURS, "operation": "Update", "apiVersion": live.api_version()});
            token.set("fieldsType", "FieldsV1");
            token.set("fieldsV1", value!({"f:kind": {}}));
            entries.push(token);
        }
        for other in managers::of(live).iter().filter(|it| it["manager"] != UNFINISHED) {
            match entries.iter_mut().find(|saved| managers::is_same(saved, other)) {
                Some(saved) => managers::unite(saved.entry("fieldsV1"), &other["fieldsV1"]),
                None => entries.push(other.clone()),
            }
        }
        let mut object = live.clone();
        object.metadata_mut().set("managedFields", entries);
        let defined = self.definitions.get(&entry.api_type.name());
        let is_gone = |version: &str| defined.is_some_and(|defined| defined.crd.version(version).is_none());
        managers::repaired(&object, is_gone).unwrap_or_else(|| object.metadata()["managedFields"].clone())
    }
}
