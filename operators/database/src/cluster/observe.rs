//! Asks each instance how it is.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use tokio::time::{sleep, timeout};

use super::config::link_name;
use super::{Cluster, Instance};
use crate::memory::Memory;
use crate::plan::{Health, Link, Seen, Server};
use crate::record::Id;
use crate::settings::LIMITS;
use crate::sql::SUPERUSER;
use crate::version::Version;

const ANSWER_PATIENCE: Duration = Duration::from_millis(2500);

/// A standby has read all its log when it receives nothing and its startup process waits for more. After a restart,
/// only the replay position tells how much that is; after streaming, replay may not have got to the end yet.
const ABOUT_ITSELF: &str = "
    SELECT current_setting('server_version_num')::int,
           pg_is_in_recovery(),
           coalesce(current_setting('operator.revision', true), ''),
           NOT EXISTS (SELECT FROM pg_stat_wal_receiver) AND EXISTS (
               SELECT FROM pg_stat_activity
               WHERE backend_type = 'startup' AND wait_event = 'RecoveryRetrieveRetryInterval'),
           coalesce(greatest(pg_last_wal_receive_lsn(), pg_last_wal_replay_lsn()) - '0/0', 0)::int8";

const ABOUT_STANDBYS: &str = "
    SELECT application_name, state = 'streaming', coalesce(floor(extract(epoch FROM replay_lag)), 0)::int8
    FROM pg_stat_replication WHERE state IS NOT NULL";

/// What waits for a restart, and the limits. The two paths can differ only in spelling, which is not worth a restart.
const ABOUT_SETTINGS: &str = "
    SELECT name, setting, coalesce(sourcefile LIKE '%.auto.conf', false) FROM pg_settings
    WHERE name = ANY($1) OR pending_restart AND name NOT IN ('hba_file', 'unix_socket_directories')";

/// What an instance says besides its own state.
#[derive(Default)]
struct Details {
    links: BTreeMap<Id, Link>,
    limits: BTreeMap<String, Running>,
}

struct Running {
    value: u32,
    /// By a superuser, with `ALTER SYSTEM`.
    is_fixed: bool,
}

impl Cluster<'_> {
    pub async fn observe(&self, memory: &mut Memory) -> Seen {
        let members = &self.record.members;
        let probes = join_all(members.iter().map(|&id| async move { self.instance(id).probe().await })).await;
        let mut seen = Seen::default();
        let primary = members.iter().zip(&probes).find(|(id, _)| **id == self.record.primary).map(|(_, (_, of))| of);
        for (&id, (health, details)) in members.iter().zip(&probes) {
            let mut health = *health;
            if let Health::Up(server) = &mut health {
                self.judge_limits(server, details, primary.filter(|_| id != self.record.primary));
            }
            seen.health.insert(id, health);
        }
        seen.links = primary.map(|details| details.links.clone()).unwrap_or_default();
        memory.interpret(&self.record, &mut seen, Instant::now());
        seen
    }

    /// A standby needs the higher of the recorded limit and its primary's.
    fn judge_limits(&self, server: &mut Server, own: &Details, primary: Option<&Details>) {
        for limit in &LIMITS {
            let Some(running) = own.limits.get(limit.name).filter(|running| !running.is_fixed) else { continue };
            let floor = primary.and_then(|primary| primary.limits.get(limit.name)).map_or(0, |its| its.value);
            let needed = self.record.settings.limit(limit).max(floor);
            server.needs_restart |= running.value < needed;
            server.oversized |= running.value > needed;
        }
    }

    /// Returns when the primary is down or silent twice in a row. For steps that keep [`observe`](Self::observe) waiting.
    pub(super) async fn primary_fails(&self) {
        let mut misses = 0;
        while misses < 2 {
            sleep(Duration::from_millis(500)).await;
            let (health, _) = self.primary().probe().await;
            misses = if matches!(health, Health::Up(_) | Health::Starting) { 0 } else { misses + 1 };
        }
    }
}

impl Instance<'_> {
    /// Always on a new connection: an old one can work while the server takes no others.
    async fn probe(&self) -> (Health, Details) {
        let health = if !self.has_data() {
            Health::NoData
        } else if !self.is_running() {
            if self.runs_elsewhere() { Health::Elsewhere } else { Health::Down }
        } else {
            match timeout(ANSWER_PATIENCE, self.question()).await {
                Ok(Ok((server, details))) => return (Health::Up(server), details),
                // It is well enough to say no.
                Ok(Err(error)) if error.as_db_error().is_some() => Health::Starting,
                Ok(Err(_)) | Err(_) => Health::Hung,
            }
        };
        (health, Details::default())
    }

    async fn question(&self) -> Result<(Server, Details), tokio_postgres::Error> {
        let client = self.socket().connect(SUPERUSER).await?;
        let row = client.query_one(ABOUT_ITSELF, &[]).await?;
        let number = row.try_get::<_, i32>(0)?;
        let part = |number: i32| number.try_into().unwrap_or_default();
        let mut server = Server {
            version: Version { major: part(number / 10_000), minor: part(number % 10_000) },
            in_recovery: row.try_get(1)?,
            configured: row.try_get::<_, &str>(2)? == self.config().revision,
            drained: row.try_get(3)?,
            position: row.try_get::<_, i64>(4)?.unsigned_abs(),
            needs_restart: false,
            oversized: false,
        };
        let (mut details, limits) = (Details::default(), LIMITS.map(|limit| limit.name));
        for row in client.query(ABOUT_SETTINGS, &[&limits.as_slice()]).await? {
            let name = row.try_get::<_, &str>(0)?;
            match row.try_get::<_, &str>(1)?.parse() {
                Ok(value) if limits.contains(&name) => {
                    details.limits.insert(name.to_owned(), Running { value, is_fixed: row.try_get(2)? });
                }
                _ => server.needs_restart = true,
            }
        }
        for row in if server.in_recovery { Vec::new() } else { client.query(ABOUT_STANDBYS, &[]).await? } {
            let name = row.try_get::<_, &str>(0)?;
            if let Some(id) = self.cluster.record.standbys().find(|&id| link_name(id) == name) {
                details.links.insert(id, Link { caught_up: row.try_get(1)?, lag_seconds: row.try_get(2)? });
            }
        }
        Ok((server, details))
    }
}
