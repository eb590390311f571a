//! From a Flux Kustomization to the build that its controller would make.

use std::fs;
use std::path::{Path, PathBuf};

use crdplane_object::manifests::{self, walk_where};
use crdplane_object::{Value, split_api_version, value};

use crate::kustomization::file_in;
use crate::kustomize::Job;
use crate::listing::{folder_of, real};
use crate::source::Builder;
use crate::variables::Variables;

pub const GROUP: &str = "kustomize.toolkit.fluxcd.io";
/// What `flux bootstrap` calls the repository that it is run on.
const OWN_SOURCE: &str = "flux-system";

/// The objects of a repository that tell Flux what to do.
#[derive(Default)]
pub struct Flux {
    /// Each with its file.
    pub kustomizations: Vec<(PathBuf, Value)>,
    /// ArtifactGenerators, and the ConfigMaps and Secrets that may hold variables.
    others: Vec<(PathBuf, Value)>,
}

pub fn is_kustomization(object: &Value) -> bool {
    object.kind() == "Kustomization" && split_api_version(object.api_version()).0 == GROUP
}

impl Flux {
    pub fn among(files: &[&PathBuf]) -> Self {
        let search = |words: &[&str], is_wanted: &dyn Fn(&Value) -> bool| {
            let objects = files.iter().flat_map(|file| {
                let text = fs::read_to_string(file).ok().filter(|text| words.iter().any(|word| text.contains(word)));
                let objects = text.and_then(|text| manifests::parse(text.as_bytes()).ok()).unwrap_or_default();
                objects.into_iter().filter(is_wanted).map(|object| ((*file).clone(), object))
            });
            Vec::from_iter(objects)
        };
        let kustomizations = search(&[GROUP], &is_kustomization);
        if kustomizations.is_empty() {
            return Self::default();
        }
        let kinds = ["ArtifactGenerator", "ConfigMap", "Secret"];
        Self { kustomizations, others: search(&kinds, &|object| kinds.contains(&object.kind())) }
    }

    /// Of several objects with one name, the one in the nearest folder is taken to be for the same cluster.
    fn nearest(&self, file: &Path, is_wanted: impl Fn(&Value) -> bool) -> Option<&Value> {
        let shared = |other: &Path| file.iter().zip(other).take_while(|(left, right)| left == right).count();
        let mut found = Vec::from_iter(self.others.iter().filter(|(_, object)| is_wanted(object)));
        found.sort_by_key(|(other, _)| shared(other));
        match found[..] {
            [.., (second, _), (first, _)] if shared(second) == shared(first) => None,
            [.., (_, object)] => Some(object),
            [] => None,
        }
    }

    /// Nothing if its path is not in this repository.
    pub fn job(&self, file: &Path, kustomization: &Value) -> Option<Job> {
        let spec = &kustomization["spec"];
        let folder = self.folder(file, spec)?;
        let text = |path: &Path| Value::from(&*path.to_string_lossy());
        let mut wrapper = value!({"resources": Value::from_iter(resources_in(&folder).iter().map(|it| text(it)))});
        let components = spec["components"].strings().map(|entry| real(&folder.join(entry)));
        let components = components.filter(|path| path.exists() || !spec["ignoreMissingComponents"].is_true());
        wrapper.set("components", Value::from_iter(components.map(|path| text(&path))));
        wrapper.set_or_remove("namespace", spec.get("targetNamespace"));
        for key in ["patches", "images", "namePrefix", "nameSuffix"] {
            wrapper.set_or_remove(key, spec.get(key));
        }
        if let Some(labels) = spec["commonMetadata"].get("labels") {
            wrapper.set("labels", value!([{"pairs": labels}]));
        }
        if wrapper["resources"].items().is_empty() && wrapper["components"].items().is_empty() {
            return None;
        }
        let mut job = Job::new(Builder::Flux, file, wrapper);
        job.variables = spec.get("postBuild").map(|post_build| self.variables(file, post_build));
        Some(job)
    }

    fn variables(&self, file: &Path, post_build: &Value) -> Variables {
        let mut variables = Variables::default();
        for from in post_build["substituteFrom"].items() {
            if let Some(holder) = self.nearest(file, |it| it.kind() == from.kind() && from["name"] == it.name()) {
                variables.add(&holder[if holder.kind() == "Secret" { "stringData" } else { "data" }]);
            }
        }
        variables.add(&post_build["substitute"]);
        variables
    }

    fn folder(&self, file: &Path, spec: &Value) -> Option<PathBuf> {
        let (source, path) = (&spec["sourceRef"], spec["path"].as_str()?);
        let path = Path::new(path.trim_start_matches("./").trim_start_matches('/'));
        let path = match source.kind() {
            "ExternalArtifact" => self.copied_from(file, &source["name"], path)?,
            // Every repository has a top, so that one exists here says nothing.
            _ if path.iter().all(|part| part == ".") && source["name"] != OWN_SOURCE => return None,
            _ => path.to_owned(),
        };
        let above = Vec::from_iter(folder_of(file).ancestors());
        let starts = match above.iter().position(|folder| folder.join(".git").exists()) {
            Some(top) => Vec::from_iter(above[..=top].iter().rev()),
            None => Vec::from_iter(above.iter().filter(|folder| folder.parent().is_some())),
        };
        let inside = |start: &Path| Some(real(&start.join(&path))).filter(|it| it.is_dir() && it.starts_with(start));
        starts.into_iter().find_map(|start| inside(start))
    }

    /// Where in the repository an ArtifactGenerator takes a path of its artifact from.
    fn copied_from(&self, file: &Path, artifact: &Value, path: &Path) -> Option<PathBuf> {
        let is_named = |listed: &&Value| listed["name"] == *artifact;
        let generator = self.nearest(file, |it| it["spec"]["artifacts"].items().iter().any(|it| is_named(&it)))?;
        generator["spec"]["artifacts"].items().iter().find(is_named)?["copy"].items().iter().find_map(|copy| {
            let from = copy["from"].text().split_once('/')?.1.strip_suffix("**")?;
            Some(Path::new(from).join(path.strip_prefix(copy["to"].text().strip_prefix("@artifact/")?).ok()?))
        })
    }
}

/// In a folder without a kustomization, Flux takes every manifest, and every folder that has one.
fn resources_in(folder: &Path) -> Vec<PathBuf> {
    if file_in(folder).is_some() {
        return vec![folder.to_owned()];
    }
    let mut resources = Vec::new();
    let is_plain = |path: &Path, is_folder: bool| {
        let is_built = is_folder && file_in(path).is_some();
        resources.extend(is_built.then(|| path.to_owned()));
        !is_built && path.extension().is_none_or(|extension| extension != "json")
    };
    let mut files = Vec::from_iter(walk_where(folder, is_plain).flatten());
    files.retain(|file| {
        fs::read_to_string(file).is_ok_and(|text| text.contains("apiVersion:") && text.contains("kind:"))
    });
    resources.extend(files);
    resources
}
