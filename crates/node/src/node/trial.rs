//! A node for one run of `shake`, which kills programs and starts them again.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::Node;
use crate::container::Container;

/// Counts of the containers that are meant to keep running.
#[derive(Debug, Default)]
pub struct Census {
    pub containers: usize,
    pub unready: usize,
    /// Those that were told to stay down, and still run.
    pub dying: usize,
    pub crashes: usize,
}

impl Node {
    /// A new node with the same images. Its programs write to `log`, and their readiness probes have no initial delay.
    #[must_use]
    pub fn for_trial(&self, log: Arc<File>) -> Self {
        Self { images: self.images.clone(), isolation: self.isolation, trial_log: Some(log), state: Default::default() }
    }

    /// Kills the programs whose ServiceAccount's user name is chosen, and keeps them down until [`Self::release`].
    pub fn hold(&self, is_chosen: impl Fn(&str) -> bool) {
        for container in self.lasting().iter().filter(|container| is_chosen(&container.account)) {
            container.is_held.send_replace(true);
        }
    }

    pub fn release(&self) {
        for container in self.lasting() {
            container.is_held.send_replace(false);
        }
    }

    /// Kills every program, and starts no more.
    pub fn abandon(&self) {
        let mut state = self.state.lock();
        state.is_closed = true;
        state.pods.clear();
    }

    pub fn census(&self) -> Census {
        let mut census = Census::default();
        for container in self.lasting() {
            let status = container.status.lock();
            census.containers += 1;
            census.unready += usize::from(!status["ready"].is_true());
            census.dying += usize::from(*container.is_held.borrow() && !status["state"]["running"].is_null());
            census.crashes += container.crashes.load(Relaxed);
        }
        census
    }

    fn lasting(&self) -> Vec<Arc<Container>> {
        let state = self.state.lock();
        let containers = state.pods.values().flat_map(|pod| pod.containers.values());
        containers.filter(|it| it.restart_policy == "Always" && it.stop.borrow().is_none()).cloned().collect()
    }
}
