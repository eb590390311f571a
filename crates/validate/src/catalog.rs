//! The kinds that a run knows: the built-in ones, and those of its CRDs, each compiled when first needed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use crdplane_cluster::registry::{Custom, Endpoint};
use crdplane_object::{Release, Str, Value, api_version, go, json, split_api_version};
use crdplane_resource::Resource;
use crdplane_resource::custom::Definition;
use crdplane_resource::definition::{self, settle_status};

use crate::catalogues::Catalogues;
use crate::hints::closest;
use crate::input::BuildId;
use crate::previous::Old;
use crate::report::{Code, Finding};
use crate::write::{Offline, Wanted};

pub const CURE: &str = "add its CRD with --crds PATH or --crds URL, or pass --ignore-missing-schemas";

/// Of two CRDs for one kind, the higher rank counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Old,
    Installed,
    Given,
    Input,
}

#[derive(Clone)]
pub struct Origin {
    pub rank: Rank,
    /// `file:line`.
    pub place: String,
    pub build: BuildId,
}

struct Candidate {
    crd: Value,
    origin: Origin,
    /// One for each version, or why a server would refuse it.
    endpoints: OnceLock<Result<Vec<Arc<Endpoint>>, String>>,
}

/// One version of a kind, with what leads to the others.
#[derive(Clone, Copy)]
pub struct Served<'a> {
    pub endpoint: &'a Endpoint,
}

/// Why an object has no schema.
pub struct Missing {
    pub finding: Box<Finding>,
    /// Nothing is known of its kind, as opposed to its version being wrong or its CRD broken.
    pub is_unknown: bool,
}

pub struct Catalog {
    pub server: Offline,
    catalogues: Catalogues,
    /// By group and kind, in rising order of precedence.
    candidates: BTreeMap<(Str, Str), Vec<Candidate>>,
}

pub fn is_crd(object: &Value) -> bool {
    object.kind() == definition::KIND && split_api_version(object.api_version()).0 == definition::GROUP
}

fn defined_by(crd: &Value) -> (Str, Str) {
    (crd["spec"]["group"].text().into(), crd["spec"]["names"]["kind"].text().into())
}

impl Catalog {
    pub fn new(catalogues: Catalogues, release: Release) -> Self {
        Self { server: Offline::new(release), catalogues, candidates: BTreeMap::new() }
    }

    /// CRDs must come in rising rank.
    pub fn add(&mut self, crd: Value, origin: Origin) {
        let rivals = self.candidates.entry(defined_by(&crd)).or_default();
        // A CRD replaces one of its name, but cannot take the kind from one of another name.
        let holder = rivals.iter().position(|held| held.origin.rank == origin.rank && held.crd.name() != crd.name());
        let replaces = rivals.last().is_some_and(|held| held.crd.name() == crd.name());
        let index = holder.filter(|_| !replaces).unwrap_or(rivals.len());
        rivals.insert(index, Candidate { crd, origin, endpoints: OnceLock::new() });
    }

    fn rivals(&self, group: &str, kind: &str) -> &[Candidate] {
        self.candidates.get(&(group.into(), kind.into())).map_or(&[], Vec::as_slice)
    }

    /// As a server would hold it.
    pub fn crd_of(&self, api_version: &str, kind: &str) -> Option<Value> {
        let rivals = self.rivals(split_api_version(api_version).0, kind);
        let mut crd = rivals.iter().rev().find_map(|candidate| candidate.accepted(rivals, &self.server).ok())?;
        settle_status(&mut crd, []);
        Some(crd)
    }

    /// An object of a build is held against the CRD of that build, if it has one.
    pub fn find(&self, api_version: &str, kind: &str, build: BuildId) -> Result<Served<'_>, Missing> {
        if let Some(endpoint) = self.server.builtin(api_version, kind) {
            return Ok(Served { endpoint });
        }
        let (group, version) = split_api_version(api_version);
        let rivals = self.rivals(group, kind);
        let Some(first_choice) = rivals.last() else { return self.find_without_crd(api_version, kind) };
        let own = rivals.iter().filter(|candidate| build.is_some() && candidate.origin.build == build);
        let accepted = own
            .chain(rivals.iter().rev())
            .find_map(|candidate| candidate.endpoints(rivals, &self.server).as_ref().ok());
        let Some(endpoints) = accepted else {
            let (name, place) = (first_choice.crd.name(), &first_choice.origin.place);
            let why = first_choice.endpoints(rivals, &self.server).as_ref().err().map_or("", String::as_str);
            let message = format!("{kind} cannot be checked, because its CRD {name} ({place}) is invalid: {why}");
            return Err(Missing {
                finding: Finding::new(Code::MissingSchema, "kind", message).into(),
                is_unknown: false,
            });
        };
        let served = || endpoints.iter().filter(|endpoint| endpoint.resource.served);
        match served().find(|endpoint| endpoint.resource.version == version) {
            Some(endpoint) => Ok(Served { endpoint }),
            None => Err(unserved(api_version, kind, served().map(|endpoint| endpoint.resource.api_version.as_str()))),
        }
    }

    fn find_without_crd(&self, api_version: &str, kind: &str) -> Result<Served<'_>, Missing> {
        let group = split_api_version(api_version).0;
        let is_custom = group.contains('.') && !self.server.is_builtin_group(group);
        match if is_custom { self.catalogues.find(api_version, kind) } else { Ok(None) } {
            Ok(endpoint) => endpoint.map(|endpoint| Served { endpoint }).ok_or_else(|| self.unknown(api_version, kind)),
            Err(why) => {
                let finding = Finding::new(Code::MissingSchema, "kind", format!("{kind} cannot be checked: {why}"));
                Err(Missing { finding: finding.into(), is_unknown: false })
            }
        }
    }

    /// The version that an old object was written in, under the CRD of its time if that is known.
    pub fn find_old(&self, api_version: &str, kind: &str) -> Option<&Resource> {
        let (group, version) = split_api_version(api_version);
        let rivals = self.rivals(group, kind);
        let old = rivals.iter().rfind(|candidate| candidate.origin.rank == Rank::Old)?;
        let mut versions =
            old.endpoints(rivals, &self.server).as_ref().ok()?.iter().map(|endpoint| &*endpoint.resource);
        versions.find(|resource| resource.version == version)
    }

    pub fn is_namespaced(&self, group: &str, kind: &str) -> bool {
        match crdplane_builtins::resources(self.server.release()).iter().find(|it| it.kind == kind && it.group == group)
        {
            Some(resource) => resource.namespaced,
            None => self.rivals(group, kind).last().is_none_or(|held| held.crd["spec"]["scope"] == "Namespaced"),
        }
    }

    /// Where the CRD is that takes precedence over this one, if it says something else.
    pub fn shadow_of(&self, crd: &Value) -> Option<&str> {
        let rivals = self.candidates.get(&defined_by(crd))?;
        let mut above = rivals.iter().rev().take_while(|candidate| candidate.crd["spec"] != crd["spec"]);
        above
            .find(|candidate| candidate.endpoints(rivals, &self.server).is_ok())
            .map(|candidate| candidate.origin.place.as_str())
    }

    #[cold]
    fn unknown(&self, wanted_version: &str, wanted_kind: &str) -> Missing {
        let has_it = |release: &Release| crdplane_builtins::find(*release, wanted_version, wanted_kind).is_some();
        if let Some(later) =
            Release::all().filter(|it| *it > self.server.release() && !wanted_version.contains("beta")).find(has_it)
        {
            let mut missing = unserved(wanted_version, wanted_kind, std::iter::empty());
            missing.finding.hint = Some(format!("Kubernetes has this kind from {later} on"));
            return missing;
        }
        let builtin =
            crdplane_builtins::resources(self.server.release()).iter().filter(|it| !it.version.contains("beta"));
        let builtin = builtin.map(|it| (it.api_version.clone(), it.kind.as_str()));
        let custom = self.candidates.iter().flat_map(|((group, kind), rivals)| {
            let versions = rivals.last().into_iter().flat_map(|held| held.crd["spec"]["versions"].items());
            let served = versions.filter(|version| version["served"].is_true());
            served.map(|version| (api_version(group, version["name"].text()), kind.as_str()))
        });
        let known: Vec<_> = builtin.chain(custom).collect();
        let group = split_api_version(wanted_version).0;
        let homes = || known.iter().filter(|(_, kind)| *kind == wanted_kind).map(|(version, _)| version.as_str());
        // A CRD's group has a dot, so no CRD can be what is missing from a group without one.
        let is_same_kind = |home: &&str| !group.contains('.') || split_api_version(home).0 == group;
        if homes().any(|home| is_same_kind(&home)) {
            return unserved(wanted_version, wanted_kind, homes().filter(is_same_kind));
        }
        let neighbours = known.iter().filter(|(version, _)| version == wanted_version).map(|(_, kind)| *kind);
        let (field, meant) = match closest(wanted_kind, neighbours) {
            Some(kind) => ("kind", Some(kind)),
            None => closest(wanted_version, homes()).map_or(("kind", None), |version| ("apiVersion", Some(version))),
        };
        let hint = meant.map(|meant| format!("did you mean {}?", go::quote(meant)));
        if !group.contains('.') || self.server.is_builtin_group(group) && hint.is_some() {
            let mut missing = unserved(wanted_version, wanted_kind, std::iter::empty());
            missing.finding.field = field.to_owned();
            missing.finding.hint = hint.or(Some("Kubernetes has no such kind, or has removed it".to_owned()));
            return missing;
        }
        let message = format!(
            "could not find schema for {wanted_kind}: it is not built in, and no CRD defines it in {wanted_version}"
        );
        let finding = Finding::new(Code::MissingSchema, field, message).hinting(hint.unwrap_or(CURE.to_owned()));
        Missing { finding: finding.into(), is_unknown: true }
    }
}

fn unserved<'a>(api_version: &str, kind: &str, served: impl Iterator<Item = &'a str>) -> Missing {
    let hint = match Vec::from_iter(served.collect::<BTreeSet<_>>()).join(", ") {
        served if served.is_empty() => "its CRD serves no version".to_owned(),
        served => format!("{kind} is served in {served}"),
    };
    let message = format!("no matches for kind {} in version {}", go::quote(kind), go::quote(api_version));
    Missing {
        finding: Finding::new(Code::MissingSchema, "apiVersion", message).hinting(hint).into(),
        is_unknown: false,
    }
}

impl Candidate {
    fn endpoints(&self, rivals: &[Self], server: &Offline) -> &Result<Vec<Arc<Endpoint>>, String> {
        self.endpoints.get_or_init(|| {
            let mut crd = self.accepted(rivals, server)?;
            settle_status(&mut crd, []);
            Ok(Custom::new(Definition::from_crd(&crd, json::to_vec(&crd).into(), server.release())).endpoints())
        })
    }

    /// The CRD as a server would hold it. One that a server has is not judged again: it may predate a rule.
    fn accepted(&self, rivals: &[Self], server: &Offline) -> Result<Value, String> {
        let endpoint =
            server.builtin(&api_version(definition::GROUP, "v1"), definition::KIND).ok_or("CRDs are not served")?;
        let resource = &*endpoint.resource;
        let mut crd = self.crd.clone();
        resource.check_api_version(&crd).map_err(|error| error.to_string())?;
        if self.origin.rank <= Rank::Installed {
            return resource.rules.decode(&mut crd).map(|_| crd).map_err(|error| error.to_string());
        }
        let submit = |crd, old| {
            let written = server.submit(endpoint, crd, old, "", Wanted::Object);
            // A field that this version of Kubernetes lacks leaves the schema usable.
            let is_fatal = |it: &Finding| !it.code.is_warning() && it.code != Code::UnknownField;
            let fatal = written.findings.into_iter().find(is_fatal).map(|fatal| fatal.message);
            written.object.filter(|_| fatal.is_none()).map(|object| object.value()).ok_or(fatal.unwrap_or_default())
        };
        submit(crd, None).or_else(|refusal| {
            let is_held = |held: &&Self| held.origin.rank <= Rank::Installed && held.crd.name() == self.crd.name();
            let held = rivals.iter().rfind(is_held).and_then(|held| Old::new(resource, held.crd.clone(), "").ok());
            submit(self.crd.clone(), Some(held.ok_or(refusal)?))
        })
    }
}

impl<'a> Served<'a> {
    pub fn resource(self) -> &'a Resource {
        &self.endpoint.resource
    }

    /// Another version of the same kind, served or not.
    pub fn sibling(self, api_version: &str) -> Option<&'a Resource> {
        self.endpoint.version(api_version).map(Arc::as_ref)
    }

    /// Rewrites an object of this kind in another version. Fails if that takes a webhook.
    pub fn convert(self, object: &mut Value, target: &Resource) -> Result<(), String> {
        if object.api_version() == target.api_version {
            return Ok(());
        }
        if self.endpoint.conversion_webhook().is_some() {
            return Err(format!("only its webhook can convert {} to {}", object.api_version(), target.api_version));
        }
        if let Some(source) = self.sibling(object.api_version()) {
            source.rules.convert_to_storage(object);
        }
        target.rules.convert_from_storage(object);
        object.set("apiVersion", &target.api_version);
        target.rules.prune(object).map_err(|error| error.to_string())
    }

    /// Takes a valid object into the version that is stored and back, which may prune and default it once more.
    pub fn read_back(self, mut object: Value) -> Value {
        let through_storage = |storage: &Resource| {
            let mut stored = object.clone();
            self.convert(&mut stored, storage).ok()?;
            storage.rules.decode(&mut stored).ok()?;
            self.convert(&mut stored, self.resource()).ok().map(|()| stored)
        };
        self.sibling(&self.resource().storage_api_version).and_then(through_storage).unwrap_or_else(|| object.take())
    }
}
