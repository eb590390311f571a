//! Building with kustomize, or with the copy of it in kubectl.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crdplane_object::manifests::{self, Chunks, Document};
use crdplane_object::{Value, value, yaml};

use crate::kustomization::Tree;
use crate::listing::{CHART_FILE, folder_of, is_kept_out_of_git, is_kustomization, real, relative};
use crate::source::{Build, Builder, Options, Problem, Rendered};
use crate::tool::{self, Failure};
use crate::variables::Variables;

const ORIGIN: &str = "config.kubernetes.io/origin";

/// One run of kustomize.
pub struct Job {
    pub builder: Builder,
    pub recipe: PathBuf,
    /// A kustomization around the user's files, which it names by their real paths.
    wrapper: Value,
    pub tree: Tree,
    pub variables: Option<Variables>,
}

impl Job {
    pub fn of_kustomization(file: &Path) -> Self {
        Self::new(Builder::Kustomize, file, value!({"resources": [&*folder_of(file).to_string_lossy()]}))
    }

    pub fn new(builder: Builder, recipe: &Path, wrapper: Value) -> Self {
        let mut tree = Tree::of(Path::new("/"), &wrapper);
        if builder == Builder::Flux {
            tree.layers.insert(0, recipe.to_owned());
        }
        Self { builder, recipe: recipe.to_owned(), wrapper, tree, variables: None }
    }

    /// Equal for jobs that give the same result.
    pub fn identity(&self) -> String {
        format!("{} {:?}", self.wrapper, self.variables)
    }

    pub fn run(&self, options: &Options) -> Result<Build, Problem> {
        if let Some(remote) = self.tree.remote.as_ref().filter(|_| !options.may_fetch) {
            let message = format!("not built, because it needs {remote} from the network");
            return Err(Problem::gap(&self.recipe, message, "validate downloads it with --fetch"));
        }
        self.build(Path::new("/"), options).map_err(|failure| self.explain(failure))
    }

    /// The build without the resources that kustomize cannot read, and those. One broken file then hides no other's faults.
    pub fn run_around_broken(&self, options: &Options) -> Option<(Build, Vec<&PathBuf>)> {
        let broken = Vec::from_iter(self.tree.resources.iter().filter(|file| is_broken(file)));
        let mirror = (!broken.is_empty()).then(tempfile::tempdir)?.ok()?;
        let root = real(mirror.path());
        for file in &self.tree.used {
            let copy = below(&root, file);
            fs::create_dir_all(folder_of(&copy)).ok()?;
            fs::write(copy, if broken.contains(&file) { Vec::new() } else { fs::read(file).ok()? }).ok()?;
        }
        Some((self.build(&root, options).ok()?, broken))
    }

    /// The files are read from below `root`.
    fn build(&self, root: &Path, options: &Options) -> Result<Build, Failure> {
        let scratch = tempfile::tempdir()?;
        let folder = real(scratch.path());
        let mut wrapper = self.wrapper.clone();
        wrapper.set("buildMetadata", value!(["originAnnotations"]));
        for key in ["resources", "components"] {
            // kustomize takes no absolute path of a folder.
            for entry in wrapper.get_mut(key).map(Value::items_mut).unwrap_or_default() {
                *entry = (*relative(&folder, &below(root, Path::new(entry.text()))).to_string_lossy()).into();
            }
        }
        fs::write(folder.join("kustomization.yaml"), yaml::to_string(&wrapper))?;
        let run = |program: &str, verb: &str| {
            let mut command = Command::new(program);
            // Flux and many an Argo CD allow files outside the kustomization's folder.
            command.arg(verb).arg(&folder).args(["--load-restrictor", "LoadRestrictionsNone"]);
            command.args((!self.tree.chart_homes.is_empty()).then_some("--enable-helm"));
            command.envs((!options.may_fetch).then_some(("GIT_ALLOW_PROTOCOL", "none")));
            tool::output(command.env("KUBECONFIG", "/dev/null"))
        };
        let output = match run("kustomize", "build") {
            Err(Failure::NotInstalled) => run("kubectl", "kustomize"),
            outcome => outcome,
        };
        let way_up = relative(&folder, Path::new("/"));
        let output = output.map_err(|failure| match failure {
            Failure::Refused(said) => Failure::Refused(said.replace(&*way_up.to_string_lossy(), "")),
            other => other,
        })?;
        let objects = manifests::parse(&output).map_err(|error| Failure::Refused(error.to_string()))?;
        let documents = objects.into_iter().map(|object| self.finish(object, &folder, root)).collect();
        Ok(Build { builder: self.builder, recipe: self.recipe.clone(), documents, layers: self.tree.layers.clone() })
    }

    fn finish(&self, mut object: Value, folder: &Path, root: &Path) -> Rendered {
        let note = object.at_mut(&["metadata", "annotations"]).and_then(|annotations| annotations.remove(ORIGIN));
        if note.is_some() && object.annotations().entries().next().is_none() {
            object.metadata_mut().remove("annotations");
        }
        let note = note.and_then(|note| yaml::parse(note.text().as_bytes()).ok()).unwrap_or_default();
        let origin = note["path"].as_str().or(note["configuredIn"].as_str()).map(|path| real(&folder.join(path)));
        let origin = origin.and_then(|path| Some(Path::new("/").join(path.strip_prefix(root).ok()?)));
        let text = match &self.variables {
            Some(variables) => variables.fill(&object),
            None => yaml::to_string(&object),
        };
        Rendered { text, origin: origin.filter(|path| path.is_file()) }
    }

    fn explain(&self, failure: Failure) -> Problem {
        let gap = |message: &str, hint| Problem::gap(&self.recipe, format!("not built, because {message}"), hint);
        let said = match failure {
            Failure::NotInstalled => return gap("neither kustomize nor kubectl is on the PATH", "install one of them"),
            Failure::Refused(said) => said,
        };
        if said.contains("external plugins disabled") || said.contains("unable to find plugin root") {
            return gap("it needs a plugin, and crdplane runs none", "build it yourself, and pass the output");
        }
        if said.contains("is 'helm' installed") || said.contains("requires helm V3") {
            return gap("kustomize finds no helm that it can use", "install Helm 3");
        }
        if let Some(file) = self.tree.missing.iter().find(|file| is_kept_out_of_git(file)) {
            return gap(&format!("it needs {}, which is kept out of git", file.display()), "create that file");
        }
        if self.recipe.with_file_name(CHART_FILE).is_file() {
            return gap("it works on the output of the chart beside it", "build it yourself, and pass the output");
        }
        // Each level of the tree wraps the cause in its own words.
        let wrappings = ["accumulating resources", "recursed accumulation of path", "is a directory':", "to a file':"];
        let cause = wrappings.iter().fold(&*said, |cause, words| cause.rsplit(words).next().unwrap_or(cause));
        let (path, line) =
            self.entry_named_in(cause).or_else(|| self.kustomization_named_in(cause)).unwrap_or((&self.recipe, 1));
        let cause = cause.trim_start_matches([':', ' ']).trim_start_matches("from ");
        let is_cause = |file: &&PathBuf| file.file_name().is_some_and(|name| cause.contains(&*name.to_string_lossy()));
        let absent = self.tree.missing.iter().find(is_cause).map(|file| format!("{} does not exist", file.display()));
        Problem::fault(path, line, format!("kustomize cannot build this: {}", absent.as_deref().unwrap_or(cause)))
    }

    /// The kustomization whose folder the message quotes, and the line of the field that it does not know.
    fn kustomization_named_in(&self, message: &str) -> Option<(&PathBuf, usize)> {
        let is_named =
            |layer: &&PathBuf| is_kustomization(layer) && message.contains(&format!("{}'", folder_of(layer).display()));
        let file = self.tree.layers.iter().rfind(is_named)?;
        let field = message.split_once("unknown field \"").and_then(|(_, rest)| rest.split_once('"'));
        let line = field.and_then(|(name, _)| {
            fs::read_to_string(file).ok()?.lines().position(|it| it.contains(&format!("{name}:")))
        });
        Some((file, line.unwrap_or(0) + 1))
    }

    /// The line of a kustomization that lists a path which the message quotes.
    fn entry_named_in(&self, message: &str) -> Option<(&PathBuf, usize)> {
        let words = Vec::from_iter(message.split(['\'', '"', ' ']).filter(|word| word.contains(['.', '/'])));
        let search = |layer: &PathBuf| {
            let is_named = |line: &str| {
                let entry = line.split(" #").next().unwrap_or(line).trim_start_matches([' ', '-']);
                let entry = entry.trim_start_matches("path:").trim_matches([' ', '"', '\'']);
                let whole = folder_of(layer).join(entry);
                !entry.is_empty() && words.iter().any(|word| Path::new(word.trim_end_matches(':')) == whole)
                    || words.contains(&entry) && whole.exists()
            };
            fs::read_to_string(layer).ok()?.lines().position(is_named)
        };
        self.tree.layers.iter().rev().find_map(|layer| Some((layer, search(layer)? + 1)))
    }
}

fn below(root: &Path, file: &Path) -> PathBuf {
    root.join(file.strip_prefix("/").unwrap_or(file))
}

/// Whether kustomize refuses this file of resources whatever stands beside it.
fn is_broken(file: &Path) -> bool {
    let is_refused = |document: &Document| {
        let object = &document.value;
        let lacks_identity = [object.api_version(), object.kind(), object.name()].contains(&"");
        lacks_identity || document.duplicates.iter().any(|key| !key.is_merged)
    };
    let bytes = fs::read(file).unwrap_or_default();
    Chunks::new(&bytes[..]).flatten().any(|chunk| chunk.documents().map_or(true, |all| all.iter().any(is_refused)))
}
