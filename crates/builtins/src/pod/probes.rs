//! Probes and lifecycle hooks.

use crdplane_object::names;

use crate::check::{At, int};

pub const FIELDS: [&str; 4] = ["lifecycle", "livenessProbe", "readinessProbe", "startupProbe"];

pub fn all(container: &At<'_>, grace_seconds: i64) {
    ["lifecycle.postStart", "lifecycle.preStop"]
        .iter()
        .filter_map(|key| container.optional(key))
        .for_each(|at| handler(&at, grace_seconds));
    for key in &FIELDS[1..] {
        let Some(probe) = container.optional(key) else { continue };
        handler(&probe, grace_seconds);
        for key in ["initialDelaySeconds", "timeoutSeconds", "periodSeconds", "successThreshold", "failureThreshold"] {
            probe.field(key).non_negative();
        }
        let (grace, successes) = (probe.field("terminationGracePeriodSeconds"), probe.field("successThreshold"));
        grace.at_least(1, "must be greater than 0");
        match *key {
            "readinessProbe" if !grace.is_null() => grace.invalid("must not be set for readinessProbes"),
            "livenessProbe" | "startupProbe" if successes.int() != 1 => successes.invalid("must be 1"),
            _ => {}
        }
    }
}

fn handler(at: &At<'_>, grace_seconds: i64) {
    let mut given = ["exec", "httpGet", "tcpSocket", "grpc", "sleep"].into_iter().filter(|key| !at[*key].is_null());
    let Some(key) = given.next() else { return at.required("must specify a handler type") };
    let action = at.field(key);
    match key {
        "exec" => {
            action.require("command");
        }
        "httpGet" => {
            action.field("port").port_or_name();
            action.field("scheme").one_of(&["HTTP", "HTTPS"]);
            let headers = action.field("httpHeaders");
            headers
                .items()
                .iter()
                .for_each(|header| headers.check_text(header["name"].text(), names::http_header_name));
        }
        "sleep" if (0..=grace_seconds).contains(&int(&action["seconds"])) => {}
        "sleep" => action.invalid_as(
            int(&action["seconds"]),
            format!("must be non-negative and less than terminationGracePeriodSeconds ({grace_seconds})"),
        ),
        _ => action.field("port").port_or_name(),
    }
    given.for_each(|key| at.field(key).forbidden("may not specify more than 1 handler type"));
}
