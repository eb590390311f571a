//! Kubernetes' own servers in each release: from conda-forge where it has them, else built from their Go modules.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use crdplane_object::{Release, json};
use tempfile::TempDir;

use crate::tools::{self, KUBERNETES};
use crate::{etcd, project};

/// The release that checks run on. crdplane reads the same variable.
pub fn chosen() -> Result<Release> {
    Ok(Release::from_environment()?.unwrap_or_default())
}

/// The one that is named, or else all.
pub fn chosen_or_all() -> Result<Vec<Release>> {
    Ok(Release::from_environment()?.map_or_else(|| Release::all().collect(), |release| vec![release]))
}

fn is_packaged(release: Release) -> bool {
    KUBERNETES.0.ends_with(release.patch_version())
}

/// An etcd that the release runs on.
pub fn etcd(release: Release) -> Result<PathBuf> {
    if is_packaged(release) { etcd::oldest() } else { etcd::current() }
}

/// `kube-apiserver` or `kube-controller-manager`.
pub fn command(release: Release, name: &str) -> Result<Command> {
    if is_packaged(release) {
        return KUBERNETES.command(name);
    }
    let program = tools::cache()?.join(format!("{name}-v{}", release.patch_version()));
    if !program.exists() {
        eprintln!("building {}, which takes about 15 minutes on two cores", program.display());
        let folder = build(release, name)?;
        fs::rename(folder.path().join(name), &program)?;
    }
    Ok(Command::new(program))
}

fn build(release: Release, name: &str) -> Result<TempDir> {
    let (folder, version) = (TempDir::new_in(tools::cache()?)?, release.patch_version());
    let go = |arguments: &[&str]| project::output(tools::go("go")?.current_dir(&folder).args(arguments));
    let module = format!("k8s.io/kubernetes@v{version}");
    go(&["mod", "init", "reference"])?;
    go(&["mod", "edit", "-require", &module])?;
    let listed = json::parse(go(&["list", "-m", "-json", "-mod=mod", &module])?.as_bytes())?;
    // Upstream points its own libraries at folders. Each is also published, as v0.MINOR.PATCH.
    for line in fs::read_to_string(listed["GoMod"].text())?.lines() {
        if let Some((library, _)) = line.trim().split_once(" => ./staging") {
            go(&["mod", "edit", &format!("-replace={library}={library}@v0{}", version.trim_start_matches('1'))])?;
        }
    }
    let stamp =
        [("gitVersion", format!("v{version}")), ("gitMajor", "1".into()), ("gitMinor", release.minor().to_string())];
    let flags = stamp.map(|(key, value)| format!("-X k8s.io/component-base/version.{key}={value}")).join(" ");
    go(&[
        "build",
        "-mod=mod",
        "-ldflags",
        &format!("-s -w {flags}"),
        "-o",
        name,
        &format!("k8s.io/kubernetes/cmd/{name}"),
    ])?;
    Ok(folder)
}
