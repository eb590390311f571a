//! Clients that write, read and watch a few objects, and note everything.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use crdplane_conformance::{Client, Reply, Request, install, open_crd};
use crdplane_object::{Value, json, value};
use fastrand::Rng;

use super::history::{Action, Event, History, Name, Operation, Outcome, Refusal, Revision, State, Watch};

pub const REGISTERS: &str = "/apis/robustness.example.com/v1/namespaces/default/registers";
const WRITERS: usize = 6;
const WATCHERS: usize = 2;
/// Few, so that clients collide.
const OBJECTS: usize = 8;

pub fn define(client: &mut Client) -> Result<()> {
    let definition = open_crd("robustness.example.com", "Register");
    let reply = install(client, &json::to_vec(&definition), Duration::from_secs(30));
    ensure!(reply.status == 201, "cannot define the type: {}", reply.body());
    Ok(())
}

/// What the clients share with whoever makes the faults.
pub struct Load {
    kubeconfigs: Vec<PathBuf>,
    start: Instant,
    stopped: AtomicBool,
    writes: AtomicU64,
    acknowledged: AtomicU64,
}

impl Load {
    /// Keeps the servers busy while `faults` runs, which must leave them working. Ends with a list from each.
    pub fn during(
        kubeconfigs: Vec<PathBuf>,
        random: &mut Rng,
        faults: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<History> {
        let (stopped, writes, acknowledged) = Default::default();
        let load = &Self { kubeconfigs, start: Instant::now(), stopped, writes, acknowledged };
        let mut history = thread::scope(|scope| {
            let spawn = |index| {
                let user = User::new(load, random.fork());
                scope.spawn(move || if index < WRITERS { user.work() } else { user.watch() })
            };
            let users: Vec<_> = (0..WRITERS + WATCHERS).map(spawn).collect();
            let outcome = faults(load);
            load.stopped.store(true, Relaxed);
            let mut history = History::default();
            for user in users {
                let own = user.join().map_err(|_| anyhow!("a client panicked"))??;
                history.operations.extend(own.operations);
                history.watches.extend(own.watches);
            }
            outcome.map(|()| history)
        })?;
        for kubeconfig in &load.kubeconfigs {
            let mut user = User { client: Some(Client::new(kubeconfig)?), ..User::new(load, random.fork()) };
            user.list()?.context("the last list failed")?;
            history.operations.extend(user.history.operations);
        }
        Ok(history)
    }

    pub fn now(&self) -> Duration {
        self.start.elapsed()
    }

    /// Waits until `count` more writes have been acknowledged.
    pub fn progress(&self, count: u64) -> Result<()> {
        let goal = self.acknowledged.load(Relaxed) + count;
        crate::project::wait_until("writes are acknowledged", || {
            ensure!(!self.stopped.load(Relaxed), "a client has given up");
            Ok(self.acknowledged.load(Relaxed) >= goal)
        })
    }
}

struct User<'a> {
    load: &'a Load,
    random: Rng,
    client: Option<Client>,
    known: Vec<State>,
    history: History,
}

impl<'a> User<'a> {
    fn new(load: &'a Load, random: Rng) -> Self {
        Self { load, random, client: None, known: Vec::new(), history: History::default() }
    }

    /// Repeats `step`, each time with a connection to some server.
    fn repeat(mut self, mut step: impl FnMut(&mut Self) -> Result<()>) -> Result<History> {
        while !self.load.stopped.load(Relaxed) {
            if self.client.is_none() {
                thread::sleep(Duration::from_millis(5));
                self.client = self.random.choice(&self.load.kubeconfigs).and_then(|path| Client::new(path).ok());
            } else {
                step(&mut self).inspect_err(|_| self.load.stopped.store(true, Relaxed))?;
            }
        }
        Ok(self.history)
    }

    fn work(self) -> Result<History> {
        self.repeat(|user| {
            let known = user.random.choice(&user.known).copied();
            match (user.random.u8(..100), known) {
                (..10, _) | (_, None) if user.list()?.is_some() && user.known.len() < OBJECTS => {
                    user.write(None, false)
                }
                (10..40, Some(state)) => user.write(Some(state), false),
                (40..70, Some(state)) => user.write(Some(state), true),
                (70..73, Some(state)) => user.delete(state.name),
                (73..99, Some(state)) => user.get(state.name),
                (99, _) if user.load.kubeconfigs.len() > 1 => {
                    user.client = None;
                    Ok(())
                }
                _ => Ok(()),
            }
        })
    }

    fn send(&mut self, request: &Request) -> Result<(Duration, Outcome<Value>)> {
        let called = self.load.now();
        let reply = self.client.as_mut().map_or_else(Reply::default, |client| client.send(request));
        let body = reply.body();
        let outcome = match reply.status {
            200 | 201 => Outcome::Done(body),
            404 if body["details"].get("name").is_some() => Outcome::Refused(Refusal::NotFound),
            409 if body["reason"] == "Conflict" => Outcome::Refused(Refusal::Conflict { expected: 0 }),
            0 | 429 | 500.. => {
                self.client = None;
                Outcome::Unknown
            }
            status => bail!("{} {} was answered {status}: {body}", request.method, request.path),
        };
        Ok((called, outcome))
    }

    fn note(&mut self, called: Duration, action: Action) {
        self.history.operations.push(Operation { called, returned: self.load.now(), action });
    }

    fn learn(&mut self, name: Name, state: Option<State>) {
        self.known.retain(|known| known.name != name);
        self.known.extend(state);
    }

    /// Creates an object, or replaces one: at the known revision, or with a patch at whichever it has.
    fn write(&mut self, known: Option<State>, patch: bool) -> Result<()> {
        let id = self.load.writes.fetch_add(1, Relaxed) + 1;
        let (name, expected) = known.map_or((id, 0), |state| (state.name, state.revision));
        let spec = value!({"write": id.to_string(), "after": expected.to_string(), "load": "x".repeat(self.random.usize(..3000))});
        let metadata = value!({"name": name.to_string(), "resourceVersion": known.map(|_| expected.to_string())});
        let mut request = if patch {
            let copy = value!({"op": "copy", "from": "/metadata/resourceVersion", "path": "/spec/after"});
            request("PATCH", Some(name), Some(&value!([{"op": "replace", "path": "/spec", "value": spec}, copy])))
        } else {
            let object = value!({"apiVersion": "robustness.example.com/v1", "kind": "Register", "metadata": metadata, "spec": spec});
            request(if known.is_some() { "PUT" } else { "POST" }, known.map(|_| name), Some(&object))
        };
        request.headers.extend(patch.then(|| ("content-type".into(), "application/json-patch+json".into())));
        let (called, outcome) = self.send(&request)?;
        let outcome = match outcome {
            Outcome::Done(object) => Outcome::Done(state(&object)?),
            Outcome::Refused(Refusal::Conflict { .. }) => Outcome::Refused(Refusal::Conflict { expected }),
            Outcome::Refused(refusal) => Outcome::Refused(refusal),
            Outcome::Unknown => Outcome::Unknown,
        };
        self.note(called, Action::Write { id, name, outcome });
        if let Outcome::Done(state) = outcome {
            self.load.acknowledged.fetch_add(1, Relaxed);
            self.learn(name, Some(state));
        }
        Ok(())
    }

    fn delete(&mut self, name: Name) -> Result<()> {
        let (called, outcome) = self.send(&request("DELETE", Some(name), None))?;
        let outcome = match outcome {
            Outcome::Done(_) => Outcome::Done(()),
            Outcome::Refused(Refusal::NotFound) => Outcome::Refused(Refusal::NotFound),
            Outcome::Refused(Refusal::Conflict { .. }) => bail!("a deletion without preconditions met a conflict"),
            Outcome::Unknown => Outcome::Unknown,
        };
        self.note(called, Action::Delete { name, outcome });
        Ok(())
    }

    fn get(&mut self, name: Name) -> Result<()> {
        let (called, found) = match self.send(&request("GET", Some(name), None))? {
            (called, Outcome::Done(object)) => (called, Some(state(&object)?)),
            (called, Outcome::Refused(_)) => (called, None),
            (_, Outcome::Unknown) => return Ok(()),
        };
        self.note(called, Action::Get { name, found });
        self.learn(name, found);
        Ok(())
    }

    fn list(&mut self) -> Result<Option<Revision>> {
        let (called, Outcome::Done(list)) = self.send(&request("GET", None, None))? else { return Ok(None) };
        let revision = list.resource_version().parse()?;
        self.known = list["items"].items().iter().map(state).collect::<Result<_>>()?;
        self.note(called, Action::List { revision, items: self.known.clone() });
        Ok(Some(revision))
    }

    /// As an informer does: lists, and then resumes on any server until it is told to list again.
    fn watch(self) -> Result<History> {
        let mut position = None;
        self.repeat(|user| {
            let Some(from) = position else { return user.list().map(|revision| position = revision) };
            let mut client = user.client.take().context("no connection")?;
            let path =
                format!("{REGISTERS}?watch=true&allowWatchBookmarks=true&timeoutSeconds=3&resourceVersion={from}");
            let mut arrivals = Vec::new();
            let mut expired = client.follow(&path, |event| arrivals.push((user.load.now(), event))).status == 410;
            let mut watch = Watch { from, events: Vec::new() };
            for (at, event) in arrivals {
                let object = &event["object"];
                let event = match event["type"].text() {
                    "ADDED" | "MODIFIED" => Event::Written(state(object)?),
                    "DELETED" => state(object).map(|State { name, revision, .. }| Event::Deleted { name, revision })?,
                    "BOOKMARK" => Event::Bookmark(object.resource_version().parse()?),
                    _ => {
                        expired |= object["code"] == value!(410);
                        break;
                    }
                };
                watch.events.push((at, event));
            }
            position = (!expired).then(|| watch.position());
            user.history.watches.push(watch);
            Ok(())
        })
    }
}

fn request(method: &str, name: Option<Name>, body: Option<&Value>) -> Request {
    let path = name.map_or_else(|| REGISTERS.into(), |name| format!("{REGISTERS}/{name}"));
    Request { method: method.into(), path, body: body.map(json::to_vec), ..Request::default() }
}

fn state(object: &Value) -> Result<State> {
    let number = |text: &str| text.parse().with_context(|| format!("not a register: {object}"));
    Ok(State {
        name: number(object.name())?,
        revision: number(object.resource_version())?,
        write: number(object["spec"]["write"].text())?,
        after: number(object["spec"]["after"].text())?,
    })
}
