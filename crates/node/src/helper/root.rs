//! A container's root folder: this machine's files, with the volumes among them. Nothing is created on the machine.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rustix::mount::{MountFlags, MountPropagationFlags, mount, mount_bind_recursive, mount_change, mount_remount};

use super::{Mount, Plan};

/// The machine's root again, which no volume can cover. The program is run from there.
const HOST: &str = "/.host";

fn under(root: &Path, path: &Path) -> PathBuf {
    root.join(path.strip_prefix("/").unwrap_or(path))
}

pub fn mount_memory(folder: &Path) -> io::Result<()> {
    Ok(mount("tmpfs", folder, "tmpfs", MountFlags::NOSUID, None)?)
}

/// Returns where the program is afterwards.
pub fn change_root(plan: &Plan) -> io::Result<PathBuf> {
    let root = &plan.root;
    // A program may go by its name, so only its folder is resolved, unless the link would then lead nowhere.
    let named = plan.program.parent().zip(plan.program.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
    let (named, real) = (named.0.canonicalize()?.join(named.1), plan.program.canonicalize()?);
    let is_covered = |path: &Path| plan.mounts.iter().any(|mount| path.starts_with(&mount.target));
    let program = if is_covered(&named) || is_covered(&real) { under(Path::new(HOST), &real) } else { named };

    mount_memory(root)?;
    // Or the copy of the machine's files would contain itself.
    mount_change(root, MountPropagationFlags::UNBINDABLE)?;
    mirror(Path::new("/"), root, &plan.mounts)?;
    bind(Path::new("/"), &under(root, Path::new(HOST)))?;
    // Inside another container this is refused, and the outer one's stays.
    let _ = mount("proc", root.join("proc"), "proc", MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC, None);

    let failed = |it: &Mount, error| io::Error::other(format!("cannot mount {}: {error}", it.target.display()));
    for it in &plan.mounts {
        bind(&it.source, &under(root, &it.target)).map_err(|error| failed(it, error))?;
    }
    // Only now, since one may have needed a mount point in another.
    for it in plan.mounts.iter().filter(|it| it.is_read_only) {
        let mut flags = MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NODEV;
        let is_noexec = rustix::fs::statvfs(&it.source)?.f_flag.contains(rustix::fs::StatVfsMountFlags::NOEXEC);
        flags.set(MountFlags::NOEXEC, it.is_projected || is_noexec);
        mount_remount(under(root, &it.target), flags, "").map_err(|error| failed(it, error.into()))?;
    }
    std::os::unix::fs::chroot(root)?;
    Ok(program)
}

/// Binds each entry of `folder` into the new root. A folder that a volume lies in is rebuilt in the same way.
fn mirror(folder: &Path, root: &Path, mounts: &[Mount]) -> io::Result<()> {
    fs::create_dir_all(under(root, folder))?;
    // What the user cannot read, or has just vanished, the program will not miss.
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let (path, Ok(kind)) = (entry.path(), entry.file_type()) else { continue };
        if mounts.iter().any(|mount| mount.target == path) {
            continue;
        } else if mounts.iter().any(|mount| mount.target.starts_with(&path)) {
            mirror(&path, root, mounts)?;
        } else if kind.is_symlink() {
            let _ = fs::read_link(&path).and_then(|target| symlink(target, under(root, &path)));
        } else {
            let _ = bind(&path, &under(root, &path));
        }
    }
    Ok(())
}

fn bind(source: &Path, target: &Path) -> io::Result<()> {
    if source.is_dir() {
        fs::create_dir_all(target)?;
    } else if !target.exists() {
        target.parent().map_or(Ok(()), fs::create_dir_all)?;
        File::create_new(target)?;
    }
    Ok(mount_bind_recursive(source, target)?)
}
