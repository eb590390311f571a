//! Finds PostgreSQL's processes by what they are, never by a remembered number that another may have by now.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use rustix::process::Pid;

use super::files;
use crate::error::{Error, Result};

const PROC: &str = "/proc";

/// If running servers looked stopped, a second one would be started on the same data.
pub fn ensure_visible() -> Result<()> {
    ensure_listed_in(Path::new(PROC))
}

fn ensure_listed_in(proc: &Path) -> Result<()> {
    // Another number means that it lists the processes of another namespace.
    if proc.join("self").read_link().is_ok_and(|pid| pid == Path::new(&std::process::id().to_string())) {
        return Ok(());
    }
    Err(Error::Refused(format!("cannot tell which servers run: {} does not list our processes", proc.display())))
}

fn about(pid: Pid, topic: &str) -> PathBuf {
    Path::new(PROC).join(pid.as_raw_nonzero().to_string()).join(topic)
}

fn command_line(pid: Pid) -> Vec<u8> {
    // Empty for a process that has ended but was not reaped.
    std::fs::read(about(pid, "cmdline")).unwrap_or_default()
}

fn parse_pid(text: &str) -> Option<Pid> {
    text.parse().ok().filter(|&raw| raw > 1).and_then(Pid::from_raw)
}

/// The first value of a field such as `PPid:`.
fn status(pid: Pid, field: &str) -> Option<String> {
    let all = std::fs::read_to_string(about(pid, "status")).ok()?;
    all.lines().find_map(|line| line.strip_prefix(field)?.split_whitespace().next()).map(Into::into)
}

/// The main process of a server.
pub struct Postmaster {
    pub pid: Pid,
    /// As it was spelt when the server started.
    data: PathBuf,
    pub config_file: Option<PathBuf>,
}

impl Postmaster {
    /// The one that runs on this data folder.
    pub fn on(data: &Path) -> Option<Self> {
        let pid = parse_pid(std::fs::read_to_string(data.join("postmaster.pid")).ok()?.lines().next()?)?;
        // If its spelling leads nowhere by now and we may not see its working folder, the folder's word must do.
        let was_moved = |server: &Self| {
            server.data.file_name() == data.file_name() && !server.data.exists() && !about(pid, "cwd").exists()
        };
        Self::parse(pid, &command_line(pid)).filter(|server| server.runs_on(data) || was_moved(server))
    }

    fn parse(pid: Pid, command_line: &[u8]) -> Option<Self> {
        let words: Vec<_> = command_line.split(|&byte| byte == 0).collect();
        let path = |bytes: &[u8]| PathBuf::from(OsStr::from_bytes(bytes));
        words.first().filter(|program| program.ends_with(b"/postgres"))?;
        let data = words.iter().skip_while(|word| **word != b"-D").nth(1).map(|word| path(word))?;
        Some(Self {
            pid,
            data,
            config_file: words.iter().find_map(|word| word.strip_prefix(b"--config-file=")).map(path),
        })
    }

    pub fn group(&self) -> Option<u32> {
        status(self.pid, "Gid:")?.parse().ok()
    }

    fn runs_on(&self, data: &Path) -> bool {
        self.data == data || files::is_same(&self.data, data) || files::is_same(&about(self.pid, "cwd"), data)
    }
}

/// The main process, and the workers that carry the instance's `cluster_name`: they can outlive it.
///
/// Fails if the instance runs on another copy of its folder. That copy has the newer data, and is not ours to stop.
pub fn all(data: &Path, cluster_name: &str) -> Result<Vec<Pid>> {
    ensure_visible()?;
    let (title, mut found) = (format!("postgres: {cluster_name}:"), Vec::new());
    for pid in files::list(Path::new(PROC))?.iter().filter_map(|entry| parse_pid(entry.file_name()?.to_str()?)) {
        let line = command_line(pid);
        if line.starts_with(title.as_bytes()) {
            let parent = status(pid, "PPid:").as_deref().and_then(parse_pid);
            let server = parent.and_then(|parent| Postmaster::parse(parent, &command_line(parent)));
            if let Some(other) = server.as_ref().filter(|server| !server.runs_on(data) && server.data.exists()) {
                return Err(Error::Refused(format!("this instance already runs on {}", other.data.display())));
            }
            found.extend(server.map(|server| server.pid).into_iter().chain([pid]));
        } else if Postmaster::parse(pid, &line).is_some_and(|server| server.runs_on(data)) {
            found.push(pid);
        }
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn runs_on(command_line: &str, data: &Path) -> bool {
        Postmaster::parse(rustix::process::getpid(), command_line.as_bytes()).is_some_and(|server| server.runs_on(data))
    }

    #[test]
    fn a_reused_process_number_is_not_mistaken_for_the_server() {
        let data = tempfile::tempdir().unwrap();
        std::fs::write(data.path().join("postmaster.pid"), format!("{}\n", std::process::id())).unwrap();
        assert!(Postmaster::on(data.path()).is_none());
        assert!(runs_on("/bin/postgres\0-D\0/d/14-1\0", Path::new("/d/14-1")));
        assert!(!runs_on("/bin/postgres\0-D\0/d/14-10\0", Path::new("/d/14-1")));
        assert!(!runs_on("/bin/pg_controldata\0-D\0/d/14-1\0", Path::new("/d/14-1")));
    }

    #[test]
    fn a_server_is_recognised_however_its_folder_is_spelt() {
        let (data, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let link = other.path().join("link");
        std::os::unix::fs::symlink(data.path(), &link).unwrap();
        let command_line = format!("/bin/postgres\0-D\0{}\0", link.display());
        assert!(runs_on(&command_line, data.path()) && !runs_on(&command_line, other.path()));
    }

    #[test]
    fn a_system_that_does_not_list_our_processes_is_refused() {
        let proc = tempfile::tempdir().unwrap();
        assert!(ensure_listed_in(proc.path()).is_err());
        std::os::unix::fs::symlink("0", proc.path().join("self")).unwrap();
        assert!(ensure_listed_in(proc.path()).is_err());
        ensure_visible().unwrap();
    }
}
