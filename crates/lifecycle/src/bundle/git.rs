//! The manifests of a git revision, read as if it were checked out.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path};
use std::process::{Command, Stdio};

use crdplane_repository::{Loaded, is_recipe};

use crate::{Error, Result};

/// `location` is `REF:PATH`, where the path starts at the current folder.
pub fn load(location: &str) -> Result<Loaded> {
    let (revision, path) = location
        .split_once(':')
        .filter(|(revision, _)| !revision.is_empty() && !revision.starts_with('-'))
        .ok_or_else(|| Error::Input(format!("git:{location} is not of the form git:REF:PATH")))?;
    let path = if path.is_empty() { "." } else { path };
    let mut listing = git(&["ls-tree", "-r", "-z", "--full-name", revision, "--", path])?;
    if listing.is_empty() {
        return Err(Error::Input(format!("git:{location} names no file")));
    }
    // A kustomization may use any file of the repository.
    if files(&listing).any(|(_, file)| is_recipe(file)) {
        listing = git(&["ls-tree", "-r", "-z", "--full-tree", revision])?;
    }
    let scratch = tempfile::tempdir().map_err(Error::io(&std::env::temp_dir()))?;
    let top = scratch.path().join("tree");
    let here = top.join(String::from_utf8_lossy(&git(&["rev-parse", "--show-prefix"])?).trim_end_matches('\n'));
    fs::create_dir_all(&here).and_then(|()| write_out(&listing, &top)).map_err(Error::io(&top))?;
    let inner = match Path::new(path).is_absolute() {
        true => {
            let checkout = String::from_utf8_lossy(&git(&["rev-parse", "--show-toplevel"])?).trim_end().to_owned();
            top.join(Path::new(path).strip_prefix(checkout).map_err(|error| Error::Input(format!("{path}: {error}")))?)
        }
        false => here.join(path),
    };
    let named = |text: String| text.replace(&format!("{}/", top.display()), &format!("git:{revision}:"));
    let loaded = crdplane_repository::load(&[inner]).map_err(|error| Error::Input(named(error.to_string())))?;
    Ok(Loaded { warnings: loaded.warnings.into_iter().map(named).collect(), ..loaded })
}

/// The id and the path of each ordinary file. An entry is `MODE TYPE ID\tPATH`.
fn files(listing: &[u8]) -> impl Iterator<Item = (&str, &Path)> {
    listing.split(|byte| *byte == 0).filter(|entry| entry.starts_with(b"100")).filter_map(|entry| {
        let tab = entry.iter().position(|byte| *byte == b'\t')?;
        let path = Path::new(std::ffi::OsStr::from_bytes(&entry[tab + 1..]));
        let stays_inside = path.components().all(|part| matches!(part, Component::Normal(_)));
        Some((str::from_utf8(&entry[..tab]).ok()?.rsplit(' ').next()?, path)).filter(|_| stays_inside)
    })
}

/// Unlike a checkout, this runs no filter and no hook.
fn write_out(listing: &[u8], top: &Path) -> io::Result<()> {
    let ids = top.with_file_name("ids");
    fs::write(&ids, String::from_iter(files(listing).flat_map(|(id, _)| [id, "\n"])))?;
    let mut git = Command::new("git");
    let mut git =
        git.args(["cat-file", "--batch=%(objectsize)"]).stdin(File::open(ids)?).stdout(Stdio::piped()).spawn()?;
    let mut blobs = BufReader::new(git.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
    let written = files(listing).try_for_each(|(_, file)| {
        let (mut size, path) = (String::new(), top.join(file));
        blobs.read_line(&mut size)?;
        let size = size.trim().parse().map_err(|_| io::Error::other(format!("git has no {}", file.display())))?;
        fs::create_dir_all(path.parent().unwrap_or(top))?;
        io::copy(&mut blobs.by_ref().take(size), &mut File::create(path)?)?;
        blobs.skip_until(b'\n').map(drop)
    });
    drop(blobs);
    git.wait().and(written)
}

fn git(arguments: &[&str]) -> Result<Vec<u8>> {
    let output = Command::new("git").arg("--literal-pathspecs").args(arguments).output();
    let output = output.map_err(Error::io(Path::new("git")))?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    Err(Error::Input(format!("git: {}", String::from_utf8_lossy(&output.stderr).trim())))
}
