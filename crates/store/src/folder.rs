//! The folder that holds a store, keys and a kubeconfig.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

const IGNORE_FILE: &str = ".gitignore";
const EVERYTHING: &str = "*";
/// How the names of a server's files begin. The last is for drafts that a crash left.
const OWN_FILES: [&str; 4] = ["store.db", "ca.pem", "kubeconfig", ".tmp"];

/// Creates a data folder for its owner alone, and keeps what a server writes there out of Git.
///
/// In a folder that also has other files, Git goes on seeing those.
pub fn prepare_data_folder(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
    let path = folder.join(IGNORE_FILE);
    let present = match fs::read(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
        read => read?,
    };
    let present = String::from_utf8_lossy(&present);
    let has = |pattern: &str| present.lines().any(|line| line == pattern);
    if has(EVERYTHING) {
        return Ok(());
    }
    let patterns = if present.is_empty() && has_only_own_files(folder)? {
        vec![EVERYTHING.to_owned()]
    } else {
        OWN_FILES.iter().map(|name| format!("/{name}*")).filter(|pattern| !has(pattern)).collect()
    };
    if patterns.is_empty() {
        return Ok(());
    }
    let gap = if present.is_empty() { "" } else { "\n" };
    let lines = format!("{gap}# crdplane keeps keys and Secrets here.\n{}\n", patterns.join("\n"));
    File::options().append(true).create(true).mode(0o600).open(path)?.write_all(lines.as_bytes())
}

fn has_only_own_files(folder: &Path) -> io::Result<bool> {
    let is_own = |name: &str| name == IGNORE_FILE || OWN_FILES.iter().any(|own| name.starts_with(own));
    fs::read_dir(folder)?.try_fold(true, |all, entry| Ok(all && is_own(&entry?.file_name().to_string_lossy())))
}
