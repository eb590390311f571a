//! Which local program stands for an image.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::{env, fs, io};

/// `NAME=PROGRAM`.
#[derive(Debug, Clone)]
pub struct Image {
    pub(crate) name: String,
    /// Absolute.
    pub(crate) program: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum ImageError {
    #[error("expected NAME=PROGRAM")]
    Form,
    #[error("give the name without a tag or digest: it fits them all")]
    Tagged,
    #[error("{0} is not an executable file")]
    NotExecutable(String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Without its tag and digest.
fn repository(image: &str) -> &str {
    let image = image.split('@').next().unwrap_or(image);
    image.rsplit_once(':').filter(|(_, tag)| !tag.contains('/')).map_or(image, |(repository, _)| repository)
}

/// Changes when a file is built again.
pub type Stamp = (u64, u64, i64, i64);

/// `None` while the file is no program.
pub fn stamp(program: &Path) -> Option<Stamp> {
    let file = fs::metadata(program).ok().filter(|file| file.is_file() && file.mode() & 0o111 != 0)?;
    Some((file.ino(), file.len(), file.mtime(), file.mtime_nsec()))
}

impl FromStr for Image {
    type Err = ImageError;

    fn from_str(text: &str) -> Result<Self, ImageError> {
        let parts = text.split_once('=').filter(|(name, program)| !name.is_empty() && !program.is_empty());
        let (name, program) = parts.ok_or(ImageError::Form)?;
        if repository(name) != name {
            return Err(ImageError::Tagged);
        }
        let search = env::var_os("PATH").filter(|_| !program.contains('/'));
        let on_path = search.iter().flat_map(env::split_paths).map(|folder| folder.join(program));
        let found = [PathBuf::from(program)].into_iter().chain(on_path).find(|it| stamp(it).is_some());
        let found = found.ok_or_else(|| ImageError::NotExecutable(program.into()))?;
        Ok(Self { name: name.into(), program: std::path::absolute(found)? })
    }
}

impl Image {
    pub(crate) fn fits(&self, image: &str) -> bool {
        repository(image).strip_suffix(&self.name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_fits_whole_segments_at_the_end() {
        let image: Image = "shop/manager=sh".parse().unwrap();
        for fitting in ["shop/manager", "shop/manager:1", "example.com:5000/shop/manager:1@sha256:00"] {
            assert!(image.fits(fitting), "{fitting}");
        }
        for other in ["manager", "myshop/manager", "shop/manager-2", "shop/manager/x", "other:shop/manager2"] {
            assert!(!image.fits(other), "{other}");
        }
    }
}
