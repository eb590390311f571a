use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{ErrorKind, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs, io};

use clap::Args;
use crdplane_lifecycle::text::shell_word;
use crdplane_object::Release;

use crate::failure::{Failure, Outcome};
use crate::release_flags::from_variable;
use crate::stand_in::{API_SERVER, ETCD, FOUND_RELEASE, NAMED_RELEASE};

const KUBECTL: &str = "kubectl";

/// Print a folder to use as KUBEBUILDER_ASSETS, so that envtest suites run on crdplane
#[derive(Args)]
#[command(after_help = "As in envtest, no garbage is collected and deleted namespaces stay, unless CRDPLANE_GC=1.

Examples:
  KUBEBUILDER_ASSETS=$(crdplane envtest) go test ./...
  eval \"$(crdplane envtest --env)\" && make test")]
pub struct Envtest {
    /// Print TEST_ASSET_* exports for a shell, which win over KUBEBUILDER_ASSETS
    #[arg(long)]
    env: bool,
    /// The release to answer as, such as 1.36 [default: $CRDPLANE_KUBERNETES_VERSION, then that of k8s.io/api in go.mod, then the newest]
    #[arg(long, value_name = "RELEASE")]
    kubernetes_version: Option<Release>,
}

impl Envtest {
    pub fn run(self) -> Outcome {
        let (base, binary) = (base_folder()?, env::current_exe()?);
        let mut links = vec![(API_SERVER, binary.clone()), (ETCD, binary)];
        links.extend(find_kubectl(&base).map(|kubectl| (KUBECTL, kubectl)));
        let programs = links.len();
        let named = self.kubernetes_version.map(|release| (NAMED_RELEASE, release));
        let release = named.or_else(|| Some((FOUND_RELEASE, from_variable().or_else(release_of_module)?)));
        links.extend(release.map(|(name, release)| (name, release.to_string().into())));

        // A folder is named after its content, so it never changes under a suite that is running.
        let mut hasher = DefaultHasher::new();
        links.hash(&mut hasher);
        let folder = base.join(format!("{:016x}", hasher.finish()));
        let text = folder.to_str().ok_or_else(|| Failure::could_not_run("the cache folder's name is not UTF-8"))?;
        create_links(&folder, &links).map_err(|error| {
            Failure::could_not_run(format!("cannot create {text}: {error}; XDG_CACHE_HOME chooses another place"))
        })?;

        let mut out = io::stdout().lock();
        if self.env {
            for (name, _) in &links[..programs] {
                let variable = name.to_uppercase().replace('-', "_");
                writeln!(out, "export TEST_ASSET_{variable}={}", shell_word(&format!("{text}/{name}")))?;
            }
        } else {
            writeln!(out, "{text}")?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// The release that goes with `k8s.io/api` in the `go.mod` of this folder, or of the nearest above it.
fn release_of_module() -> Option<Release> {
    let module =
        env::current_dir().ok()?.ancestors().find_map(|folder| fs::read_to_string(folder.join("go.mod")).ok())?;
    let minors = module.lines().filter_map(|line| {
        let words: Vec<_> = line.split("//").next()?.split_whitespace().collect();
        let [.., "k8s.io/api", version] = words[..] else { return None };
        Some((words.contains(&"=>"), version.strip_prefix("v0.")?.split('.').next()?.parse::<u32>().ok()?))
    });
    // A replacement outweighs the requirement.
    let (_, minor) = minors.max()?;
    let release = Release::nearest(minor);
    if u32::from(release.minor()) != minor {
        eprintln!(
            "warning: go.mod has k8s.io/api v0.{minor}, and the nearest that crdplane answers as is Kubernetes {release}"
        );
    }
    Some(release)
}

fn base_folder() -> Result<PathBuf, Failure> {
    let chosen = env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    let cache = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    let cache = cache.ok_or_else(|| Failure::could_not_run("set HOME or XDG_CACHE_HOME"))?;
    Ok(std::path::absolute(cache.join("crdplane/envtest"))?)
}

/// The first on the PATH that is not one of our own links.
fn find_kubectl(base: &Path) -> Option<PathBuf> {
    let is_program = |file: fs::Metadata| file.is_file() && file.permissions().mode() & 0o111 != 0;
    env::split_paths(&env::var_os("PATH")?)
        .filter_map(|folder| std::path::absolute(folder.join(KUBECTL)).ok())
        .find(|path| !path.starts_with(base) && path.metadata().is_ok_and(is_program))
}

fn create_links(folder: &Path, links: &[(&str, PathBuf)]) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    links.iter().try_for_each(|(name, target)| {
        let link = folder.join(name);
        match symlink(target, &link) {
            Err(error)
                if error.kind() == ErrorKind::AlreadyExists && fs::read_link(&link).is_ok_and(|it| it == *target) =>
            {
                Ok(())
            }
            made => made,
        }
    })
}
