//! Follows the keys that an issuer publishes.

use std::sync::{Arc, Weak};
use std::time::Duration;

use crdplane_cluster::CallError;
use crdplane_object::{Value, go};
use parking_lot::RwLock;
use tokio::time::{Instant, sleep, sleep_until};

use super::jwk::Jwk;
use crate::outbound::Service;

const TIMEOUT: Duration = Duration::from_secs(10);
/// So that made-up tokens cannot make the server flood the issuer.
const SHORTEST_INTERVAL: Duration = Duration::from_secs(1);
/// So that a key which the issuer withdraws stops working.
const LONGEST_INTERVAL: Duration = Duration::from_mins(5);

pub struct Keys {
    issuer: String,
    discovery_url: String,
    /// As [`Service::public`] takes it.
    ca_bundle: String,
    /// They outlast an outage of the issuer.
    known: RwLock<Vec<Jwk>>,
    fetches: tokio::sync::Mutex<Fetches>,
}

#[derive(Default)]
struct Fetches {
    last_began: Option<Instant>,
    /// Of the last that ran to its end: when it began, and how it went.
    last_finished: Option<(Instant, Result<(), String>)>,
}

impl Keys {
    pub fn new(issuer: &str, discovery_url: String, ca_bundle: String) -> Arc<Self> {
        let (known, fetches) = (RwLock::default(), tokio::sync::Mutex::default());
        Arc::new(Self { issuer: issuer.into(), discovery_url, ca_bundle, known, fetches })
    }

    /// Keeps them fresh for as long as they are in use.
    pub async fn follow(keys: Weak<Self>) {
        while let Some(keys) = keys.upgrade() {
            let _ = keys.refresh().await;
            drop(keys);
            sleep(LONGEST_INTERVAL).await;
        }
    }

    /// A signature that fits no known key may be from a new one.
    pub async fn verify(&self, fits: impl Fn(&Jwk) -> bool) -> Result<(), String> {
        let has_key = || self.known.read().iter().any(&fits);
        if has_key() {
            return Ok(());
        }
        self.refresh().await?;
        if has_key() { Ok(()) } else { Err("failed to verify id token signature".into()) }
    }

    /// One fetch answers everybody who asked before it began.
    async fn refresh(&self) -> Result<(), String> {
        let asked = Instant::now();
        let mut fetches = self.fetches.lock().await;
        if let Some((_, outcome)) = fetches.last_finished.as_ref().filter(|(began, _)| *began >= asked) {
            return outcome.clone();
        }
        if let Some(began) = fetches.last_began {
            sleep_until(began + SHORTEST_INTERVAL).await;
        }
        let began = *fetches.last_began.insert(Instant::now());
        let outcome = self.fetch().await.map(|keys| *self.known.write() = keys);
        if let Err(error) = &outcome {
            tracing::warn!(issuer = self.issuer, %error, "cannot fetch the issuer's keys");
        }
        fetches.last_finished = Some((began, outcome.clone()));
        outcome
    }

    async fn fetch(&self) -> Result<Vec<Jwk>, String> {
        let discovery = self.get(&self.discovery_url).await?;
        if discovery["issuer"].text() != self.issuer {
            return Err(format!("the provider calls itself {}", go::quote(discovery["issuer"].text())));
        }
        let set = self.get(discovery["jwks_uri"].text()).await?;
        Ok(set["keys"].as_list().ok_or("its jwks_uri leads to no keys")?.iter().filter_map(Jwk::read).collect())
    }

    async fn get(&self, url: &str) -> Result<Value, String> {
        let fetch = async { Service::public(url, &self.ca_bundle)?.get(TIMEOUT).await };
        fetch.await.map_err(|error| match error {
            CallError::Transport { why, .. } => format!("Get {}: {why}", go::quote(url)),
            other => format!("Get {}: {other}", go::quote(url)),
        })
    }
}
