//! The files of a project, and writing them.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use crdplane_object::{Release, Value, names, value, yaml};
use crdplane_operator::Operator;
use crdplane_schema::Schema;

use crate::kind::Kind;
use crate::types::{self, Types};
use crate::{Error, Kit, identifiers, sample, verdict};

/// Crates that a project uses, and names that Cargo keeps for itself.
const TAKEN_NAMES: &[&str] = &[
    "alloc",
    "build",
    "core",
    "crdplane_operator",
    "crdplane_testing",
    "deps",
    "examples",
    "incremental",
    "k8s_openapi",
    "kube",
    "proc_macro",
    "serde",
    "serde_json",
    "std",
    "test",
    "tokio",
    "tracing_subscriber",
];

macro_rules! template {
    ($name:literal) => {
        include_str!(concat!("../templates/", $name, ".in"))
    };
}

pub struct Project {
    folder: PathBuf,
    /// Paths inside the folder, and their content.
    files: Vec<(String, String)>,
    /// Why the server would refuse `sample.yaml`, if it would.
    pub sample_refusal: Option<String>,
}

impl Project {
    /// The project is named after its `folder`. `documents` hold the CRD and, with luck, an object of its kind.
    pub fn new(folder: &Path, documents: &[Value], kind: Option<&str>, kit: &Kit) -> Result<Self, Error> {
        let name = package_name(folder)?;
        let kind = Kind::choose(documents, kind)?;
        let (resource, types) = (&kind.resource, Types::of(&kind));
        let given =
            documents.iter().find(|it| it["apiVersion"] == *resource.api_version && it["kind"] == *resource.kind);
        let operator = name.replace('_', "-");

        let values = [
            ("name", name.clone()),
            ("crate", name.replace('-', "_")),
            ("operator", operator.clone()),
            ("kit", kit.dependency("operator")),
            ("testing", kit.dependency("testing")),
            ("kind", resource.kind.clone()),
            ("group", resource.group.clone()),
            ("version", resource.version.clone()),
            ("plural", resource.plural.clone()),
            ("scope", if kind.rules.namespaced { "Namespace" } else { "Cluster" }.to_owned()),
            ("type", types.root.clone()),
            ("status", types.status.clone().unwrap_or_default()),
            ("description", types::comment(kind.schema, "")),
            ("imports", imports(&types)),
            ("fields", types.root_fields.clone()),
            ("defaults", types.root_defaults.clone()),
            ("definitions", types.definitions.clone()),
        ];
        let api =
            [template!("api.rs"), types.status.as_ref().map_or("", |_| template!("status.rs")), "{{definitions}}"];
        let report = if types.has_conditions { template!("report-condition.rs") } else { template!("report-event.rs") };
        let templates = [
            ("Cargo.toml", template!("Cargo.toml")),
            (".gitignore", "/target\n/kubeconfig\n/.crdplane\n"),
            (".dockerignore", "target\nkubeconfig\n.crdplane\n"),
            ("Dockerfile", template!("Dockerfile")),
            ("README.md", template!("README.md")),
            ("src/api.rs", &api.concat()),
            ("src/lib.rs", &[template!("lib.rs"), report].concat()),
            ("src/main.rs", template!("main.rs")),
            ("tests/operator.rs", template!("test.rs")),
            ("tests/shake.rs", template!("shake.rs")),
        ];
        let mut files: Vec<_> = templates.iter().map(|(path, text)| (path.to_string(), fill(text, &values))).collect();
        let sample = sample_of(&kind, given);
        for path in ["sample.yaml", "tests/steps/1-create.yaml", "tests/steps/2-remove.delete.yaml"] {
            files.push((path.to_owned(), yaml::to_string(&sample)));
        }
        files.push(("deploy/crd.yaml".to_owned(), yaml::to_string(&installable(kind.crd))));
        let manifests = Operator::new(&operator).allow_reconciling(resource.clone()).manifests(&operator)?;
        files.extend(manifests.into_iter().map(|manifest| (format!("deploy/{}", manifest.file_name), manifest.yaml)));
        files.extend(kit.lock_file().map(|lock| ("Cargo.lock".to_owned(), lock)));
        Ok(Self { folder: folder.to_owned(), files, sample_refusal: verdict::create(&kind.rules, sample).err() })
    }

    /// Writes all the files, or none if any of them exists.
    pub fn write(&self) -> Result<(), Error> {
        let files = || self.files.iter().map(|(path, text)| (self.folder.join(path), text));
        if let Some((path, _)) = files().find(|(path, _)| path.symlink_metadata().is_ok()) {
            return Err(Error::Exists(path));
        }
        files().try_for_each(|(path, text)| {
            let created = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| File::create_new(&path));
            created.and_then(|mut file| file.write_all(text.as_bytes())).map_err(|source| Error::Write { path, source })
        })
    }
}

fn package_name(folder: &Path) -> Result<String, Error> {
    let absolute = std::path::absolute(folder).unwrap_or_default();
    let name = absolute.file_name().unwrap_or_default().to_string_lossy().into_owned();
    let identifier = name.replace('-', "_");
    if !names::dns_1035_label(&name.replace('_', "-")).is_empty() {
        let rule =
            "use up to 63 lower-case letters, digits, - and _; begin with a letter, and end with neither - nor _";
        Err(Error::Name(name, rule))
    } else if identifiers::is_keyword(&identifier) || TAKEN_NAMES.contains(&identifier.as_str()) {
        Err(Error::Name(name, "Rust, Cargo or a dependency has that name"))
    } else {
        Ok(name)
    }
}

/// Replaces each `{{name}}` in one pass, so that nothing in a value is taken for a placeholder.
fn fill(template: &str, values: &[(&str, String)]) -> String {
    let mut pieces = template.split("{{");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let (name, rest) = piece.split_once("}}").unwrap_or(("", piece));
        text + values.iter().find(|(known, _)| *known == name).map_or("", |(_, value)| value) + rest
    })
}

fn imports(types: &Types) -> String {
    let mut paths = types.imports.clone();
    paths.extend([
        "kube::Resource",
        "kube::core::{ObjectMeta, TypeMeta}",
        "serde::{Deserialize, Serialize}",
        "std::borrow::Cow",
    ]);
    paths.iter().map(|path| format!("use {path};\n")).collect()
}

fn sample_of(kind: &Kind, given: Option<&Value>) -> Value {
    let name = given.and_then(|given| given["metadata"]["name"].as_str()).unwrap_or("sample");
    let complete = |mut sample: Value| {
        sample.remove("status");
        sample.set("apiVersion", &kind.resource.api_version);
        sample.set("kind", &kind.resource.kind);
        sample.set("metadata", value!({"name": name}));
        sample
    };
    if let Some(given) = given {
        return complete(given.clone());
    }
    let candidates: Vec<_> =
        sample::candidates(&Schema::new(kind.schema, Release::NEWEST)).into_iter().map(complete).collect();
    let accepted = candidates.iter().find(|&sample| verdict::create(&kind.rules, sample.clone()).is_ok());
    accepted.or(candidates.first()).cloned().unwrap_or_default()
}

/// Without what a cluster adds, in case it came from `kubectl get`.
fn installable(crd: &Value) -> Value {
    let mut crd = crd.clone();
    crd.remove("status");
    for field in ["creationTimestamp", "generation", "managedFields", "resourceVersion", "uid"] {
        crd.entry("metadata").remove(field);
    }
    crd
}

#[cfg(test)]
mod tests {
    use crdplane_object::manifests;

    use super::*;

    fn project(folder: &Path, yaml: &str) -> Result<Project, Error> {
        let kit = Kit::parse("https://example.com/crdplane")?;
        Project::new(folder, &manifests::parse(yaml.as_bytes()).unwrap(), None, &kit)
    }

    const AWKWARD: &str = include_str!("../fixtures/awkward.yaml");

    /// The interop tests build this file, and pass an object through its types.
    #[test]
    fn awkward_names_and_shapes_become_these_types() {
        let project = project(Path::new("x"), AWKWARD).unwrap();
        let (_, api) = project.files.iter().find(|(path, _)| path == "src/api.rs").unwrap();
        assert_eq!(api, include_str!("../fixtures/awkward.rs.expected"));
    }

    #[test]
    fn nothing_is_written_if_one_file_exists() {
        let parent = tempfile::tempdir().unwrap();
        let folder = parent.path().join("x");
        fs::create_dir_all(folder.join("src")).unwrap();
        fs::write(folder.join("src/main.rs"), "mine").unwrap();
        let project = project(&folder, AWKWARD).unwrap();
        assert!(matches!(project.write(), Err(Error::Exists(path)) if path.ends_with("src/main.rs")));
        assert_eq!(folder.read_dir().unwrap().count(), 1);

        fs::rename(folder.join("src/main.rs"), folder.join("notes")).unwrap();
        project.write().unwrap();
        assert_eq!(fs::read_to_string(folder.join("notes")).unwrap(), "mine");
        assert!(fs::read_to_string(folder.join("deploy/rbac.yaml")).unwrap().contains("options/status"));
    }

    #[test]
    fn bad_input_is_named() {
        let error = |folder: &str, yaml: &str| project(Path::new(folder), yaml).err().unwrap().to_string();
        for name in ["1st", "Big", "a b", "kube", "fn", "x-"] {
            assert!(error(name, AWKWARD).starts_with(&format!("{name:?} cannot name a project")));
        }
        assert!(error("x", "{apiVersion: v1, kind: Pod}").starts_with("there is no CustomResourceDefinition"));
        assert!(error("x", &format!("{AWKWARD}---\n{AWKWARD}")).starts_with("choose a definition with --kind"));
        assert!(error("x", &AWKWARD.replace("plural: options", "plural: 'a\"b'")).contains("spec.names.plural"));
        assert!(error("x", &AWKWARD.replace("served: true", "served: false")).ends_with("it serves no version"));
        assert!(error("x", &AWKWARD.replace("type: boolean", "type: bool")).contains("properties[fooBar].type"));
    }
}
