//! Running the user's programs.

use std::io;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

pub enum Failure {
    NotInstalled,
    /// What it said.
    Refused(String),
}

pub fn output(command: &mut Command) -> Result<Vec<u8>, Failure> {
    match command.stdin(Stdio::null()).output() {
        Ok(output) if output.status.success() => Ok(output.stdout),
        Ok(output) => {
            let said = String::from_utf8_lossy(&output.stderr);
            let is_aside = |line: &&str| ["# Warning", "WARNING", "Use --debug"].iter().any(|it| line.starts_with(it));
            let said = Vec::from_iter(said.lines().filter(|line| !is_aside(line)).map(str::trim)).join(" ");
            // kubectl logs a cause of several lines, between angle brackets.
            let said = said.split_once("\"command failed\" err=<").map_or(&*said, |(_, it)| it.trim_end_matches('>'));
            let said = said.trim().trim_start_matches("Error: ").trim_start_matches("error: ");
            Err(Failure::Refused(if said.is_empty() { output.status.to_string() } else { said.to_owned() }))
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => Err(Failure::NotInstalled),
        Err(error) => Err(error.into()),
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Refused(error.to_string())
    }
}

/// The results in the order of the jobs, with one job running on each core.
pub fn on_all_cores<Job: Sync, Done: Send>(jobs: &[Job], work: impl Fn(&Job) -> Done + Sync) -> Vec<Done> {
    let next = AtomicUsize::new(0);
    let take = || {
        let index = next.fetch_add(1, Ordering::Relaxed);
        jobs.get(index).map(|job| (index, work(job)))
    };
    let cores = thread::available_parallelism().map_or(1, usize::from).min(jobs.len());
    let mut done: Vec<_> = thread::scope(|scope| {
        let workers = Vec::from_iter((0..cores).map(|_| scope.spawn(|| Vec::from_iter(std::iter::from_fn(take)))));
        workers.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
