//! Keeps one container's process running: probes it, restarts it, and stops it.

use std::fs::File;
use std::future::pending;
use std::io;
use std::path::PathBuf;
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use crdplane_controllers::{REBUILT, Wake};
use crdplane_object::{Value, time, value};
use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;
use tokio::process::{Child, Command};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use crate::helper::{self, Plan};
use crate::image::{Stamp, stamp};
use crate::log::Log;
use crate::probe::Probe;
use crate::sandbox::{Isolation, Sandbox};

const FIRST_BACKOFF: Duration = Duration::from_secs(1);
/// A run that lasts as long starts the back-off afresh.
const LONGEST_BACKOFF: Duration = Duration::from_secs(60);
/// How often the program's file is looked at.
const WATCH_PERIOD: Duration = Duration::from_millis(100);
/// How long the old program may take to end, once there is a new one.
const REBUILD_GRACE: Duration = Duration::from_secs(1);

pub struct Container {
    /// `namespace/pod/container`.
    pub title: String,
    pub spec: Value,
    pub program: PathBuf,
    pub folder: PathBuf,
    pub restart_policy: String,
    /// For when a probe ends it.
    pub grace: Duration,
    pub sandbox: Arc<Sandbox>,
    pub wake: Wake,
    /// For the next run.
    pub plan: Mutex<Plan>,
    pub status: Mutex<Value>,
    /// Of the last two runs, the newer first.
    pub logs: Mutex<[Option<Log>; 2]>,
    /// The time that it gets to end, once it must.
    pub stop: watch::Sender<Option<Duration>>,
    /// Whether it has ended for good.
    pub is_over: watch::Sender<bool>,
    /// The user that its requests are made as.
    pub account: String,
    /// Whether it is killed and kept down.
    pub is_held: watch::Sender<bool>,
    /// How often it has ended by itself, and been restarted.
    pub crashes: AtomicUsize,
    /// Where its output goes, if not to standard error.
    pub trial_log: Option<Arc<File>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Cause {
    Exit,
    Unhealthy,
    Rebuilt,
    Held,
    Stopped,
}

impl Container {
    fn update(&self, fields: Value) {
        let mut status = self.status.lock();
        fields.entries().for_each(|(key, new)| status.set(key, new));
        drop(status);
        (self.wake)();
    }

    pub async fn supervise(self: Arc<Self>) {
        let (mut backoff, mut is_eager) = (FIRST_BACKOFF, self.trial_log.is_some());
        for restarts in 0_i64.. {
            let (built, start, started_at) = (stamp(&self.program), Instant::now(), time::now());
            self.update(value!({"state": {"running": {"startedAt": &started_at}}, "restartCount": restarts}));
            let (code, mut cause, message) = match self.run(built, is_eager).await {
                Ok((code, cause)) => (code, cause, None),
                Err(error) => {
                    tracing::warn!(container = self.title, %error, "cannot start");
                    (128, Cause::Exit, Some(error.to_string()))
                }
            };
            let reason = if message.is_some() {
                "StartError"
            } else if cause == Cause::Rebuilt {
                REBUILT
            } else if code == 0 {
                "Completed"
            } else {
                "Error"
            };
            let mut end = value!({"exitCode": i64::from(code), "reason": reason, "startedAt": started_at, "finishedAt": time::now()});
            end.set_or_remove("message", message);
            let goes_on = self.restart_policy == "Always" || self.restart_policy == "OnFailure" && code != 0;
            if cause == Cause::Stopped || !goes_on {
                self.update(value!({"state": {"terminated": end}, "ready": false, "started": false}));
                break;
            }
            self.update(value!({"lastState": {"terminated": &end}, "ready": false, "started": false}));
            if cause == Cause::Rebuilt || start.elapsed() > LONGEST_BACKOFF {
                backoff = FIRST_BACKOFF;
            }
            if cause == Cause::Held {
                self.update(value!({"state": {"waiting": {"reason": "CrashLoopBackOff"}}}));
                tokio::select! {
                    () = self.held(false) => {}
                    _ = self.stopped_within(Duration::MAX) => { self.update(value!({"state": {"terminated": end}})); break; }
                }
            } else if cause != Cause::Rebuilt {
                self.crashes.fetch_add(1, Relaxed);
                let message =
                    format!("back-off {}s restarting failed container={}", backoff.as_secs(), self.spec["name"].text());
                tracing::info!(container = self.title, code, "ended; it restarts in {backoff:?}");
                self.update(value!({"state": {"waiting": {"reason": "CrashLoopBackOff", "message": message}}}));
                cause = tokio::select! {
                    () = sleep(backoff) => cause,
                    () = self.rebuilt(built) => Cause::Rebuilt,
                    _ = self.stopped_within(Duration::MAX) => { self.update(value!({"state": {"terminated": end}})); break; }
                };
                backoff = LONGEST_BACKOFF.min(backoff * 2);
            }
            is_eager = cause == Cause::Rebuilt || self.trial_log.is_some();
        }
        self.is_over.send_replace(true);
        (self.wake)();
    }

    /// One run of the program: its exit code, and why it ended.
    async fn run(&self, built: Option<Stamp>, is_eager: bool) -> io::Result<(i32, Cause)> {
        let (mut child, output) = self.spawn().await?;
        // The helper sends SIGTERM for a byte, and SIGKILL when this is closed, however that comes about.
        let mut lifeline = child.stdin.take().ok_or(io::ErrorKind::BrokenPipe)?;
        let (log, recording) = Log::record(output, format!("[{}] ", self.title), self.trial_log.clone());
        let recording = tokio::spawn(recording);
        {
            let mut logs = self.logs.lock();
            *logs = [Some(log), logs[0].take()];
        }
        let (cause, grace) = tokio::select! {
            _ = child.wait() => (Cause::Exit, Duration::ZERO),
            grace = self.stopped_within(Duration::MAX) => (Cause::Stopped, grace),
            () = self.rebuilt(built), if self.restart_policy == "Always" => (Cause::Rebuilt, REBUILD_GRACE),
            () = self.held(true) => (Cause::Held, Duration::ZERO),
            why = self.probe(is_eager) => {
                tracing::warn!(container = self.title, "{why}");
                (Cause::Unhealthy, self.grace)
            }
        };
        if !matches!(cause, Cause::Exit | Cause::Held) {
            self.update(value!({"ready": false}));
            // It fails only if the program has just ended.
            let _ = lifeline.write_all(b"T").await;
            tokio::select! {
                _ = timeout(grace, child.wait()) => {}
                () = async { sleep(self.stopped_within(grace).await).await } => {}
            }
        }
        drop(lifeline);
        let code = helper::exit_code(child.wait().await?);
        // Without namespaces, a process that has left its group may hold the output open.
        let _ = timeout(Duration::from_secs(1), recording).await;
        Ok((code, if self.stop.borrow().is_some() { Cause::Stopped } else { cause }))
    }

    async fn spawn(&self) -> io::Result<(Child, pipe::Receiver)> {
        let mut plan = self.plan.lock().clone();
        let holder = self.sandbox.holder().await?;
        plan.pod = (self.sandbox.isolation != Isolation::None)
            .then(|| (holder.id(), self.sandbox.isolation == Isolation::Full));
        let (reader, writer) = io::pipe()?;
        let mut command = Command::from(helper::container_command(&plan, &self.folder.join("plan"))?);
        let child = command.stdin(Stdio::piped()).stdout(writer.try_clone()?).stderr(writer).spawn()?;
        Ok((child, pipe::Receiver::from_owned_fd(reader.into())?))
    }

    /// Completes when it is told to stop with less time than `limit`, and returns that time.
    async fn stopped_within(&self, limit: Duration) -> Duration {
        let mut stop = self.stop.subscribe();
        stop.wait_for(|grace| grace.is_some_and(|it| it < limit))
            .await
            .ok()
            .and_then(|grace| *grace)
            .unwrap_or_default()
    }

    async fn held(&self, wanted: bool) {
        drop(self.is_held.subscribe().wait_for(|is_held| *is_held == wanted).await);
    }

    /// Completes when the file is another one, and has stopped changing.
    async fn rebuilt(&self, built: Option<Stamp>) {
        let mut last = built;
        loop {
            sleep(WATCH_PERIOD).await;
            let now = stamp(&self.program);
            if now.is_some() && now != built && now == last {
                return tracing::info!(container = self.title, "its program has changed; restarting");
            }
            last = now;
        }
    }

    /// Keeps `started` and `ready` true to the probes. Completes if the container must be restarted, with the reason.
    async fn probe(&self, is_eager: bool) -> String {
        let [startup, liveness, readiness] =
            ["startupProbe", "livenessProbe", "readinessProbe"].map(|name| Probe::of(&self.spec, name, &self.sandbox));
        if let Some(probe) = startup {
            probe.initial_delay().await;
            if !probe.passes_in_time().await {
                return "Startup probe failed".into();
            }
        }
        self.update(value!({"started": true, "ready": readiness.is_none()}));
        let ready = async {
            let Some(probe) = readiness else { return pending().await };
            if !is_eager {
                probe.initial_delay().await;
            }
            loop {
                probe.until_passed().await;
                self.update(value!({"ready": true}));
                let why = probe.until_failed().await;
                tracing::warn!(container = self.title, "Readiness probe failed: {why}");
                self.update(value!({"ready": false}));
            }
        };
        let alive = async {
            let Some(probe) = liveness else { return pending().await };
            probe.initial_delay().await;
            format!("Liveness probe failed: {}", probe.until_failed().await)
        };
        tokio::select! {
            why = ready => why,
            why = alive => why,
        }
    }
}
