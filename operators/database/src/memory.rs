//! What only the passing of time can tell about a database. Losing it in a restart costs a little patience.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::plan::{Health, Seen, Step};
use crate::record::{Id, Record};
use crate::settings::Settings;
use crate::version::Version;

/// One missed answer is not a hang: this makes it two in a row.
const SILENCE: Duration = Duration::from_secs(2);
/// A standby that cannot connect to a working primary for so long needs log that is gone.
const ESTRANGEMENT: Duration = Duration::from_secs(120);
const RETRY: Duration = Duration::from_secs(5);
/// What the host lacked for some settings, such as memory or an address, it may have by then.
const RECONSIDER: Duration = Duration::from_secs(300);

#[derive(Default)]
pub struct Memory {
    silent_since: BTreeMap<Id, Instant>,
    unlinked_since: BTreeMap<Id, Instant>,
    failure: Option<Failure>,
    rejection: Option<Rejection>,
    /// The connection string that was last put in the Secret, and when.
    pub published: Option<(String, Instant)>,
}

struct Failure {
    step: Step,
    cause: String,
    at: Instant,
}

struct Rejection {
    tried: (Version, Settings),
    cause: String,
    at: Instant,
}

impl Memory {
    /// Softens a first silence to `Starting`, and finds the broken standbys.
    pub fn interpret(&mut self, record: &Record, seen: &mut Seen, now: Instant) {
        for (&id, health) in &mut seen.health {
            // A server that is just ending can look as if it ran elsewhere.
            let is_silent = matches!(health, Health::Hung | Health::Elsewhere);
            if lasted(&mut self.silent_since, id, is_silent, now).is_some_and(|time| time < SILENCE) {
                *health = Health::Starting;
            }
        }
        let primary_works = seen.server(record.primary).is_some_and(|server| !server.in_recovery);
        for &id in &record.members {
            let is_voter = record.voters().any(|voter| voter == id);
            let unlinked = is_voter && primary_works && !seen.links.contains_key(&id);
            let estranged = lasted(&mut self.unlinked_since, id, unlinked, now) >= Some(ESTRANGEMENT);
            if is_voter && (estranged || self.must_wait(Step::Start(id), now)) {
                seen.broken.insert(id);
            }
        }
    }

    /// Why `step` failed, if it is the last one that was tried.
    pub fn cause(&self, step: Step) -> Option<&str> {
        self.failure.as_ref().filter(|failure| failure.step == step).map(|failure| failure.cause.as_str())
    }

    pub fn must_wait(&self, step: Step, now: Instant) -> bool {
        self.failure.as_ref().is_some_and(|failure| failure.step == step && now < failure.at + RETRY)
    }

    pub fn note_failure(&mut self, step: Step, cause: String, at: Instant) {
        self.failure = Some(Failure { step, cause, at });
    }

    pub fn note_rejection(&mut self, version: Version, settings: Settings, cause: String, at: Instant) {
        self.rejection = Some(Rejection { tried: (version, settings), cause, at });
    }

    /// Why a server did not start with these settings, if that was lately.
    pub fn rejection(&self, version: Version, settings: &Settings, now: Instant) -> Option<&str> {
        let applies = |last: &&Rejection| last.tried.0 == version && last.tried.1 == *settings;
        self.rejection.as_ref().filter(applies).filter(|last| now < last.at + RECONSIDER).map(|last| &*last.cause)
    }

    pub fn note_success(&mut self, step: Step) {
        // A fresh copy is not the one that failed to start.
        let cured = if let Step::Clone(id) = step { Step::Start(id) } else { step };
        self.failure.take_if(|failure| failure.step == step || failure.step == cured);
    }
}

/// For how long `holds` has been true of `id` without a break.
fn lasted(since: &mut BTreeMap<Id, Instant>, id: Id, holds: bool, now: Instant) -> Option<Duration> {
    if !holds {
        since.remove(&id);
        return None;
    }
    Some(now.duration_since(*since.entry(id).or_insert(now)))
}
