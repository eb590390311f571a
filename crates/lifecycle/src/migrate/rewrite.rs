//! Making the server store each object again.

use crdplane_object::{Value, value};
use futures_util::{StreamExt, stream};

use super::{Faults, Moved, OnProgress, each_page, sources};
use crate::crd::by_age;
use crate::text::object_name;
use crate::{ApiType, CONCURRENCY, Cluster, Crd, Result, hidden, managers};

/// Each is a race with another writer that was lost.
const ATTEMPTS: usize = 50;

struct Rewriter<'a> {
    cluster: &'a Cluster,
    crd: &'a Crd,
    api_type: ApiType,
    forget_by: Option<&'a Crd>,
}

#[derive(Default)]
struct Effect {
    is_rewritten: bool,
    is_repaired: bool,
}

/// Writes in `version`, which should be the storage version. The objects forget the fields that `forget_by` hides.
pub(super) async fn all(
    cluster: &Cluster,
    crd: &Crd,
    version: &str,
    forget_by: Option<&Crd>,
    on_progress: OnProgress<'_>,
) -> Result<(Moved, Faults)> {
    let rewriter = Rewriter { cluster, crd, api_type: crd.api_type(version), forget_by };
    let (mut moved, mut faults) = (Moved::default(), Faults::default());
    each_page(cluster, (crd, version), ("rewriting", on_progress), async |page| {
        let rewrite = async |object| (object_name(&object), rewriter.rewrite(object).await);
        let mut results = stream::iter(page).map(rewrite).buffer_unordered(CONCURRENCY);
        while let Some((name, result)) = results.next().await {
            moved.objects += 1;
            match result {
                Ok(effect) => {
                    moved.rewritten += u64::from(effect.is_rewritten);
                    moved.repaired += u64::from(effect.is_repaired);
                }
                Err(error) if error.is_about_missing_object() => {}
                Err(error) => faults.add(format!("{name}: {}", error.answer()?)),
            }
        }
        Ok(true)
    })
    .await?;
    Ok((moved, faults))
}

/// A served version newer than the stored one is what clients are moving to, and its managers stay.
pub(super) fn is_old(crd: &Crd, version: &str, target: &str) -> bool {
    version != target && (crd.stores(version) || !crd.serves(version) || by_age(version, target).is_lt())
}

impl Rewriter<'_> {
    /// The patch holds no content, so it cannot undo what another writer did.
    async fn rewrite(&self, mut object: Value) -> Result<Effect> {
        let path = self.api_type.path_of(&object);
        let may_lie_elsewhere = sources(self.crd, self.crd.storage_version()).next().is_some();
        let mut attempts_left = ATTEMPTS;
        loop {
            let mut changes = value!({});
            if let Some(crd) = self.forget_by.filter(|crd| !hidden::fields(crd, &object).is_empty()) {
                object.set("metadata", hidden::forgotten(crd, &object));
                changes =
                    value!({"managedFields": &object.metadata()["managedFields"], "annotations": object.annotations()});
            }
            let repaired = managers::repaired(&object, |version| is_old(self.crd, version, self.api_type.version()));
            let is_repaired = repaired.is_some();
            repaired.into_iter().for_each(|list| changes.set("managedFields", list));
            let patch = match changes != value!({}) {
                true => {
                    changes.set("resourceVersion", object.resource_version());
                    value!({"metadata": changes})
                }
                false if may_lie_elsewhere => value!({}),
                false => return Ok(Effect::default()),
            };
            attempts_left -= 1;
            match self.cluster.merge(&path, &patch).await {
                Err(error) if error.has_code(409) && attempts_left > 0 => object = self.cluster.get(&path).await?,
                written => {
                    let is_rewritten = written?.resource_version() != object.resource_version();
                    return Ok(Effect { is_rewritten, is_repaired });
                }
            }
        }
    }
}
