//! Faults for a test to meet. `serve` has no such flag.

use std::sync::Arc;

use clap::Args;
use crdplane_server::{FaultRule, FaultRules, Faults};

#[derive(Args, Default)]
#[command(next_help_heading = "Faults")]
pub struct FaultFlags {
    /// Make requests go wrong: 500, 409, 429, lost-reply, late-event or expired-watch, then any of ,client=NAME ,verb=VERB ,type=PLURAL ,after=COUNT ,times=COUNT ,delay=DURATION
    #[arg(long, value_name = "RULE")]
    pub fault: Vec<FaultRule>,
}

impl FaultFlags {
    pub fn faults(&self) -> Option<Arc<dyn Faults>> {
        let rules = FaultRules::default();
        self.fault.iter().for_each(|rule| rules.add(rule.clone()));
        (!self.fault.is_empty()).then(|| Arc::new(rules) as _)
    }
}
