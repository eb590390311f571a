use std::time::Duration;

use prometheus::{HistogramOpts, HistogramVec, IntGauge, Registry, TextEncoder};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Outcome {
    Success,
    Conflict,
    Error,
}

impl Outcome {
    fn label(self) -> &'static str {
        match self {
            Self::Success => "success",
            Self::Conflict => "conflict",
            Self::Error => "error",
        }
    }
}

pub(crate) struct Metrics {
    registry: Registry,
    leading: IntGauge,
    reconciles: HistogramVec,
}

impl Default for Metrics {
    fn default() -> Self {
        let build = || {
            let leading = IntGauge::new("operator_leader", "Whether this replica holds the Lease.")?;
            let about = HistogramOpts::new("operator_reconcile_seconds", "Reconciles, and the time that they took.");
            let (reconciles, registry) = (HistogramVec::new(about, &["kind", "outcome"])?, Registry::new());
            registry.register(Box::new(leading.clone()))?;
            registry.register(Box::new(reconciles.clone()))?;
            prometheus::Result::Ok(Self { registry, leading, reconciles })
        };
        build().expect("the names above are valid and distinct")
    }
}

impl Metrics {
    pub fn set_leading(&self, leading: bool) {
        self.leading.set(leading.into());
    }

    pub fn count(&self, kind: &str, outcome: Outcome, took: Duration) {
        self.reconciles.with_label_values(&[kind, outcome.label()]).observe(took.as_secs_f64());
    }

    /// Prometheus' text format.
    pub fn render(&self) -> prometheus::Result<String> {
        TextEncoder::new().encode_to_string(&self.registry.gather())
    }
}
