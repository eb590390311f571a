//! Moving all objects of a CRD to one storage version. Progress is kept nowhere but in the cluster, so a run that
//! was killed is simply started again.

mod check;
pub(crate) mod guard;
mod rewrite;

use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_object::{Value, value};
use ring::digest::{SHA256, digest};

use self::guard::Former;
use crate::cluster::{Detail, wait_until};
use crate::hidden::Hidden;
use crate::text::{shell_word, some_of};
use crate::{Cluster, Crd, Error, Result, handover, managers};

/// Discovery and writes learn of a changed CRD apart from each other, and each API server by itself.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, Copy, Default)]
pub struct Options<'a> {
    /// Otherwise the storage version.
    pub to: Option<&'a str>,
    pub dry_run: bool,
    pub drop_hidden_fields: bool,
}

/// How far one pass over the objects has come.
#[derive(Debug, Clone, Copy)]
pub struct Progress {
    pub activity: &'static str,
    pub done: u64,
    /// Where the server does not tell, the same as `done`.
    pub total: u64,
}

pub type OnProgress<'a> = &'a dyn Fn(Progress);

/// Objects that stand in the way: all are counted, and the first are named.
#[derive(Debug, Default)]
pub struct Faults {
    pub count: usize,
    pub examples: Vec<String>,
}

impl Faults {
    const EXAMPLES: usize = 20;

    fn add(&mut self, fault: String) {
        self.count += 1;
        if self.examples.len() < Self::EXAMPLES {
            self.examples.push(fault);
        }
    }
}

#[derive(Debug, Default)]
pub struct Moved {
    pub objects: u64,
    /// Those that were not as they should be already.
    pub rewritten: u64,
    /// Those whose `managedFields` named an old version.
    pub repaired: u64,
}

#[derive(Debug)]
pub enum Migration {
    /// Nothing was written.
    Impossible(String),
    /// No object was rewritten. The storage version may have been moved, and back, to find out.
    Lossy {
        faults: Faults,
        moved_back_to: Option<String>,
    },
    /// These could not be rewritten, so `storedVersions` stays.
    Unfinished(Faults),
    /// A dry run found nothing in the way of this many objects.
    Possible(u64),
    Done(Moved),
}

pub async fn migrate(
    cluster: &Cluster,
    crd: &Crd,
    options: Options<'_>,
    on_progress: OnProgress<'_>,
) -> Result<Migration> {
    let target = options.to.unwrap_or(crd.storage_version());
    let interrupted = guard::left_behind(cluster, crd).await?;
    let mut why_not = obstacle(cluster, crd, target);
    if why_not.is_none() && !options.drop_hidden_fields {
        why_not = signs_of_downgrade(cluster, crd, target, options.to.is_some() || interrupted.is_some()).await?;
    }
    if let Some(why) = why_not {
        return Ok(Migration::Impossible(why));
    }
    let faults = check::by_reading(cluster, crd, target, on_progress).await?;
    if faults.count > 0 {
        return Ok(Migration::Lossy { faults, moved_back_to: None });
    }
    if options.dry_run {
        return Ok(Migration::Possible(cluster.count(&crd.api_type(target).collection("")).await?));
    }
    let former = interrupted.clone().unwrap_or_else(|| Former::of(crd));
    let is_guarded = interrupted.is_some() || crd.has_webhook() && former.storage != target;
    if is_guarded && let Err(error) = guard::raise(cluster, crd, &former).await {
        if interrupted.is_none() {
            // The first error tells more than one in cleaning up.
            guard::lower(cluster, crd).await.ok();
        }
        return Ok(Migration::Impossible(format!(
            "cannot hold off other writers with an admission policy while the conversion webhook is checked: {error}"
        )));
    }
    let tried = try_storage(cluster, crd, target, on_progress).await;
    let is_sound = tried.as_ref().is_ok_and(|(_, faults)| faults.count == 0);
    // Without a guard, an error is no reason to go back: the check before found nothing.
    let must_go_back = !is_sound && former.storage != target && (is_guarded || tried.is_ok());
    if must_go_back {
        let live = flip(cluster, &Crd(cluster.get(&crd.path()).await?), &former.storage).await?;
        wait_for_storage(cluster, &live).await?;
        if is_guarded {
            // Nobody could store an object in the target meanwhile.
            patch_unless_changed(cluster, &live, "/status", value!({"status": {"storedVersions": former.stored}}))
                .await?;
        }
    }
    if is_guarded {
        guard::lower(cluster, crd).await?;
    }
    match tried? {
        (flipped, _) if is_sound => {
            finish(cluster, &flipped, target, options.drop_hidden_fields.then_some(crd), on_progress).await
        }
        (_, faults) => Ok(Migration::Lossy { faults, moved_back_to: must_go_back.then_some(former.storage) }),
    }
}

/// Makes `target` the storage version. Only then are the objects in old versions a closed set, and only then will the
/// server show a round trip.
async fn try_storage(cluster: &Cluster, crd: &Crd, target: &str, on_progress: OnProgress<'_>) -> Result<(Crd, Faults)> {
    let flipped = flip(cluster, crd, target).await?;
    wait_for_storage(cluster, &flipped).await?;
    let faults = match crd.has_webhook() {
        true => check::by_round_trip(cluster, &flipped, on_progress).await?,
        false if crd.storage_version() != target => check::by_reading(cluster, &flipped, target, on_progress).await?,
        false => Faults::default(),
    };
    Ok((flipped, faults))
}

/// Why rewriting the objects may destroy what a newer release of the CRD would bring back.
async fn signs_of_downgrade(
    cluster: &Cluster,
    crd: &Crd,
    target: &str,
    is_target_chosen: bool,
) -> Result<Option<String>> {
    let (name, mut hidden) = (crd.name(), Hidden::default());
    let rewrites_all = sources(crd, target).next().is_some();
    let note = |object: Value| {
        if rewrites_all || managers::versions(&object).any(|version| rewrite::is_old(crd, version, target)) {
            hidden.note(crd, &object);
        }
        Ok(())
    };
    cluster.each(&crd.api_type(target).collection(""), Detail::Metadata, note).await?;
    let cure = "Install the newer release of the CRD first";
    Ok(match (hidden.describe(), crd.abandoned_version()) {
        (Some(hidden), _) => Some(format!(
            "{name}: {hidden}. Rewriting would destroy those fields. {cure} or, to give them up, add \
             --drop-hidden-fields"
        )),
        (None, Some(newer)) if !is_target_chosen => Some(format!(
            "{name} went back from storing {newer} to {target}, as after a downgrade. {cure} or, to move the \
             objects back, add --to {target}"
        )),
        _ => None,
    })
}

/// Moves all objects to the storage version and repairs their managers, whatever they lose by it. They forget the
/// fields that `release` does not show.
pub(crate) async fn move_objects(cluster: &Cluster, crd: &Crd, release: &Crd) -> Result<()> {
    wait_for_storage(cluster, crd).await?;
    let version = crd.readable_version()?.unwrap_or(crd.storage_version());
    if let Migration::Unfinished(faults) = finish(cluster, crd, version, Some(release), &|_| {}).await? {
        let (name, examples) = (crd.name(), some_of(faults.examples));
        return Err(Error::State(format!("objects of {name} could not be moved off its old versions: {examples}")));
    }
    Ok(())
}

/// The versions other than `target` in which objects may lie.
fn sources<'a>(crd: &'a Crd, target: &'a str) -> impl Iterator<Item = &'a str> {
    crd.stored_versions().filter(move |&name| name != target)
}

fn obstacle(cluster: &Cluster, crd: &Crd, target: &str) -> Option<String> {
    let name = crd.name();
    let how_to_serve = |version: &str| {
        let index = crd.versions().iter().position(|known| known["name"] == version).unwrap_or_default();
        let path = format!("/spec/versions/{index}/served");
        let patch = shell_word(&value!([{"op": "replace", "path": path, "value": true}]).to_string());
        cluster.command(format!("kubectl patch crd {} --type=json -p {patch}", shell_word(name)))
    };
    if crd.version(target).is_none() {
        let known: Vec<_> = crd.versions().iter().map(|version| version["name"].text()).collect();
        Some(format!("{name} has no version {target}; it has {}", known.join(", ")))
    } else if !crd.is_established() || crd.is_deleting() {
        Some(format!("{name} is not established, or is being deleted; `crdplane doctor` tells more"))
    } else if !crd.serves(target) {
        Some(format!("{name} does not serve {target}. Serve it first: {}", how_to_serve(target)))
    } else {
        let has_more = |source| crate::diff::drops_fields(crd.schema(source), crd.schema(target));
        let hidden = sources(crd, target).find(|&source| !crd.serves(source) && has_more(source))?;
        Some(format!(
            "objects stored in {hidden} may have fields that {target} lacks, and cannot be checked while {hidden} is \
             not served. Serve it for now: {}",
            how_to_serve(hidden)
        ))
    }
}

async fn flip(cluster: &Cluster, crd: &Crd, target: &str) -> Result<Crd> {
    if crd.storage_version() == target {
        return handover::hand_back(cluster, crd).await.map(|_| crd.clone());
    }
    let mark_storage = |definition: &mut Value| {
        for version in definition.entry("spec").entry("versions").items_mut() {
            version.set("storage", version["name"] == target);
        }
    };
    let mut patch = value!({"spec": {"versions": &crd["spec"]["versions"]}});
    mark_storage(&mut patch);
    if let Some(mut applied) = managers::last_applied(crd.metadata()) {
        mark_storage(&mut applied);
        handover::remember_applied(&mut patch, &applied);
    }
    let flipped = patch_unless_changed(cluster, crd, "", patch).await?;
    handover::hand_back(cluster, crd).await.map(|_| flipped)
}

async fn wait_for_storage(cluster: &Cluster, crd: &Crd) -> Result<()> {
    let Some(readable) = crd.readable_version()? else { return Ok(()) };
    if sources(crd, crd.storage_version()).next().is_none() {
        return Ok(());
    }
    let stored = crd.api_type(crd.storage_version());
    let hash = digest(&SHA256, format!("{}/{}", stored.api_version, stored.kind).as_bytes());
    let hash = BASE64_STANDARD.encode(&hash.as_ref()[..8]);
    wait_until(&format!("the server stores {} as {}", crd.name(), stored.version()), async || {
        let entry = cluster.describe(&crd.api_type(readable)).await?;
        Ok(entry.is_some_and(|entry| entry["storageVersionHash"].as_str().is_none_or(|published| published == hash)))
    })
    .await?;
    tokio::time::sleep(GRACE).await;
    Ok(())
}

async fn finish(
    cluster: &Cluster,
    crd: &Crd,
    version: &str,
    forget_by: Option<&Crd>,
    on_progress: OnProgress<'_>,
) -> Result<Migration> {
    let (moved, faults) = rewrite::all(cluster, crd, version, forget_by, on_progress).await?;
    if faults.count > 0 {
        return Ok(Migration::Unfinished(faults));
    }
    let storage = crd.storage_version();
    if sources(crd, storage).next().is_some() {
        patch_unless_changed(cluster, crd, "/status", value!({"status": {"storedVersions": [storage]}})).await?;
    }
    Ok(Migration::Done(moved))
}

/// Every change to the `spec` counts, since a storage version that moved and moved back leaves no other trace.
async fn patch_unless_changed(cluster: &Cluster, crd: &Crd, subresource: &str, mut patch: Value) -> Result<Crd> {
    for _ in 0..10 {
        let live = cluster.get(&crd.path()).await?;
        if (live.uid(), live.generation()) != (crd.uid(), crd.generation()) {
            break;
        }
        patch.metadata_mut().set("resourceVersion", live.resource_version());
        match cluster.merge(&(crd.path() + subresource), &patch).await {
            Err(error) if error.has_code(409) => {}
            written => return written.map(Crd),
        }
    }
    Err(Error::State(format!("someone else changed {} meanwhile; run the command again", crd.name())))
}

/// Gives `visit` every object as `version` shows it, a page at a time, until it returns false.
async fn each_page(
    cluster: &Cluster,
    (crd, version): (&Crd, &str),
    (activity, on_progress): (&'static str, OnProgress<'_>),
    mut visit: impl AsyncFnMut(Vec<Value>) -> Result<bool>,
) -> Result<()> {
    let mut pages = cluster.pages(&crd.api_type(version).collection(""), Detail::Whole);
    let mut done = 0;
    while let Some(page) = pages.next().await? {
        done += page.len() as u64;
        if !visit(page).await? {
            break;
        }
        on_progress(Progress { activity, done, total: done + pages.remaining.unwrap_or(0) });
    }
    Ok(())
}
