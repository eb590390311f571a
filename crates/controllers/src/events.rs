//! The Events by which controllers tell users what happened to an object.

use std::fmt::Display;

use crdplane_object::{ApiError, Value, json, value};
use crdplane_store::Key;
use ring::digest::{SHA256, digest};

use crate::client::Client;

/// Tells one value from another, in ten hexadecimal digits.
pub fn fingerprint(value: &Value) -> String {
    digest(&SHA256, &json::to_vec(value)).as_ref()[..5].iter().map(|byte| format!("{byte:02x}")).collect()
}

/// Events are a courtesy: work goes on if one cannot be stored.
pub struct Recorder<'a> {
    pub client: &'a Client,
    pub component: &'a str,
    pub about: &'a Value,
}

impl Recorder<'_> {
    pub async fn inform(&self, reason: &str, message: impl Display) {
        let message = message.to_string();
        drop(self.record("Normal", reason, &message, &message).await);
    }

    /// Warnings of one reason count up one Event, which keeps the latest message.
    pub async fn warn(&self, reason: &str, message: impl Display) {
        let message = message.to_string();
        drop(self.record("Warning", reason, &message, "").await);
    }

    async fn record(&self, severity: &str, reason: &str, message: &str, series: &str) -> Result<(), ApiError> {
        let (about, now) = (self.about, self.client.cluster().clock.stamp());
        let namespace = Some(about.namespace()).filter(|it| !it.is_empty()).unwrap_or("default");
        let stem: String = about.name().chars().take(200).collect();
        let name = format!("{stem}.{}", fingerprint(&value!([about.uid(), reason, series])));
        if let Some(known) = self.client.get(&Key::new("events", namespace, &*name)).await? {
            let count = known.value()["count"].as_i64().unwrap_or(0).saturating_add(1);
            let patch = value!({"count": count, "lastTimestamp": now, "message": message});
            return Box::pin(self.client.patch(&known, "", patch)).await;
        }
        let event = value!({
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": name},
            "involvedObject": reference(about),
            "type": severity,
            "reason": reason,
            "message": message,
            "source": {"component": self.component},
            "reportingComponent": self.component,
            "count": 1,
            "firstTimestamp": &now,
            "lastTimestamp": &now,
        });
        Box::pin(self.client.create(namespace, event)).await
    }
}

/// An ObjectReference.
pub fn reference(to: &Value) -> Value {
    value!({"apiVersion": to.api_version(), "kind": to.kind(), "namespace": to.namespace(), "name": to.name(), "uid": to.uid()})
}
