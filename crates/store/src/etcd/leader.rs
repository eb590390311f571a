//! Electing one replica, which also compacts etcd.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use tokio::time::{Instant, sleep, timeout_at};

use super::Replica;
use super::client::{PATIENCE, SILENCE};
use super::wire::{Compact, Compare, GrantLease, LeaseId, LeaseReply, Operation, Txn};
use crate::Error;

const LEASE_SECONDS: u8 = 5;
/// A leader that cannot renew steps down this long after its last renewal, before etcd lets another in.
const TERM: Duration = Duration::from_secs(LEASE_SECONDS as u64 - 1);
const RENEWAL_INTERVAL: Duration = Duration::from_millis(500);

/// Renews this replica's lease, and takes the lead if nobody has it.
pub async fn stand(replica: &Replica) -> Result<bool, Error> {
    let Replica { space, lease, .. } = replica;
    let mut id = lease.load(Ordering::Relaxed);
    let renew = space.client.open::<LeaseReply>("/etcdserverpb.Lease/LeaseKeepAlive", LeaseId { id });
    if id == 0 || renew.await?.0.seconds <= 0 {
        let grant = GrantLease { seconds: LEASE_SECONDS.into() };
        id = space.client.call::<LeaseReply>("/etcdserverpb.Lease/LeaseGrant", grant, PATIENCE).await?.id;
        lease.store(id, Ordering::Relaxed);
    }
    if let Some(leader) = space.read(space.leader()).await? {
        return Ok(leader.lease == id);
    }
    let when = vec![Compare::written_at(space.leader(), 0)];
    Ok(space.client.txn(Txn { when, then: vec![Operation::put_leased(space.leader(), "", id)] }).await?.is_some())
}

pub async fn keep_standing(replica: Arc<Replica>) {
    let mut term_end = Instant::now() + TERM;
    while replica.cache.running().is_ok() {
        let began = Instant::now();
        let round = async {
            sleep(RENEWAL_INTERVAL).await;
            stand(&replica).await
        };
        let deadline = if *replica.leading.borrow() { term_end } else { began + TERM };
        match timeout_at(deadline, round).await {
            Ok(Ok(leading)) => {
                term_end = began + TERM;
                replica.set_leading(leading && Instant::now() < term_end);
            }
            Ok(Err(error)) => tracing::debug!(%error, "cannot renew this replica's lease"),
            Err(_) => replica.set_leading(false),
        }
    }
}

/// Lets another replica take over without waiting for the lease to run out.
pub async fn resign(replica: &Replica) {
    replica.set_leading(false);
    let id = replica.lease.swap(0, Ordering::Relaxed);
    if id != 0 {
        // If this fails, the lease expires.
        let _ = replica.space.client.call::<()>("/etcdserverpb.Lease/LeaseRevoke", LeaseId { id }, SILENCE / 20).await;
    }
}

/// Discards the part of etcd's history that is older than one to two intervals.
pub async fn keep_compacting(replica: Arc<Replica>, interval: Duration) {
    let mut compacted = 0;
    loop {
        let revision = replica.space.etcd_revision(replica.cache.revision());
        sleep(interval).await;
        if revision > compacted && is_in_charge(&replica).await {
            let compact = replica.space.client.call::<()>("/etcdserverpb.KV/Compact", Compact { revision }, PATIENCE);
            match compact.await {
                // Another user of the same etcd may have compacted further.
                Err(error) if !error.is_compacted() => {
                    tracing::warn!(%error, revision, "etcd was not compacted, so its database keeps growing");
                }
                _ => compacted = revision,
            }
        }
    }
}

/// An etcd that is out of space elects no leader, and that is when compaction is needed most.
async fn is_in_charge(replica: &Replica) -> bool {
    let is_leading = *replica.leading.borrow();
    is_leading || replica.space.read(replica.space.leader()).await.is_ok_and(|leader| leader.is_none())
}
