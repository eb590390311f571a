//! Leader election on a Lease.
//!
//! Every write names the resource version that it read, so two candidates cannot both win. Expiry is timed on the
//! observer's own monotonic clock, so clocks need not agree. `kube-lease-manager` compares the holder's time with its own.

use std::time::Duration;

use futures_util::StreamExt;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::MicroTime;
use k8s_openapi::jiff::Timestamp;
use kube::api::{ObjectMeta, PostParams, WatchEvent, WatchParams};
use kube::{Api, ResourceExt};
use tokio::time::{Instant, sleep, timeout, timeout_at};

use crate::{Context, Error};

const RETRY: Duration = Duration::from_millis(500);

pub(crate) struct Election {
    api: Api<Lease>,
    name: String,
    identity: String,
    seconds: u16,
}

impl Election {
    pub fn new(cx: &Context, seconds: u16) -> Self {
        let api = Api::default_namespaced(cx.client());
        Self { api, name: cx.0.name.clone(), identity: cx.0.identity.clone(), seconds }
    }

    fn duration(&self) -> Duration {
        Duration::from_secs(self.seconds.into())
    }

    /// Waits until this replica leads, and returns when its claim was sent.
    pub async fn win(&self) -> Instant {
        let mut last_change = None;
        let mut last_complaint = String::new();
        loop {
            match self.campaign(&mut last_change).await {
                Ok(Some(claimed)) => return claimed,
                Ok(None) => {}
                Err(error) => {
                    let complaint = error.to_string();
                    if !error.is_conflict() && complaint != last_complaint {
                        tracing::warn!("cannot take part in the election yet: {complaint}");
                        last_complaint = complaint;
                    }
                    sleep(RETRY).await;
                }
            }
        }
    }

    /// Takes the Lease if it is free, and otherwise waits until it changes or runs out.
    async fn campaign(&self, last_change: &mut Option<(String, Instant)>) -> Result<Option<Instant>, Error> {
        let lease = self.api.get_opt(&self.name).await?;
        if let Some(lease) = lease.as_ref().filter(|lease| holder(lease).is_some_and(|holder| holder != self.identity))
        {
            let version = lease.resource_version().unwrap_or_default();
            last_change.take_if(|(seen, _)| *seen != version);
            let (_, since) = last_change.get_or_insert_with(|| (version.clone(), Instant::now()));
            let seconds = lease.spec.as_ref().and_then(|spec| spec.lease_duration_seconds).unwrap_or_default();
            // A little early, so that the handover is complete within the lease time. The holder gave up long before.
            let expiry = *since + Duration::from_secs(seconds.unsigned_abs().into()) * 9 / 10;
            if Instant::now() < expiry {
                return timeout_at(expiry, self.change(&version)).await.unwrap_or(Ok(())).map(|()| None);
            }
        }
        let claimed = Instant::now();
        self.claim(lease).await?;
        Ok(Some(claimed))
    }

    async fn change(&self, version: &str) -> Result<(), Error> {
        let params = WatchParams::default().fields(&format!("metadata.name={}", self.name)).disable_bookmarks();
        let mut events = std::pin::pin!(self.api.watch(&params, version).await?);
        // The version of a Lease that was abandoned long ago is too old to watch from.
        if matches!(events.next().await.transpose()?, None | Some(WatchEvent::Error(_))) {
            sleep(RETRY).await;
        }
        Ok(())
    }

    async fn claim(&self, existing: Option<Lease>) -> Result<(), Error> {
        let is_new = existing.is_none();
        let metadata = ObjectMeta { name: Some(self.name.clone()), ..ObjectMeta::default() };
        let mut lease = existing.unwrap_or(Lease { metadata, spec: None });
        let (spec, now) = (lease.spec.get_or_insert_default(), MicroTime(Timestamp::now()));
        if spec.holder_identity.as_ref() != Some(&self.identity) {
            spec.holder_identity = Some(self.identity.clone());
            spec.acquire_time = Some(now.clone());
            spec.lease_transitions = Some(spec.lease_transitions.map_or(0, |count| count.saturating_add(1)));
        }
        spec.renew_time = Some(now);
        spec.lease_duration_seconds = Some(self.seconds.into());
        if is_new {
            self.api.create(&PostParams::default(), &lease).await?;
        } else {
            self.api.replace(&self.name, &PostParams::default(), &lease).await?;
        }
        Ok(())
    }

    /// Renews the Lease, and returns when this replica must stop acting: well before another may take over.
    pub async fn hold(&self, mut renewed: Instant) {
        loop {
            let deadline = renewed + self.duration() * 2 / 3;
            sleep(self.duration() / 5).await;
            match timeout_at(deadline, self.renew()).await {
                Ok(Some(sent)) => renewed = sent,
                Ok(None) | Err(_) => return,
            }
        }
    }

    /// Tries until it succeeds, or finds that another replica holds the Lease.
    async fn renew(&self) -> Option<Instant> {
        loop {
            let sent = Instant::now();
            let result = match self.api.get_opt(&self.name).await {
                Ok(Some(lease)) if holder(&lease) != Some(&self.identity) => return None,
                Ok(lease) => self.claim(lease).await,
                Err(error) => Err(error.into()),
            };
            match result {
                Ok(()) => return Some(sent),
                Err(error) => tracing::warn!("cannot renew the Lease: {error}"),
            }
            sleep(RETRY).await;
        }
    }

    /// Frees the Lease, so that the next leader need not wait for it to run out.
    pub async fn resign(&self) {
        let free = async {
            let mut lease = self.api.get(&self.name).await?;
            if holder(&lease) == Some(&self.identity) {
                lease.spec.get_or_insert_default().holder_identity = None;
                self.api.replace(&self.name, &PostParams::default(), &lease).await?;
            }
            Ok::<_, Error>(())
        };
        if let Ok(Err(error)) = timeout(self.duration() / 3, free).await {
            tracing::warn!("cannot free the Lease: {error}");
        }
    }
}

fn holder(lease: &Lease) -> Option<&str> {
    lease.spec.as_ref()?.holder_identity.as_deref().filter(|holder| !holder.is_empty())
}
