//! Keeps a manifest from choosing what runs: by a variable, by a mount over code, or by a kubeconfig's plugin.

use std::env;
use std::path::{Component, Path, PathBuf};

use crdplane_object::yaml;

/// Loaders, shells and interpreters take code from these.
const STEERING_NAMES: &[&str] = &[
    "CDPATH",
    "CLASSPATH",
    "ENV",
    "FPATH",
    "GCONV_PATH",
    "GLIBC_TUNABLES",
    "IFS",
    "JDK_JAVA_OPTIONS",
    "LOCPATH",
    "NODE_OPTIONS",
    "NODE_PATH",
    "OPENSSL_CONF",
    "OPENSSL_ENGINES",
    "OPENSSL_MODULES",
    "PATH",
    "PHPRC",
    "PHP_INI_SCAN_DIR",
    "PS4",
    "SHELLOPTS",
    "ZDOTDIR",
    "_JAVA_OPTIONS",
    "JAVA_TOOL_OPTIONS",
    "JAVA_OPTS",
    "JAVA_HOME",
    "DOTNET_STARTUP_HOOKS",
    "GIT_SSH",
    "GIT_SSH_COMMAND",
    "GIT_EXEC_PATH",
];
const STEERING_PREFIXES: &[&str] =
    &["BASH", "BUNDLE_", "CORECLR_", "DYLD_", "GEM_", "GIT_CONFIG", "LD_", "LUA_", "PERL", "PYTHON", "RUBY"];
const HARMLESS: &[&str] = &["PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED"];

/// A volume may lie anywhere below these, which hold data.
const DATA_FOLDERS: &[&str] = &["/dev/shm", "/media", "/mnt", "/run", "/srv", "/tmp", "/var"];
/// A volume may add a name to these.
const OPEN_FOLDERS: &[&str] = &["/", "/home", "/opt", "/usr/local", "/usr/local/etc", "/usr/local/share", "/usr/share"];
/// Beginnings of the names in `/etc` and the open folders from which code is loaded.
const CODE_NAMES: &[&str] = &[
    ".host",
    "alternatives",
    "bash",
    "bin",
    "java",
    "ld.",
    "ld-",
    "lib",
    "node",
    "perl",
    "profile",
    "python",
    "sbin",
    "zsh",
];

pub fn steers_code(name: &str, value: &str) -> bool {
    // `ENV=production` is common. A shell takes a file from it only when it is interactive, and then by its path.
    let is_harmless = HARMLESS.contains(&name) || name == "ENV" && !value.contains(['/', '$', '`']);
    let is_steering = STEERING_NAMES.contains(&name) || STEERING_PREFIXES.iter().any(|it| name.starts_with(it));
    is_steering && !is_harmless || name.contains('=')
}

/// Whether it stays below the folder that it is joined to.
pub fn stays_inside(path: &Path) -> bool {
    path.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
}

/// Where a mount path leads on this machine, unless a volume there could bring code to `program`.
pub fn mount_point(path: &str, program: &Path) -> Option<PathBuf> {
    let asked = Path::new("/").join(Some(Path::new(path.trim_start_matches('/'))).filter(|it| stays_inside(it))?);
    let (existing, real) = asked.ancestors().find_map(|it| Some((it, it.canonicalize().ok()?)))?;
    let point: PathBuf = real.join(asked.strip_prefix(existing).ok()?).components().collect();

    let is_data = DATA_FOLDERS.iter().any(|it| point.starts_with(it));
    let is_new = point != real && OPEN_FOLDERS.iter().any(|it| real == Path::new(it));
    let added = point.strip_prefix(if is_new { &real } else { Path::new("/etc") }).ok().and_then(|it| it.iter().next());
    let adds_data = added.is_some_and(|name| !CODE_NAMES.iter().any(|it| name.to_string_lossy().starts_with(it)));

    // A project in a folder of data has its modules and its interpreter near the program.
    let search = env::var_os("PATH").unwrap_or_default();
    let mut own = env::split_paths(&search).chain(env::current_dir()).chain(program.parent().map(Path::to_owned));
    let is_own = own.any(|it| it.components().count() > 2 && point.starts_with(it));
    ((is_data || adds_data) && !is_own).then_some(point)
}

/// Whether it is a kubeconfig that would have its reader run a program.
pub fn names_a_plugin(content: &[u8]) -> bool {
    yaml::parse(content).is_ok_and(|file| file["users"].items().iter().any(|it| !it["user"]["exec"].is_null()))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn volumes_go_where_data_is_and_not_where_code_is() {
        let point = |path| mount_point(path, Path::new("/srv/shop/manager"));
        for data in [
            "/tmp",
            "/tmp/certs/",
            "/config",
            "/etc/shop/a.yaml",
            "/etc/ssl/certs",
            "/var/run/secrets/x",
            "/home/nonroot",
        ] {
            assert!(point(data).is_some(), "{data}");
        }
        for code in [
            "/",
            "/etc",
            "/etc/ld.so.preload",
            "/lib",
            "/libx",
            "/bin/sh",
            "/usr",
            "/usr/lib/x",
            "/proc",
            "/.host/x",
            "/tmp/../bin",
            "/srv/shop/os.py",
        ] {
            assert_eq!(point(code), None, "{code}");
        }
    }

    #[test]
    fn variables_and_kubeconfigs_that_bring_code_are_known() {
        assert!(steers_code("LD_PRELOAD", "x") && steers_code("BASH_FUNC_ls%%", "") && steers_code("PATH=/x:", ""));
        assert!(
            !steers_code("ENV", "production") && !steers_code("LDAP_URL", "") && !steers_code("PYTHONUNBUFFERED", "1")
        );
        assert!(
            names_a_plugin(b"users: [{user: {exec: {command: x}}}]") && !names_a_plugin(b"users: [{user: {token: x}}]")
        );
    }
}
