//! Frees the Leases of a program that was ended for a new build, so that its successor leads at once.

use crdplane_cluster::store_failure;
use crdplane_object::{ApiError, value};

use super::subject::Subject;

const LEASES: &str = "leases.coordination.k8s.io";

/// A holder that still runs takes its Lease again at its next renewal.
pub async fn release(pod: &Subject<'_>) -> Result<(), ApiError> {
    let (client, host) = (&pod.world.client, pod.spec()["hostname"].as_str().unwrap_or(pod.name()));
    let leases: Vec<_> = client.store().list(LEASES, None, None, None).await.map_err(store_failure)?.collect();
    for lease in leases.iter().filter(|it| is_on(it.value()["spec"]["holderIdentity"].text(), host)) {
        Box::pin(client.patch(lease, "", value!({"spec": {"holderIdentity": ""}}))).await?;
    }
    Ok(())
}

/// Libraries name a holder by its host name, and may add to that.
fn is_on(holder: &str, host: &str) -> bool {
    holder.strip_prefix(host).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}
