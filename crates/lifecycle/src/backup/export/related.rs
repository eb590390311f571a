//! The objects that an export holds because its own objects own them or refer to them.

use std::collections::{BTreeMap, HashMap, HashSet};

use futures_util::{StreamExt, stream};

use super::{Run, Selection, was_given_up};
use crate::backup::owned::{self, Listed};
use crate::backup::{is_core, key, references};
use crate::hidden::Hidden;
use crate::text::safe_name;
use crate::{ApiType, CONCURRENCY, Crd, Discovery, Result};

/// The CRDs that bear on related objects.
struct Definitions<'a> {
    exported: &'a [Crd],
    /// All of the cluster's, by name. Without the right to list them, their types are read like built-in ones.
    all: HashMap<String, Crd>,
}

impl Run<'_, '_> {
    pub(super) async fn related(&mut self, exported: &[Crd]) -> Result<()> {
        let Selection { namespace, with_owned, with_referenced, .. } = self.selection;
        if !with_owned && self.seen.references.is_empty() {
            return Ok(());
        }
        let discovery = self.cluster.discover().await?;
        let all = self.cluster.crds().await.or_else(|error| error.answer().map(|_| Vec::new()))?;
        let crds = Definitions { exported, all: all.into_iter().map(|crd| (crd.name().to_owned(), crd)).collect() };
        let types = self.types_to_survey(&discovery, &crds);
        let (listed, unread) = owned::survey(self.cluster, &types, namespace).await?;
        let silent = discovery.failures.iter().filter(|_| with_owned).map(|(version, why)| format!("{version}: {why}"));
        let remarks = if with_owned || with_referenced { &mut self.exported.gaps } else { &mut self.exported.notes };
        for what in unread.into_iter().chain(silent) {
            remarks.push(format!("what the objects own or refer to could not be looked for among {what}"));
        }

        let dependents = if with_owned { owned::below(&listed, &self.seen.saved) } else { Vec::new() };
        let (remade, dependents): (Vec<_>, Vec<_>) = dependents.into_iter().partition(|it| it.is_remade);
        self.seen.remade.extend(remade.iter().map(|it| it.title()));
        self.save_listed("owned", &dependents, &crds, &remade.iter().map(|it| &*it.uid).collect()).await?;

        let referenced: Vec<_> = listed.iter().filter(|it| self.is_referenced(it)).collect();
        if with_referenced {
            return self.save_listed("referenced", &referenced, &crds, &HashSet::new()).await;
        }
        let note =
            |it: &&Listed<'_>| format!("{} seems to be referred to; --with-referenced would save it", it.title());
        self.exported.notes.extend(referenced.iter().map(note));
        Ok(())
    }

    fn types_to_survey(&self, discovery: &Discovery, crds: &Definitions<'_>) -> Vec<ApiType> {
        // What lies in a namespace can own nothing outside it.
        let looks_everywhere =
            self.selection.namespace.is_empty() || crds.exported.iter().any(|crd| crd["spec"]["scope"] == "Cluster");
        let exported: HashSet<_> = crds.exported.iter().map(|crd| crd.name()).collect();
        let can_be_owned = |it: &ApiType| it.watchable && it.kind != "Event" && (it.namespaced || looks_everywhere);
        let is_wanted = |it: &&ApiType| match self.selection.with_owned {
            true => can_be_owned(it) && !exported.contains(&*it.name()),
            false => it.group().is_empty() && references::KINDS.contains(&&*it.kind),
        };
        // The preferred version may need a conversion webhook, or show less than the stored one.
        let as_stored = |api_type: &ApiType| {
            let stored = |crd: &Crd| Some(crd.api_type(crd.readable_version().ok()??));
            crds.all.get(&api_type.name()).and_then(stored).unwrap_or_else(|| api_type.clone())
        };
        discovery.preferred().filter(is_wanted).map(as_stored).collect()
    }

    fn is_referenced(&self, Listed { api_type, namespace, name, uid, .. }: &Listed<'_>) -> bool {
        let is_in =
            |namespace| self.seen.references.contains(&key(&api_type.api_version, &api_type.kind, namespace, name));
        // An object with no namespace may leave that of its Secret to its controller.
        !self.seen.saved.contains(uid) && (is_in(namespace) || is_in(""))
    }

    /// `remade` has the UIDs of the owners that will come back by themselves, as other objects.
    async fn save_listed(
        &mut self,
        prefix: &str,
        listed: &[&Listed<'_>],
        crds: &Definitions<'_>,
        remade: &HashSet<&str>,
    ) -> Result<()> {
        let (cluster, mut hidden) = (self.cluster, BTreeMap::<_, Hidden>::new());
        let fetch = async |it: &&Listed<'_>| cluster.find(&it.api_type.path(&it.namespace, &it.name)).await;
        let mut objects = stream::iter(listed).map(fetch).buffered(CONCURRENCY).zip(stream::iter(listed));
        while let Some((object, place)) = objects.next().await {
            match object {
                Err(error) => {
                    self.exported.gaps.push(format!("{} could not be read: {}", place.title(), error.answer()?))
                }
                Ok(None) => {}
                Ok(Some(object)) if was_given_up(&object, crds.exported) => self.seen.deleted.push(place.title()),
                Ok(Some(object)) if owned::is_finished_job(&object) => self.seen.finished.push(place.title()),
                Ok(Some(mut object)) => {
                    let owners = object.metadata_mut().entry("ownerReferences").make_list();
                    owners.retain(|owner| !remade.contains(owner["uid"].text()));
                    references::collect(&object, &mut self.seen.references);
                    if let Some(crd) = crds.all.get(&place.api_type.name()) {
                        hidden.entry(crd.name()).or_default().note(crd, &object);
                    }
                    self.exported.related += 1;
                    let stem = format!("{prefix}.{}", safe_name(&place.api_type.name()));
                    self.save(if is_core(&object, "Namespace") { "namespaces" } else { &stem }, object)?;
                }
            }
        }
        hidden.iter().for_each(|(crd, hidden)| self.report_hidden(crd, hidden));
        Ok(())
    }
}
