//! What clients may take of a server, in kube-apiserver's words where it has them.

use std::time::Duration;

use clap::Args;
use crdplane_server::Limits;

#[derive(Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// With the next flag, how many requests are served at once, not counting watches; 0 for any number
    #[arg(long, value_name = "COUNT", default_value_t = Limits::default().reads)]
    max_requests_inflight: usize,
    /// Is added to --max-requests-inflight: the priority levels share the sum; 0 for any number
    #[arg(long, value_name = "COUNT", default_value_t = Limits::default().writes)]
    max_mutating_requests_inflight: usize,
    /// How long a request other than a watch may take, sending its body included [default: 1m]
    #[arg(long, value_name = "DURATION", value_parser = timeout)]
    request_timeout: Option<Duration>,
    /// How long a new connection may take over its first request's headers, and a reply may lie unread [default: 30s]
    #[arg(long, value_name = "DURATION", value_parser = timeout)]
    slow_client_timeout: Option<Duration>,
    /// How long a connection stays open between requests [default: 90s]
    #[arg(long, value_name = "DURATION", value_parser = timeout)]
    idle_timeout: Option<Duration>,
    /// How many requests and watches one HTTP/2 connection carries at once; 0 for the default
    #[arg(long, value_name = "COUNT", default_value_t = Limits::default().streams)]
    http2_max_streams_per_connection: u32,
}

/// As Go writes one.
pub fn duration(text: &str) -> Result<Duration, &'static str> {
    let nanoseconds = crdplane_object::formats::parse_go_duration(text).and_then(|signed| u64::try_from(signed).ok());
    nanoseconds.map(Duration::from_nanos).ok_or("expected a duration such as 90s or 5m")
}

fn timeout(text: &str) -> Result<Duration, &'static str> {
    Some(duration(text)?).filter(|time| !time.is_zero()).ok_or("a timeout must be longer than zero")
}

impl LimitFlags {
    pub fn limits(&self) -> Limits {
        let defaults = Limits::default();
        Limits {
            reads: self.max_requests_inflight,
            writes: self.max_mutating_requests_inflight,
            request_time: self.request_timeout.unwrap_or(defaults.request_time),
            slow_client_time: self.slow_client_timeout.unwrap_or(defaults.slow_client_time),
            idle_time: self.idle_timeout.unwrap_or(defaults.idle_time),
            streams: Some(self.http2_max_streams_per_connection).filter(|&count| count > 0).unwrap_or(defaults.streams),
        }
    }
}
