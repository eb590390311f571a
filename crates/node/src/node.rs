//! The Pods that run on this machine.

mod trial;

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use crdplane_cluster::access::User;
use crdplane_controllers::{Launch, LogLine, Runtime};
use crdplane_object::{Value, value};
use crdplane_store::Key;
use futures_util::stream::BoxStream;
use parking_lot::Mutex;
use tokio::sync::watch;

pub use self::trial::Census;
use crate::container::Container;
use crate::image::Image;
use crate::sandbox::{Isolation, Sandbox};
use crate::{guard, helper, plan};

/// How long programs get to end when the node does.
const LAST_GRACE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone)]
pub struct Settings {
    pub images: Vec<Image>,
    pub host_network: bool,
    /// If they are allowed.
    pub uses_namespaces: bool,
}

struct Pod {
    uid: String,
    address: String,
    sandbox: Arc<Sandbox>,
    containers: HashMap<String, Arc<Container>>,
}

impl Pod {
    fn stop(&self, grace: Duration) {
        for container in self.containers.values() {
            container.stop.send_modify(|known| *known = Some(known.map_or(grace, |it| it.min(grace))));
        }
    }
}

impl Drop for Pod {
    fn drop(&mut self) {
        self.stop(Duration::ZERO);
        self.sandbox.removed.cancel();
    }
}

#[derive(Default)]
struct State {
    /// By namespace and name.
    pods: HashMap<(String, String), Pod>,
    used_images: HashSet<String>,
    is_closed: bool,
}

pub struct Node {
    images: Vec<Image>,
    isolation: Isolation,
    trial_log: Option<Arc<File>>,
    state: Mutex<State>,
}

impl fmt::Debug for Node {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Node").field("images", &self.images).finish_non_exhaustive()
    }
}

fn place(pod: &Value) -> (String, String) {
    (pod.namespace().into(), pod.name().into())
}

impl Node {
    /// Finds out whether namespaces are allowed. The program must call [`crate::run_if_helper`] first thing in `main`.
    pub fn new(settings: Settings) -> Self {
        let are_allowed = || {
            let refusal = helper::try_namespaces().err();
            refusal
                .inspect(|why| tracing::warn!(%why, "namespaces are not allowed here, so Pods run without them"))
                .is_none()
        };
        let isolation = match settings.uses_namespaces && !settings.images.is_empty() && are_allowed() {
            true if settings.host_network => Isolation::HostNetwork,
            true => Isolation::Full,
            false => Isolation::None,
        };
        Self { images: settings.images, isolation, trial_log: None, state: Mutex::default() }
    }

    /// Ends every program, and starts no more.
    pub async fn shutdown(&self) {
        let ends: Vec<_> = {
            let mut state = self.state.lock();
            state.is_closed = true;
            for image in self.images.iter().filter(|image| !state.used_images.contains(&image.name)) {
                tracing::warn!(image = image.name, "no container with this image was started");
            }
            state.pods.values().for_each(|pod| pod.stop(LAST_GRACE));
            state.pods.values().flat_map(|pod| pod.containers.values()).map(|it| it.is_over.subscribe()).collect()
        };
        for mut end in ends {
            drop(end.wait_for(|is_over| *is_over).await);
        }
        self.state.lock().pods.clear();
    }

    /// The longest name that fits wins.
    fn image_of(&self, container: &Value) -> Option<&Image> {
        self.images.iter().filter(|image| image.fits(container["image"].text())).max_by_key(|image| image.name.len())
    }

    fn container(&self, pod: &Value, name: &str) -> Option<Arc<Container>> {
        self.state.lock().pods.get(&place(pod)).filter(|it| it.uid == pod.uid())?.containers.get(name).cloned()
    }

    fn sandbox(&self, launch: &Launch<'_>) -> io::Result<Arc<Sandbox>> {
        let (pod, mut state) = (launch.pod, self.state.lock());
        if let Some(known) = state.pods.get(&place(pod)).filter(|it| it.uid == pod.uid()) {
            return Ok(known.sandbox.clone());
        }
        let sandbox = Arc::new(Sandbox::new(pod, self.isolation, launch.server)?);
        let (uid, address) = (pod.uid().into(), pod["status"]["podIP"].text().into());
        state.pods.insert(place(pod), Pod { uid, address, sandbox: sandbox.clone(), containers: HashMap::new() });
        Ok(sandbox)
    }

    fn start(&self, launch: &Launch<'_>) -> io::Result<Value> {
        let (pod, name) = (launch.pod, launch.container["name"].text());
        let image = self.image_of(launch.container).filter(|_| guard::stays_inside(name.as_ref()));
        let (image, sandbox) = (image.ok_or(io::ErrorKind::NotFound)?, self.sandbox(launch)?);
        sandbox.volumes.lock().update(launch.volumes)?;
        let folder = sandbox.folder().join("containers").join(name);
        let (plan, missing) = plan::make(launch, &image.program, &sandbox, &folder)?;
        if let Some(container) = self.container(pod, name) {
            *container.plan.lock() = plan;
            return Ok(container.status.lock().clone());
        }

        let (title, status) = (format!("{}/{}/{name}", pod.namespace(), pod.name()), waiting("ContainerCreating", ""));
        let mut state = self.state.lock();
        if state.is_closed {
            return Ok(status);
        }
        tracing::info!(container = title, program = %image.program.display(), "starting");
        missing.iter().for_each(|what| tracing::warn!(container = title, "runs without {what}"));
        let container = Arc::new(Container {
            title,
            spec: launch.container.clone(),
            program: image.program.clone(),
            folder,
            restart_policy: launch.restart_policy.into(),
            grace: Duration::from_secs(
                pod["spec"]["terminationGracePeriodSeconds"].as_i64().unwrap_or(0).unsigned_abs(),
            ),
            sandbox,
            wake: launch.wake.clone(),
            plan: plan.into(),
            status: status.clone().into(),
            logs: Mutex::default(),
            stop: watch::Sender::default(),
            is_over: watch::Sender::default(),
            account: User::service_account(
                pod.namespace(),
                pod["spec"]["serviceAccountName"].as_str().unwrap_or("default"),
            )
            .name
            .to_string(),
            is_held: watch::Sender::default(),
            crashes: 0.into(),
            trial_log: self.trial_log.clone(),
        });
        state.used_images.insert(image.name.clone());
        state
            .pods
            .get_mut(&place(pod))
            .ok_or(io::ErrorKind::NotFound)?
            .containers
            .insert(name.into(), container.clone());
        tokio::spawn(container.supervise());
        Ok(status)
    }
}

fn waiting(reason: &str, message: &str) -> Value {
    let mut why = value!({"reason": reason});
    why.set_or_remove("message", Some(message).filter(|it| !it.is_empty()));
    value!({"state": {"waiting": why}})
}

impl Runtime for Node {
    fn runs(&self, container: &Value) -> bool {
        self.image_of(container).is_some()
    }

    fn ensure(&self, launch: Launch<'_>) -> Value {
        self.start(&launch).unwrap_or_else(|error| {
            tracing::warn!(pod = launch.pod.name(), %error, "cannot prepare a container");
            let known = self.status(launch.pod, launch.container["name"].text());
            known.unwrap_or_else(|| waiting("CreateContainerError", &error.to_string()))
        })
    }

    fn status(&self, pod: &Value, container: &str) -> Option<Value> {
        self.container(pod, container).map(|it| it.status.lock().clone())
    }

    fn stop(&self, pod: &Value, grace: Duration) -> bool {
        let state = self.state.lock();
        let Some(pod) = state.pods.get(&place(pod)) else { return true };
        pod.stop(grace);
        pod.containers.values().all(|container| *container.is_over.borrow())
    }

    fn remove(&self, pod: &Key) {
        self.state.lock().pods.remove(&(pod.namespace.to_string(), pod.name.to_string()));
    }

    fn log(&self, pod: &Value, container: &str, previous: bool) -> Option<(Vec<LogLine>, BoxStream<'static, LogLine>)> {
        let container = self.container(pod, container)?;
        // During a back-off, the last run is the previous one too.
        let is_between_runs = !container.status.lock()["state"]["waiting"].is_null();
        let log = container.logs.lock()[usize::from(previous && !is_between_runs)].clone();
        Some(log?.read())
    }

    fn reach(&self, pod_address: &str, port: u16, on_loopback: bool) -> Option<SocketAddr> {
        let sandbox = self.state.lock().pods.values().find(|pod| pod.address == pod_address)?.sandbox.clone();
        sandbox.door(port, on_loopback).ok()
    }
}
