//! Kubernetes' own servers in each release: from conda-forge where it has them, else built from their Go modules.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use crdplane_object::Release;

use crate::etcd;
use crate::programs::Workspace;
use crate::tools::{self, KUBERNETES};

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
        fs::rename(Workspace::kubernetes(release)?.build_server(name, release)?, &program)?;
    }
    Ok(Command::new(program))
}
