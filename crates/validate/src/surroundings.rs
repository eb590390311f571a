//! The repository's own policies, namespaces and LimitRanges, as clusters that its other objects are admitted to.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crdplane_object::{Value, split_api_version};
use crdplane_repository::Build;
use crdplane_store::Key;

use crate::catalog::Catalog;
use crate::gather::{Faults, Found, gather};
use crate::input::{BuildId, Inputs, id_of};
use crate::report::{Code, Finding};
use crate::validation::Error;
use crate::write::{Offline, Wanted};

/// One of these is in the text of every object that [`governs`].
pub const WORDS: [&str; 3] = ["Namespace", "LimitRange", "AdmissionPolicy"];
const POD_SECURITY: &str = "pod-security.kubernetes.io/";

pub fn governs(object: &Value) -> bool {
    match split_api_version(object.api_version()).0 {
        "" => matches!(object.kind(), "Namespace" | "LimitRange"),
        "admissionregistration.k8s.io" => object.kind().contains("AdmissionPolicy"),
        _ => false,
    }
}

/// A MutatingAdmissionPolicy or its binding, in a version that a cluster serves only if it is told to.
pub fn is_optional(object: &Value) -> bool {
    governs(object) && object.kind().starts_with("MutatingAdmissionPolicy") && !object.api_version().ends_with("/v1")
}

/// An object as a cluster would hold it.
struct Resident {
    key: Key,
    stored: Value,
    build: Option<Arc<Build>>,
}

#[derive(Default)]
pub struct Surroundings {
    clusters: HashMap<BuildId, Arc<Offline>>,
    has_mutating_policy: bool,
}

impl Surroundings {
    pub fn new(mut found: Vec<Found>, inputs: &mut Inputs, catalog: &Catalog, namespace: &str) -> Result<Self, Error> {
        found.retain(|it| governs(&it.object) && !it.role.is_unused());
        let asks_something = |it: &Found| {
            it.object.kind() != "Namespace"
                || it.object.labels().entries().any(|(key, _)| key.starts_with(POD_SECURITY))
        };
        if !found.iter().any(asks_something) {
            return Ok(Self::default());
        }
        let has_mutating_policy = found.iter().any(|it| is_optional(&it.object));
        let param_types = Vec::from_iter(found.iter().filter_map(|it| it.object["spec"].get("paramKind").cloned()));
        if !param_types.is_empty() {
            let kinds = Vec::from_iter(param_types.iter().map(Value::kind));
            let pieces = inputs.pieces().filter(|piece| !piece.role.is_unused());
            found.extend(gather(pieces, &kinds, |object| kinds.contains(&object.kind()), Faults::PassOver)?);
        }
        let definitions =
            Vec::from_iter(param_types.iter().filter_map(|it| catalog.crd_of(it.api_version(), it.kind())));
        let residents = Vec::from_iter(found.into_iter().filter_map(|Found { object, build, .. }| {
            let served = catalog.find(object.api_version(), object.kind(), id_of(build.as_ref())).ok()?;
            let stored = catalog.server.submit(served.endpoint, object, None, namespace, Wanted::Object).object?;
            Some(Resident { key: stored.key().clone(), stored: stored.value(), build })
        }));
        let mut clusters = HashMap::<Vec<usize>, Arc<Offline>>::new();
        let cluster_of = |build: Option<&Arc<Build>>| {
            let cluster = clusters.entry(neighbours(build, &residents)).or_insert_with_key(|chosen| {
                let objects = chosen.iter().map(|index| (&residents[*index].key, &residents[*index].stored));
                Offline::holding(objects, &definitions, catalog.server.release()).into()
            });
            (id_of(build), cluster.clone())
        };
        Ok(Self { clusters: inputs.builds().map(Some).chain([None]).map(cluster_of).collect(), has_mutating_policy })
    }

    /// None if nothing governs any object.
    pub fn of(&self, build: BuildId) -> Option<&Offline> {
        self.clusters.get(&build).map(Arc::as_ref)
    }

    /// A mutating policy of a beta version is not run here, and may mend what the others deny.
    pub fn doubt_denials(&self, findings: &mut [Finding]) {
        for denial in findings.iter_mut().filter(|finding| self.has_mutating_policy && finding.code == Code::Denied) {
            denial.code = Code::NotChecked;
            denial.hint =
                Some("a MutatingAdmissionPolicy of this repository, which was not run, may mend that".to_owned());
        }
    }
}

/// The residents that share a cluster with a build: its own, and those of the rest of the repository. Left out are those
/// of another overlay of the same base, and those that are defined in more than one way.
fn neighbours(build: Option<&Arc<Build>>, residents: &[Resident]) -> Vec<usize> {
    let mut is_rival = HashMap::new();
    let mut by_name = BTreeMap::<_, (Vec<usize>, Vec<usize>)>::new();
    for (index, resident) in residents.iter().enumerate() {
        let (Key { resource, namespace, name }, theirs) = (&resident.key, resident.build.as_ref());
        let (own, foreign) = by_name.entry((resource, namespace, name)).or_default();
        let shares_base = || build.zip(theirs).is_some_and(|(build, theirs)| build.shares_a_source_with(theirs));
        if id_of(theirs) == id_of(build) {
            own.push(index);
        } else if !*is_rival.entry(id_of(theirs)).or_insert_with(shares_base) {
            foreign.push(index);
        }
    }
    let meaning = |index: &usize| {
        let stored = &residents[*index].stored;
        (stored.labels(), &stored["spec"], &stored["data"])
    };
    let agreed = |(own, foreign): (Vec<usize>, Vec<usize>)| {
        let choices = if own.is_empty() { foreign } else { own };
        choices.first().copied().filter(|first| choices.iter().all(|other| meaning(other) == meaning(first)))
    };
    by_name.into_values().filter_map(agreed).collect()
}
