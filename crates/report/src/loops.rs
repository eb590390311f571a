//! The checks on writes that go round in circles: conflicts, writes that change nothing, hot loops and fights.

use std::collections::BTreeSet;
use std::hash::BuildHasher;
use std::sync::Arc;

use crdplane_object::delta::{self, Delta};
use crdplane_object::text::some_of;
use crdplane_object::{Str, Value, json, time};
use crdplane_store::Key;
use foldhash::HashMap;
use foldhash::fast::FixedState;

use crate::clients::{Client, Clients, Need};
use crate::finding::{Check, Finding, Findings};
use crate::step::{Step, is_heartbeat};

/// Conflicts in a row. client-go's usual retry makes five tries.
const CONFLICTS: usize = 8;
/// Creating what exists, in order to be sure that it does, is common.
const REPEATED_CREATES: usize = 20;
/// Writes that change nothing, with no news for the client between them.
const NO_OPS: usize = 9;
/// Changes in a row to one field that nobody else gave cause for. Progress can look like that, but not if it is a time.
const LOOP_TURNS: usize = 12;
const LOOP_TURNS_OF_A_TIME: usize = 6;
/// How often clients put their own value back.
const FIGHT_TURNS: usize = 6;
/// When this many objects are followed, all are forgotten, and loops show themselves anew.
const MAX_FOLLOWED: usize = 200_000;
const MAX_FIELDS: usize = 256;
const EXISTENCE: &str = "(the whole object)";

#[derive(Default)]
pub struct Loops {
    /// Counts the changes.
    clock: u64,
    objects: HashMap<Key, Followed>,
    /// By uid: the changes to an object and to what it owns.
    news: HashMap<Str, News>,
    /// By type: the changes to any object.
    news_by_type: HashMap<Str, News>,
}

/// When each client last changed something.
type News = HashMap<Arc<Client>, u64>;

#[derive(Default)]
struct Followed {
    /// Its uid, and those of its owners.
    family: Vec<Str>,
    writers: HashMap<Arc<Client>, Writer>,
    fields: HashMap<String, Field>,
}

#[derive(Default)]
struct Writer {
    conflicts: usize,
    no_ops: usize,
    /// The clock at its last write that was not refused.
    wrote: u64,
    turns: usize,
    /// The fields that each of those turns changed.
    spinning: BTreeSet<String>,
}

#[derive(Default)]
struct Field {
    last_writer: Option<Arc<Client>>,
    /// A hash of what each client last put there.
    values: HashMap<Arc<Client>, u64>,
    returns: usize,
}

/// All the repeats when there are just enough, and then each further one.
fn past(count: usize, enough: usize) -> Option<usize> {
    (count >= enough).then_some(if count == enough { enough } else { 1 })
}

fn are_times(deltas: &[(String, Delta<'_>)]) -> bool {
    !deltas.is_empty() && deltas.iter().all(|(_, delta)| delta.new.is_some_and(|new| time::parse(new.text()).is_some()))
}

impl Loops {
    pub fn read(&mut self, step: &Step, clients: &Clients, findings: &mut Findings) {
        if is_heartbeat(&step.key.resource) || step.key.resource == "nodes" {
            return;
        }
        if self.objects.len().max(self.news.len()) >= MAX_FOLLOWED {
            (self.objects, self.news, self.news_by_type) = Default::default();
        }
        let mut found = |check, client: &Arc<Client>, count, message| {
            if client.is_operator() {
                findings.add(Finding { count, ..Finding::new(check, client, &step.key, message) });
            }
        };
        let (client, type_name) = (&step.client, step.need.type_name());
        let Followed { family, writers, fields } = self.objects.entry(step.key.clone()).or_default();
        let writer = writers.entry(client.clone()).or_default();
        if step.code == 409 {
            writer.conflicts += 1;
            let enough = if step.need.verb == "create" { REPEATED_CREATES } else { CONFLICTS };
            if let Some(count) = past(writer.conflicts, enough) {
                found(
                    Check::ConflictLoop,
                    client,
                    count,
                    format!("keeps getting 409 for {} of {type_name}", step.need.verb),
                );
            }
        }
        if !(200..300).contains(&step.code) && step.object().is_none() {
            return;
        }
        writer.conflicts = 0;
        let since = std::mem::replace(&mut writer.wrote, self.clock);
        let news = family.iter().filter_map(|uid| self.news.get(uid)).flatten().filter(|(_, time)| **time > since);
        let Some(object) = step.object() else {
            if news.count() == 0 && step.need.verb != "delete" {
                writer.no_ops += 1;
                if let Some(count) = past(writer.no_ops, NO_OPS) {
                    found(
                        Check::NoOpWrites,
                        client,
                        count,
                        format!("keeps writing {type_name} without changing anything"),
                    );
                }
            }
            return;
        };

        let states =
            step.before.as_ref().zip(step.after.as_ref()).map(|(before, after)| (before.value(), after.value()));
        let deltas = states.as_ref().map(|(before, after)| delta::between(before, after)).unwrap_or_default();
        let deltas: Vec<_> = deltas.into_iter().map(|delta| (delta.path(), delta)).take(MAX_FIELDS).collect();
        // A status reports on what the server's controllers do. Anything else that follows them closes a circle.
        let is_status = deltas.iter().all(|(path, _)| path.starts_with(".status"));
        let has_cause = news.into_iter().any(|(other, _)| other != client && (is_status || !other.is_server));
        // A status may also sum up objects of another type that do not belong to it.
        let sums_up = || {
            let needs = clients.0.get(client).into_iter().flat_map(|requests| requests.keys());
            let followed = needs.filter(|need| matches!(&*need.verb, "list" | "watch")).map(Need::type_name);
            let news =
                followed.filter(|name| step.key.resource != *name).filter_map(|name| self.news_by_type.get(&*name));
            news.flatten().any(|(other, time)| other != client && *time > since)
        };
        let has_cause = has_cause || is_status && states.is_some() && !are_times(&deltas) && sums_up();
        if let Some((count, spinning)) = writer.turn(&deltas, states.is_none(), has_cause) {
            found(
                Check::HotLoop,
                client,
                count,
                format!("keeps changing {spinning} of {type_name} with no cause but its own writes"),
            );
        }
        for (path, delta) in deltas.iter().filter(|_| client.is_server || client.is_operator()) {
            if fields.len() >= MAX_FIELDS && !fields.contains_key(path) {
                continue;
            }
            let field = fields.entry(path.clone()).or_default();
            if let Some((rival, count)) = field.write(client, delta.new) {
                for (one, other) in [(client, &rival), (&rival, client)] {
                    found(
                        Check::Fight,
                        one,
                        count,
                        format!("fights with {other} over {path} of {}", step.key.resource),
                    );
                }
            }
        }

        self.clock += 1;
        writer.wrote = self.clock;
        self.news_by_type.entry(step.key.resource.clone()).or_default().insert(client.clone(), self.clock);
        let meta = object.meta();
        *family = meta.owners.iter().map(|owner| owner.uid.clone()).chain([meta.uid.into()]).collect();
        for uid in family.iter() {
            self.news.entry(uid.clone()).or_default().insert(client.clone(), self.clock);
        }
    }
}

impl Writer {
    /// How many writes count, and the fields, if this one shows a loop.
    fn turn(
        &mut self,
        deltas: &[(String, Delta<'_>)],
        comes_or_goes: bool,
        has_cause: bool,
    ) -> Option<(usize, String)> {
        let paths = deltas.iter().map(|(path, _)| path.as_str()).filter(|path| !path.contains("/leader"));
        let paths: BTreeSet<_> = paths.chain(comes_or_goes.then_some(EXISTENCE)).collect();
        self.spinning.retain(|path| paths.contains(&**path));
        if has_cause || self.spinning.is_empty() {
            (self.turns, self.spinning) = (0, paths.into_iter().map(str::to_owned).collect());
        }
        self.turns += 1;
        let enough = if are_times(deltas) { LOOP_TURNS_OF_A_TIME } else { LOOP_TURNS };
        past(self.turns, enough).map(|count| (count, some_of(&self.spinning)))
    }
}

impl Field {
    /// The rival, and how many writes count, if this one shows a fight.
    fn write(&mut self, client: &Arc<Client>, value: Option<&Value>) -> Option<(Arc<Client>, usize)> {
        let hash = FixedState::default().hash_one(value.map(json::to_vec));
        let is_put_back = self.values.insert(client.clone(), hash) == Some(hash);
        let rival = self.last_writer.replace(client.clone()).filter(|last| last != client)?;
        self.returns = if is_put_back { self.returns + 1 } else { 0 };
        past(self.returns, FIGHT_TURNS).map(|count| (rival, count))
    }
}
