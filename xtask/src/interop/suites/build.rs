//! Test binaries from Go modules, built once.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use crdplane_object::Release;

use super::Project;
use crate::project::{self, output};
use crate::tools;

/// The tests spend their time waiting, and compiling them with optimisation takes several times as long.
const QUICK_BUILD: [&str; 3] = ["-vet=off", "-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w"];

pub struct Suite {
    pub name: String,
    pub release: Release,
    pub binary: PathBuf,
    /// The package's source, where its tests look for their files.
    pub folder: PathBuf,
    /// What a running server needs installed, if the suite starts none.
    pub definitions: Option<PathBuf>,
    pub uses_ginkgo: bool,
}

pub fn suite(project: &Project, package: &str) -> Result<Suite> {
    let short = |module: &'static str| module.rsplit('/').next().unwrap_or(module);
    let modules: Vec<_> = project.generation.iter().map(|module| short(module)).collect();
    let workspace = tools::cache()?.join("go-suites").join(modules.join("+"));
    fs::create_dir_all(&workspace)?;
    let go = |arguments: &[&str]| output(tools::go("go")?.current_dir(&workspace).args(arguments));

    let path = project.module.split('@').next().unwrap_or_default();
    let tag = project.channel.map_or("", |(tag, _)| tag);
    let name = format!("{}/{package}/{tag}", short(project.module)).trim_end_matches('/').replace('/', "_");
    let binary = workspace.join(format!("{name}.test"));
    if !binary.exists() {
        eprintln!("building {name}");
        if !workspace.join("go.mod").exists() {
            go(&["mod", "init", "suites"])?;
        }
        go(&[&["get"], project.generation].concat())?;
        let mut build = tools::go("go")?;
        build.current_dir(&workspace).args(["test", "-c", "-mod=mod", &format!("-tags={tag}")]).args(QUICK_BUILD);
        project::run(build.arg("-o").arg(&binary).arg(format!("{path}/{package}")))?;
    }

    let download = crdplane_object::json::parse(go(&["mod", "download", "-json", project.module])?.as_bytes())?;
    let root = PathBuf::from(download["Dir"].text());
    let folder = root.join(package);
    let mut sources = fs::read_dir(&folder)?.filter_map(|entry| fs::read_to_string(entry.ok()?.path()).ok());
    let uses_ginkgo = sources.any(|source| source.contains("RunSpecs("));
    Ok(Suite {
        name,
        release: project.release,
        binary,
        folder,
        definitions: project.channel.map(|(_, folder)| root.join(folder)),
        uses_ginkgo,
    })
}
