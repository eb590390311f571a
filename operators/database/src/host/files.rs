use std::fs::{self, File, OpenOptions, Permissions};
use std::io::{ErrorKind, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Doing, Error, Result};

/// The one way from names in objects to a path. It does not rely on the API server having checked them.
pub fn join_names(root: &Path, names: &[&str]) -> Result<PathBuf> {
    match names.iter().find(|name| !is_name(name)) {
        Some(bad) => Err(Error::Refused(format!("{bad:?} is not a valid name"))),
        None => Ok(names.iter().fold(root.to_owned(), |path, name| path.join(name))),
    }
}

pub fn is_name(text: &str) -> bool {
    let is_alphanumeric = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.starts_with(is_alphanumeric) && text.chars().all(|c| is_alphanumeric(c) || c == '-' || c == '.')
}

/// The last part of a path. Those that we make are all text.
pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether two paths lead to one file or folder.
pub fn is_same(one: &Path, other: &Path) -> bool {
    let identity = |path: &Path| path.metadata().ok().map(|found| (found.dev(), found.ino()));
    identity(one).is_some_and(|one| Some(one) == identity(other))
}

/// Makes the missing folders, durably, and open to PostgreSQL's user whatever the umask.
pub fn make_folder(path: &Path) -> Result<()> {
    let missing: Vec<_> = path.ancestors().take_while(|folder| !folder.exists()).collect();
    fs::create_dir_all(path).doing("create", path)?;
    missing.into_iter().try_for_each(|folder| set_mode(folder, 0o755).and_then(|()| sync_parent(folder)))
}

pub fn set_mode(path: &Path, mode: u32) -> Result<()> {
    fs::set_permissions(path, Permissions::from_mode(mode)).doing("set the permissions of", path)
}

/// An empty file that only we can open.
pub fn create(path: &Path) -> Result<File> {
    OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path).doing("create", path)
}

/// After a crash the file has its old content or its new, whole.
pub fn replace(path: &Path, content: &[u8], mode: u32) -> Result<()> {
    let draft = path.with_extension("draft");
    let mut file = create(&draft)?;
    file.write_all(content).and_then(|()| file.sync_all()).doing("write", &draft)?;
    set_mode(&draft, mode)?;
    rename(&draft, path)
}

/// Writes JSON that only we can read.
pub fn save(path: &Path, value: &impl Serialize) -> Result<()> {
    replace(path, &serde_json::to_vec_pretty(value).doing("write", path)?, 0o600)
}

/// Reads JSON, if the file is there.
pub fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>> {
    match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => serde_json::from_slice(&read.doing("read", path)?).doing("parse", path),
    }
}

/// Makes `link` lead to `target`, with no moment at which it is absent.
pub fn link(target: &Path, link: &Path) -> Result<()> {
    if link.read_link().is_ok_and(|old| old == target) {
        return Ok(());
    }
    let draft = link.with_file_name(format!(".{}", name(link)));
    make_folder(link.parent().unwrap_or(link))?;
    remove(&draft)?;
    std::os::unix::fs::symlink(target, &draft).doing("create", &draft)?;
    rename(&draft, link)
}

pub fn rename(from: &Path, to: &Path) -> Result<()> {
    fs::rename(from, to).doing("move into place", to)?;
    sync_parent(to)
}

fn sync_parent(path: &Path) -> Result<()> {
    let parent = path.parent().unwrap_or(path);
    File::open(parent).and_then(|folder| folder.sync_all()).doing("sync", parent)
}

/// Removes a file, a link or a whole folder, if it is there.
pub fn remove(path: &Path) -> Result<()> {
    let removed =
        if path.is_dir() { tokio::task::block_in_place(|| fs::remove_dir_all(path)) } else { fs::remove_file(path) };
    match removed {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.doing("remove", path),
    }
}

/// Sorted. A folder that is not there is empty.
pub fn list(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match folder.read_dir() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(Vec::new()),
        other => other.doing("list", folder)?,
    };
    let paths: std::io::Result<Vec<_>> = entries.map(|entry| Ok(entry?.path())).collect();
    let mut paths = paths.doing("list", folder)?;
    paths.sort();
    Ok(paths)
}

/// What the folders in `folder` hold.
pub fn list_two_deep(folder: &Path) -> Result<Vec<PathBuf>> {
    Ok(list(folder)?.iter().map(|inner| list(inner)).collect::<Result<Vec<_>>>()?.concat())
}

/// The end of a log as one line, for an error message.
pub fn tail(path: &Path) -> String {
    const BYTES: u64 = 700;
    let read = || {
        let (mut file, mut end) = (File::open(path)?, Vec::new());
        let start = file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(BYTES)))?;
        file.read_to_end(&mut end)?;
        let text = String::from_utf8_lossy(&end);
        let whole_lines = text.split_once('\n').filter(|_| start > 0).map_or(&*text, |(_, rest)| rest);
        std::io::Result::Ok(whole_lines.split_whitespace().collect::<Vec<_>>().join(" "))
    };
    read().unwrap_or_else(|error| format!("cannot read {}: {error}", path.display()))
}

/// 128 random bits as hexadecimal digits, which need no escaping anywhere.
pub fn random_token() -> Result<String> {
    let (path, mut bytes) = (Path::new("/dev/urandom"), [0; 16]);
    File::open(path).and_then(|mut source| source.read_exact(&mut bytes)).doing("read", path)?;
    Ok(format!("{:032x}", u128::from_le_bytes(bytes)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_plain_names_become_paths() {
        assert_eq!(join_names(Path::new("/r"), &["a", "b-1.c"]).unwrap(), Path::new("/r/a/b-1.c"));
        for bad in ["", ".", "..", "a/../b", "/etc", "-x", "a b", "a'b", "$(x)", "a\n"] {
            assert!(join_names(Path::new("/r"), &["a", bad]).is_err(), "{bad:?}");
        }
    }
}
