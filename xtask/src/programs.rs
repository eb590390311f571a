//! Other projects' programs, built from their Go modules.
//!
//! Programs that share a workspace share the versions of their libraries, which are then compiled once.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use crdplane_object::{Release, Value, json};

use crate::project::{self, output};
use crate::tools;

const OPERATORS: [&str; 5] = [
    "sigs.k8s.io/controller-runtime@v0.25.3",
    "sigs.k8s.io/controller-tools@v0.23.0",
    "sigs.k8s.io/jobset@v0.12.0",
    "sigs.k8s.io/kubebuilder/v4@v4.16.0",
    "sigs.k8s.io/lws@v0.10.0",
];
const FLAGS: [&str; 3] = ["-mod=mod", "-trimpath", "-gcflags=all=-dwarf=false"];

/// Kubernetes points its own libraries at folders. Each is also published, with this version.
fn library_version(release: Release) -> String {
    format!("v0{}", release.patch_version().trim_start_matches('1'))
}

/// Builds Chainsaw in `folder`, on its own libraries and without optimisation, which would take several times as long.
pub fn chainsaw(folder: &Path) -> Result<PathBuf> {
    let workspace = Workspace(folder.to_owned());
    let source = workspace.source("github.com/kyverno/chainsaw@v0.2.12")?;
    project::run(Command::new("cp").arg("-R").arg(source.join(".")).arg(folder))?;
    project::run(Command::new("chmod").args(["-R", "u+w"]).arg(folder))?;
    // It implements a private interface of Go's `testing`, which gained this method in Go 1.26.
    let method = "package internal\nfunc (*TestDeps) ModulePath() string { return \"\" }";
    fs::write(folder.join("pkg/runner/internal/module_path.go"), method)?;
    project::run(&mut workspace.go(&["build", "-trimpath", "-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w"])?)?;
    Ok(folder.join("chainsaw"))
}

/// A Go module to build in.
pub struct Workspace(PathBuf);

impl Workspace {
    /// For the programs of Kubernetes itself.
    pub fn kubernetes(release: Release) -> Result<Self> {
        let (workspace, libraries) = Self::open(&format!("go-kubernetes-{release}"), release)?;
        // Or the libraries would raise each other's version as they are loaded, and be compiled again.
        workspace.edit(libraries.iter().map(|path| format!("-exclude={path}@{}", library_version(release))))?;
        Ok(workspace)
    }

    /// For the `OPERATORS`, on Kubernetes' libraries.
    pub fn operators() -> Result<Self> {
        let (workspace, _) = Self::open("go-programs", Release::NEWEST)?;
        workspace.edit(OPERATORS.map(|module| format!("-require={module}")))?;
        Ok(workspace)
    }

    /// With every module at the version that Kubernetes has. Also returns the paths of Kubernetes' own libraries.
    fn open(name: &str, release: Release) -> Result<(Self, Vec<String>)> {
        let (kubernetes, version) =
            (format!("k8s.io/kubernetes@v{}", release.patch_version()), library_version(release));
        let workspace = Self(tools::cache()?.join(name));
        fs::create_dir_all(&workspace.0)?;
        fs::write(workspace.0.join("go.mod"), "module programs\ngo 1.26.0\n")?;
        let module = workspace.ask(&["list", "-m", "-json", &kubernetes])?;
        let module = workspace.ask(&["mod", "edit", "-json", module["GoMod"].text()])?;
        let libraries = Vec::from_iter(module["Replace"].items().iter().map(|it| it["Old"]["Path"].text().to_owned()));
        let others = module["Require"].items().iter().map(|it| (it["Path"].text(), it["Version"].text()));
        let pins =
            others.filter(|(_, version)| *version != "v0.0.0").chain(libraries.iter().map(|it| (&**it, &*version)));
        let replacements = pins.map(|(path, version)| format!("-replace={path}={path}@{version}"));
        workspace.edit(replacements.chain([format!("-require={kubernetes}")]))?;
        Ok((workspace, libraries))
    }

    /// Adds a module that is in a folder.
    pub fn add(&self, module: &str, folder: &Path) -> Result<()> {
        self.edit([format!("-require={module}@v0.0.0"), format!("-replace={module}={}", folder.display())])
    }

    fn edit(&self, flags: impl IntoIterator<Item = String>) -> Result<()> {
        project::run(self.go(&["mod", "edit"])?.args(flags))
    }

    /// Builds a main package as the program `name`.
    pub fn build(&self, package: &str, name: &str) -> Result<PathBuf> {
        self.compile(&["build"], "", package, name)
    }

    /// One of Kubernetes' own commands, which knows its version.
    pub fn build_server(&self, name: &str, release: Release) -> Result<PathBuf> {
        let stamp = [
            format!("gitVersion=v{}", release.patch_version()),
            "gitMajor=1".to_owned(),
            format!("gitMinor={}", release.minor()),
        ];
        let stamp = stamp.map(|setting| format!(" -X k8s.io/component-base/version.{setting}")).concat();
        self.compile(&["build"], &stamp, &format!("k8s.io/kubernetes/cmd/{name}"), name)
    }

    pub fn build_tests(&self, package: &str, name: &str) -> Result<PathBuf> {
        self.compile(&["test", "-c", "-vet=off"], "", package, name)
    }

    /// The folder with a module's files.
    pub fn source(&self, module: &str) -> Result<PathBuf> {
        Ok(self.ask(&["mod", "download", "-json", module])?["Dir"].text().into())
    }

    fn compile(&self, verb: &[&str], link_flags: &str, package: &str, name: &str) -> Result<PathBuf> {
        let program = self.0.join("bin").join(name);
        project::run(
            self.go(verb)?.args(FLAGS).arg(format!("-ldflags=-s -w{link_flags}")).arg("-o").arg(&program).arg(package),
        )?;
        Ok(program)
    }

    fn go(&self, arguments: &[&str]) -> Result<Command> {
        let mut go = tools::go("go")?;
        go.current_dir(&self.0).args(arguments);
        Ok(go)
    }

    fn ask(&self, arguments: &[&str]) -> Result<Value> {
        Ok(json::parse(output(&mut self.go(arguments)?)?.as_bytes())?)
    }
}
