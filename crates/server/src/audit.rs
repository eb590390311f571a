//! The audit log: the journal's entries as `audit.k8s.io/v1` events.

mod event;
mod file;
mod policy;
mod redact;

use crdplane_cluster::access::User;
use crdplane_cluster::journal::{self, Detail, Entry, Reader};
use crdplane_object::json;
use crdplane_object::time::Clock;

use self::file::LogFile;
use self::policy::{Level, Policy, Stage, Treatment};
use crate::config::AuditLog;
use crate::error::Error;

pub struct Audit {
    policy: Policy,
    file: LogFile,
    clock: Clock,
}

impl Audit {
    pub fn open(config: &AuditLog, clock: Clock) -> Result<Self, Error> {
        let policy =
            config.policy_file.as_deref().map_or_else(|| Ok(Policy::metadata_of_everything()), Policy::read)?;
        Ok(Self { policy, file: LogFile::open(config)?, clock })
    }

    fn treatment(&self, entry: &Entry) -> Option<Treatment> {
        self.policy.treatment(entry.user.as_deref().unwrap_or(&User::default()), &entry.target.action())
    }
}

impl Reader for Audit {
    fn detail(&self, entry: &Entry) -> Detail {
        match self.treatment(entry).map(|treatment| treatment.level) {
            None => Detail::Outline,
            Some(Level::RequestResponse) if entry.target.path.is_none() => Detail::Reply,
            Some(_) => Detail::Request,
        }
    }

    fn read(&self, stage: journal::Stage, entry: &Entry) {
        // Kubernetes logs a refused credential under one stage alone.
        let stage = match (stage, entry.user.is_some()) {
            (journal::Stage::Received, true) => Stage::RequestReceived,
            (journal::Stage::Streaming, true) | (journal::Stage::Complete, false) => Stage::ResponseStarted,
            (journal::Stage::Complete, true) => Stage::ResponseComplete,
            (_, false) => return,
        };
        if let Some(treatment) = self.treatment(entry).filter(|treatment| !treatment.omitted_stages.contains(&stage)) {
            let mut line = json::to_vec(&event::of(entry, &treatment, stage, self.clock.now()));
            line.push(b'\n');
            self.file.append(&line);
        }
    }
}
