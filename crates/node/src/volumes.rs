//! A Pod's volumes as folders. Their files change all at once, behind the link `..data`, as on a real node.

use std::collections::{BTreeMap, HashMap};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crdplane_controllers::{File, Volume};

use crate::guard;

const CURRENT: &str = "..data";

#[derive(Default)]
struct Written {
    files: BTreeMap<String, Vec<u8>>,
    version: usize,
}

pub struct Volumes {
    folder: PathBuf,
    written: HashMap<String, Written>,
}

impl Volumes {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, written: HashMap::new() }
    }

    pub fn path(&self, volume: &str, sub_path: &str) -> io::Result<PathBuf> {
        Ok(self.folder.join(inside(volume)?).join(inside(sub_path)?).components().collect())
    }

    pub fn update(&mut self, volumes: &[(String, Volume)]) -> io::Result<()> {
        for (name, volume) in volumes {
            let folder = self.path(name, "")?;
            fs::create_dir_all(&folder)?;
            if let Volume::Files(files) = volume {
                self.written.entry(name.clone()).or_default().replace(&folder, files)?;
            }
        }
        Ok(())
    }
}

fn inside(path: &str) -> io::Result<&Path> {
    let is_fine = guard::stays_inside(Path::new(path)) && !path.starts_with("..");
    is_fine.then_some(Path::new(path)).ok_or_else(|| io::Error::other(format!("the path {path:?} leaves its volume")))
}

fn top(path: &str) -> &str {
    path.split('/').find(|it| !matches!(*it, "" | ".")).unwrap_or_default()
}

impl Written {
    fn replace(&mut self, folder: &Path, files: &[File]) -> io::Result<()> {
        let content =
            |file: &File| self.files.get(&file.path).filter(|_| file.is_token).unwrap_or(&file.content).clone();
        let files: BTreeMap<_, _> = files.iter().map(|file| (file.path.clone(), content(file))).collect();
        if files == self.files {
            return Ok(());
        }
        let [old, new] = [self.version, self.version + 1].map(|version| format!("..{version}"));
        fs::create_dir_all(folder.join(&new))?;
        for (path, content) in &files {
            if guard::names_a_plugin(content) {
                tracing::warn!(
                    file = path,
                    "left out of its volume: a kubeconfig with an exec plugin would choose a program"
                );
                continue;
            }
            let file = folder.join(&new).join(inside(path)?);
            file.parent().map_or(Ok(()), fs::create_dir_all)?;
            fs::write(file, content)?;
        }
        symlink(&new, folder.join("..next"))?;
        fs::rename(folder.join("..next"), folder.join(CURRENT))?;
        for name in files.keys().map(|path| top(path)).filter(|name| folder.join(name).symlink_metadata().is_err()) {
            symlink(Path::new(CURRENT).join(name), folder.join(name))?;
        }
        // What is left of the old version does no harm, if it cannot be removed.
        for name in self.files.keys().map(|path| top(path)).filter(|name| !folder.join(name).exists()) {
            let _ = fs::remove_file(folder.join(name));
        }
        let _ = fs::remove_dir_all(folder.join(old));
        (self.files, self.version) = (files, self.version + 1);
        Ok(())
    }
}
