//! The processes between crdplane and a program. Each is crdplane's own binary under another name, because only a
//! process with one thread can enter a user namespace.
//!
//! | Stage | One for each | Does |
//! | --- | --- | --- |
//! | `pod` | Pod | makes the user, network and host name namespaces, and hands out sockets in them |
//! | `enter` | container | joins those, and makes the mount and process namespaces |
//! | `init` | container | builds the root folder, and runs the program |
//! | `join` | plain command | joins a `pod`'s namespaces, and becomes the command |
//!
//! Standard input is their lifeline: when crdplane ends, even by a kill, it closes, and they end what they started.

#[cfg_attr(not(target_os = "linux"), path = "helper/unsupported.rs")]
mod namespaces;
#[cfg(target_os = "linux")]
mod root;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::net::Ipv4Addr;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitCode, ExitStatus, Stdio};
use std::{env, fs};

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, WaitOptions, kill_process, kill_process_group, wait};
use serde::{Deserialize, Serialize};

const NAME: &str = "crdplane-pod";
/// What a container runtime reports for a program that did not start.
const START_ERROR: u8 = 128;

#[derive(Serialize, Deserialize)]
pub struct PodPlan {
    pub folder: PathBuf,
    /// Without one, there are no namespaces.
    pub hostname: Option<String>,
    /// Without one, the network is the host's.
    pub address: Option<Ipv4Addr>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Mount {
    pub source: PathBuf,
    pub target: PathBuf,
    pub is_read_only: bool,
    /// Its content comes from objects, and so must not run.
    pub is_projected: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Plan {
    pub program: PathBuf,
    pub arguments: Vec<String>,
    pub environment: BTreeMap<String, String>,
    pub working_folder: PathBuf,
    /// Each after those that it lies in.
    pub mounts: Vec<Mount>,
    /// An empty folder to build the root in.
    pub root: PathBuf,
    /// The process that holds the Pod's namespaces, and whether one of them is a network.
    pub pod: Option<(u32, bool)>,
}

fn command_with_environment(stage: &str, argument: impl AsRef<OsStr>) -> io::Result<Command> {
    // The first name holds even after the binary is replaced.
    let mut command =
        Command::new(if cfg!(target_os = "linux") { "/proc/self/exe".into() } else { env::current_exe()? });
    // A group of its own keeps the terminal's Ctrl-C away.
    command.arg0(NAME).arg(stage).arg(argument).process_group(0);
    Ok(command)
}

fn command(stage: &str, argument: impl AsRef<OsStr>) -> io::Result<Command> {
    let mut command = command_with_environment(stage, argument)?;
    command.env_clear();
    Ok(command)
}

pub fn joining_command(holder: u32, program: &OsStr) -> io::Result<Command> {
    let mut command = command_with_environment("join", holder.to_string())?;
    command.arg(program);
    Ok(command)
}

/// The plan goes through a file, since it holds secrets and everybody can read a process's arguments.
pub fn container_command(plan: &Plan, file: &Path) -> io::Result<Command> {
    fs::write(file, serde_json::to_vec(plan)?)?;
    command(if plan.pod.is_some() { "enter" } else { "init" }, file)
}

/// As a shell reports it.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(START_ERROR.into())
}

/// The error is the system's reason.
pub fn try_namespaces() -> io::Result<()> {
    let output = command("try", env::temp_dir())?.output()?;
    if output.status.success() { Ok(()) } else { Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim())) }
}

/// A Pod's `pod` process.
pub struct Holder {
    process: Child,
    line: Mutex<UnixStream>,
}

impl Holder {
    pub fn start(plan: &PodPlan) -> io::Result<Self> {
        let (line, theirs) = UnixStream::pair()?;
        let process =
            command("pod", serde_json::to_string(plan)?)?.stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).spawn()?;
        let holder = Self { process, line: line.into() };
        holder.line.lock().read_exact(&mut [0]).map_err(|_| io::Error::other("cannot make the Pod's namespaces"))?;
        Ok(holder)
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    /// A new TCP socket in the Pod's network.
    pub fn socket(&self) -> io::Result<OwnedFd> {
        let mut line = self.line.lock();
        line.write_all(b"S")?;
        namespaces::receive_socket(&line)
    }
}

impl Drop for Holder {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// Does a helper's work, if this process is one. No thread may have been started.
pub fn run_if_helper() -> Option<ExitCode> {
    let mut words = env::args_os();
    let (stage, argument) = (words.next().filter(|name| name == NAME).and(words.next())?, words.next()?);
    let plan = || io::Result::Ok(serde_json::from_slice::<Plan>(&fs::read(&argument)?)?);
    let outcome = match stage.to_str()? {
        "try" => namespaces::rehearse(Path::new(&argument)).map(|()| 0),
        "pod" => serde_json::from_slice(argument.as_encoded_bytes()).map_err(io::Error::from).and_then(|it| hold(&it)),
        "join" => {
            let (holder, program) = (argument.to_str()?.parse().ok()?, words.next()?);
            namespaces::join(holder, true).and_then(|()| Err(Command::new(program).args(words).exec()))
        }
        "enter" => plan()
            .and_then(|plan| namespaces::enter(&plan))
            .and_then(|()| command("init", &argument)?.status())
            .map(exit_code),
        _ => plan().and_then(supervise),
    };
    let code = outcome.inspect_err(|error| eprintln!("{NAME}: {error}")).ok().and_then(|code| code.try_into().ok());
    Some(ExitCode::from(code.unwrap_or(START_ERROR)))
}

fn hold(plan: &PodPlan) -> io::Result<i32> {
    use std::os::fd::AsFd;
    let mut line = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    if let Some(hostname) = &plan.hostname {
        namespaces::create(hostname, plan.address)?;
    }
    line.write_all(b"R")?;
    while line.read_exact(&mut [0]).is_ok() && namespaces::send_socket(&line).is_ok() {}
    // crdplane was killed, and could not remove the Pod's secrets.
    fs::remove_dir_all(&plan.folder).map(|()| 0)
}

fn supervise(mut plan: Plan) -> io::Result<i32> {
    if plan.pod.is_some() {
        plan.program = namespaces::change_root(&plan)?;
    }
    let mut program = Command::new(&plan.program);
    program.args(&plan.arguments).env_clear().envs(&plan.environment).stdin(Stdio::null()).process_group(0);
    program.current_dir(if plan.working_folder.is_dir() { &plan.working_folder } else { Path::new("/") });
    let cannot_run = |error| io::Error::other(format!("cannot run {}: {error}", plan.program.display()));
    let program = Pid::from_child(&program.spawn().map_err(cannot_run)?);
    // A signal fails only if the program has just ended.
    std::thread::spawn(move || {
        while io::stdin().read_exact(&mut [0]).is_ok() {
            let _ = kill_process(program, Signal::TERM);
        }
        let _ = kill_process_group(program, Signal::KILL);
    });
    // As the first process of its namespace, it inherits every orphan; and they all end with it.
    loop {
        if let Some((_, status)) = wait(WaitOptions::empty())?.filter(|(ended, _)| *ended == program) {
            let _ = kill_process_group(program, Signal::KILL);
            return Ok(exit_code(ExitStatus::from_raw(status.as_raw())));
        }
    }
}
