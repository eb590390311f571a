//! `crdplane run`: the command's exit code and signals, and nothing left behind.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use crdplane_conformance::{Client, Process};
use rustix::process::{Pid, Signal, kill_process, kill_process_group, test_kill_process_group};
use tempfile::TempDir;

use crate::{BINARY, checkout};

/// A run in a process group of its own, whose working, home and temporary folders are one.
struct Run {
    process: Process,
    folder: TempDir,
}

impl Run {
    fn start(flags: &[&str], command: &[&str]) -> Self {
        let folder = TempDir::new().unwrap();
        let mut run = Command::new(BINARY);
        run.arg("run").args(flags).arg("--").args(command).process_group(0);
        run.current_dir(&folder).env("HOME", folder.path()).env("TMPDIR", folder.path());
        run.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        Self { process: Process(run.spawn().unwrap()), folder }
    }

    fn first_line(&mut self) -> String {
        BufReader::new(self.process.0.stdout.take().unwrap()).lines().next().unwrap().unwrap()
    }

    fn id(&self) -> Pid {
        Pid::from_child(&self.process.0)
    }

    /// The exit code and the messages, once no file or process is left.
    fn finish(mut self) -> (Option<i32>, String) {
        let messages = std::io::read_to_string(self.process.0.stderr.take().unwrap()).unwrap();
        let code = self.process.0.wait().unwrap().code();
        let left: Vec<PathBuf> = fs::read_dir(&self.folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        assert!(left.is_empty(), "{left:?} were left");
        assert!(test_kill_process_group(self.id()).is_err(), "a process was left");
        (code, messages)
    }
}

#[test]
fn the_command_gets_a_ready_server_and_its_input_and_gives_the_exit_code() {
    let examples = checkout("examples/crontab.yaml");
    let script = r#"echo "$KUBECONFIG"; read code; exit $code"#;
    let mut run = Run::start(&["--apply", examples.to_str().unwrap()], &["sh", "-c", script]);
    let mut client = Client::new(Path::new(&run.first_line())).unwrap();
    assert_eq!(client.get("/apis/stable.example.com/v1/namespaces/default/crontabs/nightly").status, 200);
    writeln!(run.process.0.stdin.as_ref().unwrap(), "42").unwrap();
    assert_eq!(run.finish(), (Some(42), String::new()));
}

#[test]
fn signals_go_to_the_command_and_the_server_outlasts_it() {
    let signals = [("HUP", Signal::HUP), ("INT", Signal::INT), ("QUIT", Signal::QUIT), ("TERM", Signal::TERM)];
    for (name, signal) in signals.into_iter().chain([("USR1", Signal::USR1), ("USR2", Signal::USR2)]) {
        let on_signal = r#"echo "$KUBECONFIG" >&2; read line; exit 7"#;
        let script = format!("trap '{on_signal}' {name}; echo ready; while :; do sleep 0.05; done");
        let mut run = Run::start(&[], &["sh", "-c", &script]);
        run.first_line();
        kill_process(run.id(), signal).unwrap();
        let kubeconfig = BufReader::new(run.process.0.stderr.as_mut().unwrap()).lines().next().unwrap().unwrap();
        assert_eq!(Client::new(Path::new(&kubeconfig)).unwrap().get("/readyz").status, 200, "{name}");
        run.process.0.stdin = None;
        assert_eq!(run.finish().0, Some(7), "{name}");
    }
}

#[test]
fn a_signal_for_the_whole_group_reaches_the_command_once() {
    let script = "trap 'echo INT >&2' INT; trap 'exit 0' TERM; echo ready; while :; do read line; done";
    let mut run = Run::start(&[], &["sh", "-c", script]);
    run.first_line();
    kill_process_group(run.id(), Signal::INT).unwrap();
    run.process.0.stderr.as_mut().unwrap().read_exact(&mut [0; 4]).unwrap();
    // Whatever `run` makes of the first signal comes before this one.
    kill_process(run.id(), Signal::TERM).unwrap();
    assert_eq!(run.finish(), (Some(0), String::new()));
}

#[test]
fn a_command_that_a_signal_kills_is_reported_as_a_shell_does() {
    let mut run = Run::start(&[], &["sh", "-c", "echo ready; exec sleep 600"]);
    run.first_line();
    kill_process(run.id(), Signal::TERM).unwrap();
    assert_eq!(run.finish().0, Some(128 + 15));
}

#[test]
fn a_run_that_cannot_begin_says_why() {
    let (code, message) = Run::start(&[], &["./missing"]).finish();
    assert!(code == Some(3) && message.contains("cannot run ./missing"), "{message}");
    let (code, message) = Run::start(&["--apply", "missing.yaml"], &["touch", "ran"]).finish();
    assert!(code == Some(3) && message.contains("missing.yaml"), "{message}");
}

/// Scripts reset kubectl's cache by its usual path, so moving that would break them.
#[test]
fn the_command_gets_no_variable_but_kubeconfig() {
    let mut run = Command::new(BINARY);
    let printed = run.env_clear().args(["run", "--", "/usr/bin/env"]).output().unwrap().stdout;
    let printed = String::from_utf8(printed).unwrap();
    assert_eq!(printed.lines().filter_map(|line| line.split('=').next()).collect::<Vec<_>>(), ["KUBECONFIG"]);
}
