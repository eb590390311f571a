//! The reasons not to install one CRD.

use crdplane_object::Value;

use super::{Action, Step, content, downgrade, send};
use crate::cluster::Detail;
use crate::diff::{self, Change, Check, Severity};
use crate::hidden::{self, Hidden};
use crate::text::{counted, shell_word, some_of};
use crate::{Cluster, Crd, Result, managers, protect};

impl Step {
    pub(super) async fn check(&mut self, cluster: &Cluster, new: &Crd) -> Result<()> {
        let Some(rehearsed) = self.rehearse(cluster).await? else { return Ok(()) };
        let Some(live) = self.live.clone() else { return Ok(()) };
        if live.is_deleting() {
            self.object(false, "it is being deleted".to_owned(), "`crdplane doctor` shows what holds it up.");
            return Ok(());
        }
        if self.dropped_versions().next().is_none() && content(&rehearsed) == content(&live) {
            self.action = Action::Nothing;
            return Ok(());
        }
        let changes = diff::compare(&live, new);
        let adds_fields = |change: &Change| matches!(change.check, Check::FieldAdded | Check::UnknownFields);
        if changes.iter().any(adds_fields) {
            self.await_hidden_fields(cluster, &live).await?;
        }
        // A release that brings hidden fields back is the newer one, even if it has retired others.
        let retired = if self.awaited.is_empty() { &changes[..] } else { &[] };
        if let Some(why) = downgrade::evidence(&live, new, retired) {
            let advice =
                "Keep the installed release: others may rely on it. `crdplane diff cluster PATH` shows what differs.";
            self.object(true, format!("this is a downgrade: {why}"), advice);
        }
        let at_risk = diff::objects_at_risk(cluster, &live, new, "").await;
        match at_risk {
            Ok(found) => self.judge_objects(&found),
            Err(error) if live.readable_version().is_err() => {
                self.object(
                    true,
                    format!("its objects cannot be checked: {error}"),
                    "Serve one of its versions first.",
                );
            }
            Err(error) => return Err(error),
        }
        self.check_removed_versions(cluster, &live, new).await?;
        self.warnings.extend(changes.iter().filter(|change| change.severity == Severity::Breaking).map(Change::line));
        Ok(())
    }

    /// What the server would make of the definition, unless it refuses it.
    async fn rehearse(&mut self, cluster: &Cluster) -> Result<Option<Value>> {
        let mut attempts_left = 10;
        loop {
            attempts_left -= 1;
            let error = match send(cluster, &self.transitional(), self.live.as_ref(), "&dryRun=All").await {
                Ok(rehearsed) => return Ok(Some(rehearsed)),
                Err(error) => error,
            };
            let advice = if error.has_code(409) && attempts_left > 0 {
                self.live = cluster.find_crd(self.name()).await?;
                continue;
            } else if error.brief().contains(&protect::policy(self.name()).name) {
                "Keep the installed release, or take its protection off first."
            } else if [400, 413, 422].into_iter().any(|code| error.has_code(code)) {
                "Correct the definition."
            } else {
                return Err(error);
            };
            self.object(false, format!("the cluster refuses it: {}", error.brief()), advice);
            return Ok(None);
        }
    }

    fn judge_objects(&mut self, changes: &[Change]) {
        let summary = |check, effect: &str| {
            let found: Vec<_> = changes.iter().filter(|change| change.check == check).collect();
            let examples = some_of(found.iter().map(|change| format!("{} {}", change.object, change.message)));
            (!found.is_empty()).then(|| format!("{} would {effect}: {examples}", counted(found.len(), "object")))
        };
        if let Some(why) = summary(Check::ObjectLosesFields, "lose data") {
            self.object(true, why, "Remove those fields from the objects first, or keep them in the schema.");
        }
        if let Some(why) = summary(Check::ObjectInvalid, "be invalid") {
            self.object(true, why, "Correct those objects first. `crdplane diff cluster PATH` lists them all.");
        }
        self.warnings.extend(summary(Check::ObjectDefaults, "change"));
    }

    /// A version can go only if no object is stored in it and no manager names it. Either takes a rewrite.
    async fn check_removed_versions(&mut self, cluster: &Cluster, live: &Crd, new: &Crd) -> Result<()> {
        let is_removed = |version: &str| live.version(version).is_some() && new.version(version).is_none();
        if !live.versions().iter().any(|version| is_removed(version["name"].text())) {
            return Ok(());
        }
        let dropped: Vec<_> = self.dropped_versions().map(|version| version["name"].text().to_owned()).collect();
        let (mut endangered, transitional) = (Hidden::default(), self.transitional());
        if let Ok(Some(version)) = live.readable_version() {
            let visit = |object: Value| {
                self.strands_managers |= managers::versions(&object).any(is_removed);
                // For a webhook, a dropped version keeps its old schema while its objects are moved.
                if !dropped.is_empty() && transitional.has_webhook()
                    || !hidden::fields(&transitional, &object).is_empty()
                {
                    endangered.note(live, &object);
                }
                Ok(())
            };
            cluster.each(&live.api_type(version).collection(""), Detail::Metadata, visit).await?;
        }
        let migrate = cluster.command(format!("crdplane migrate {}", shell_word(live.name())));
        if let Some(hidden) = endangered.describe().filter(|_| self.rewrites()) {
            let advice = format!(
                "First install a release that has those fields and all of today's versions. To give them up: \
                 {migrate} --drop-hidden-fields"
            );
            self.object(false, format!("its objects would be rewritten, but {hidden}"), advice);
            return Ok(());
        }
        let storage = new.storage_version();
        let advice = match live.served_versions().find(|&version| new.version(version).is_some()) {
            _ if !self.awaited.is_empty() => {
                "Add --force: it moves the objects once their hidden fields are back.".into()
            }
            _ if live.storage_version() == storage => format!("First run: {migrate}"),
            _ if live.serves(storage) => format!("First run: {migrate} --to {}", shell_word(storage)),
            _ if new.version(live.storage_version()).is_some() && !dropped.is_empty() => {
                format!("First run: {migrate}")
            }
            Some(version) if !dropped.is_empty() => format!("First run: {migrate} --to {}", shell_word(version)),
            _ => format!("First install a release that has both versions, and run: {migrate}"),
        };
        if !dropped.is_empty() {
            self.object(true, format!("objects may be stored in {}, which it removes", dropped.join(" and ")), advice);
        } else if self.strands_managers && new.has_webhook() && live.stored_versions().any(|stored| stored != storage) {
            let why = "managedFields name a version that it removes, and repairing them would move objects \
                       through the webhook unchecked";
            self.object(true, why.to_owned(), advice);
        }
        Ok(())
    }
}
