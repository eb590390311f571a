//! The differences in behaviour that `docs/compatibility.md` lists. Each is told by the request and by what differs.

use crdplane_object::Value;

pub fn difference(exchange: &Value, got: &Value) -> Option<&'static str> {
    let (sent, want, got) = (&exchange["body"], &exchange["want"]["body"], &got["body"]);
    let differs_only_in = |key: &str| {
        let mut rest = got.clone();
        rest.metadata_mut().set_or_remove(key, want.metadata().get(key));
        rest == *want
    };
    let has_empty = |text: String| text.contains(":[]") || text.contains(":{}");
    let missed: Vec<_> =
        causes(want).filter(|cause| causes(got).all(|other| other["field"] != cause["field"])).collect();
    let is_for_emptiness = |cause: &&Value| {
        let key = cause["field"].text().rsplit('.').next().unwrap_or_default();
        cause["reason"] == "FieldValueForbidden" && sent.to_string().contains(&format!(r#""{key}":[]"#))
    };
    if sent.kind() == "Job" && sent.labels() == sent["spec"]["template"].labels() && differs_only_in("labels") {
        Some("a Job with its template's labels")
    } else if has_empty(sent["webhooks"].to_string()) && differs_only_in("generation")
        || !missed.is_empty() && missed.iter().all(is_for_emptiness)
    {
        Some("an empty list counts as none")
    } else {
        None
    }
}

fn causes(status: &Value) -> impl Iterator<Item = &Value> {
    status["details"]["causes"].items().iter()
}
