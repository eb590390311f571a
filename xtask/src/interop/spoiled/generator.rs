//! Makes the requests, and learns from kube-apiserver's answers which objects are valid.
//!
//! Only the seeds are ever stored. All else is a dry run, so no generated object takes effect.

use anyhow::{Context, Result, ensure};
use crdplane_conformance::Client;
use crdplane_facts::{Message, Type};
use crdplane_object::{Release, Value, json, value};
use crdplane_resource::Resource;
use fastrand::Rng;

use super::exchange::{REVISION, UID, ask};
use super::place::Place;
use super::reach::Reach;
use super::values;

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Create,
    /// With the name of the subresource, if any.
    Update(&'static str),
}

#[derive(Clone)]
struct Subject {
    resource: &'static Resource,
    kind: &'static Message,
    collection: String,
    object: String,
}

impl Subject {
    fn of(seed: &Value, release: Release) -> Result<Self> {
        let resource = crdplane_builtins::find(release, seed.api_version(), seed.kind())
            .context("a seed is of no built-in kind")?;
        let kind =
            crdplane_facts::message(release, seed.api_version(), seed.kind()).context("a seed's kind has no facts")?;
        let root = if resource.group.is_empty() { "api" } else { "apis" };
        let namespace = seed.metadata()["namespace"].as_str().unwrap_or("default");
        let scope = if resource.namespaced { format!("/namespaces/{namespace}") } else { String::new() };
        let collection = format!("/{root}/{}{scope}/{}", resource.api_version, resource.plural);
        Ok(Self { resource, kind, object: format!("{collection}/{}", seed.name()), collection })
    }

    /// The subresources that take the object itself.
    fn parts(&self) -> impl Iterator<Item = &'static str> {
        let own = self.resource.subresources.iter().filter(|part| part.kind == self.kind.name).map(|part| part.name);
        own.chain(self.resource.has_status.then_some("status"))
    }
}

/// A valid object, and the part of it that is new.
#[derive(Clone)]
struct Base {
    subject: Subject,
    route: Route,
    object: Value,
    focus: Place,
}

pub struct Generator {
    reference: Client,
    release: Release,
    random: Rng,
    reach: Reach,
    bases: Vec<Base>,
    exchanges: Vec<Value>,
}

impl Generator {
    pub fn new(reference: Client, release: Release, seed: u64) -> Self {
        Self {
            reference,
            release,
            random: Rng::with_seed(seed),
            reach: Reach::new(release),
            bases: Vec::new(),
            exchanges: Vec::new(),
        }
    }

    /// Makes `count` requests beyond those that find valid objects.
    pub fn run(mut self, seeds: &[Value], count: u64) -> Result<(Vec<Value>, Reach)> {
        let subjects: Vec<_> = seeds.iter().map(|seed| Subject::of(seed, self.release)).collect::<Result<_>>()?;
        for (subject, seed) in subjects.iter().zip(seeds) {
            let roots = Place::roots(subject.kind).filter(|root| root.field.name != "status");
            roots.for_each(|root| self.start(subject, Route::Create, seed, root));
        }
        self.spoil(count / 2);

        let created = std::mem::take(&mut self.bases);
        for (subject, seed) in subjects.iter().zip(seeds) {
            let live = self.store(subject, seed)?;
            for root in Place::roots(subject.kind).filter(|root| root.field.name == "status") {
                self.start(subject, Route::Update("status"), &live, root);
            }
            for base in created.iter().filter(|base| base.subject.object == subject.object) {
                let mut object = live.clone();
                if base.focus.get(&live).is_null() {
                    base.focus.set(&mut object, base.focus.get(&base.object).clone());
                }
                self.bases.push(Base { route: Route::Update(""), object, ..base.clone() });
            }
            if subject.kind.name == "Pod" {
                let places = Place::roots(subject.kind).flat_map(|root| root.inner(&live));
                for place in places.filter(|place| place.field.name == "ephemeralContainers") {
                    let mut object = live.clone();
                    place.set(&mut object, value!([{"name": "debug", "image": "a:1"}]));
                    self.start(subject, Route::Update("ephemeralcontainers"), &object, place);
                }
            }
        }
        self.spoil(count - count / 2);
        Ok((self.exchanges, self.reach))
    }

    /// Whether kube-apiserver accepts the write.
    fn send(&mut self, subject: &Subject, route: Route, query: &str, body: &Value, change: &str) -> bool {
        let (method, path) = match route {
            Route::Create => ("POST", subject.collection.clone()),
            Route::Update("") => ("PUT", subject.object.clone()),
            Route::Update(part) => ("PUT", format!("{}/{part}", subject.object)),
        };
        let mut exchange = value!({
            "name": format!("{method} {path} {change}"),
            "method": method, "path": path + query, "body": body, "object": &subject.object,
        });
        let want = ask(&mut self.reference, &exchange);
        let status = want["status"].as_i64().unwrap_or(0);
        // Some objects crash kube-apiserver's handler, which leaves no answer to compare.
        if status != 0 {
            exchange.set("want", want);
            self.exchanges.push(exchange);
        }
        (200..300).contains(&status)
    }

    fn try_out(&mut self, subject: &Subject, route: Route, body: &Value, change: &str) -> bool {
        self.send(subject, route, "?dryRun=All", body, change)
    }

    /// Stores a seed with its status, and returns the body that an update starts from.
    fn store(&mut self, subject: &Subject, seed: &Value) -> Result<Value> {
        ensure!(
            self.send(subject, Route::Create, "", seed, ""),
            "the seed is refused: {:?}",
            self.exchanges.last().map(Value::to_string)
        );
        let mut live = self.live(subject)?;
        if let Some(status) = seed.get("status") {
            live.set("status", status);
            ensure!(
                self.send(subject, Route::Update("status"), "", &live, ""),
                "the status of {} is refused",
                subject.object
            );
            live = self.live(subject)?;
        }
        Ok(live)
    }

    fn live(&mut self, subject: &Subject) -> Result<Value> {
        let stored = self.reference.get(&subject.object).body();
        let mut live = json::parse(stored.to_string().replace(stored.uid(), UID).as_bytes())?;
        let metadata = live.metadata_mut();
        metadata.make_map().retain(|key, _| matches!(key, "name" | "labels" | "annotations" | "finalizers"));
        metadata.set_or_remove(
            "resourceVersion",
            (!subject.resource.rules.traits().unconditional_update).then_some(REVISION),
        );
        Ok(live)
    }

    fn start(&mut self, subject: &Subject, route: Route, object: &Value, root: Place) {
        let base = Base { subject: subject.clone(), route, object: object.clone(), focus: root.clone() };
        if self.try_out(subject, route, object, "") {
            self.reach.mark(root.clone(), object);
        }
        // A part with more in it is spoiled more often.
        let weight = root.clone().all(object).iter().filter(|place| !place.get(object).is_null()).count();
        self.bases.extend(vec![base.clone(); 2 + weight / 2]);
        self.grow(&base, root);
    }

    /// Finds a valid value for each field within `place` that has had none yet.
    fn grow(&mut self, base: &Base, place: Place) {
        if !place.get(&base.object).is_null() {
            return place.inner(&base.object).into_iter().for_each(|inner| self.grow(base, inner));
        }
        if self.reach.example(&place).is_some() {
            return;
        }
        for object in candidates(&base.object, &place) {
            if self.try_out(&base.subject, base.route, &object, &format!("{place} = {}", place.get(&object))) {
                self.reach.mark(place.clone(), &object);
                let grown = Base { object, focus: place.clone(), ..base.clone() };
                self.bases.push(grown.clone());
                return self.grow(&grown, place);
            }
        }
    }

    fn spoil(&mut self, count: u64) {
        for _ in 0..count {
            let Base { subject, mut route, mut object, focus } =
                self.bases[self.random.usize(..self.bases.len())].clone();
            let mut changes = vec![self.change(&mut object, vec![focus])];
            if self.random.u8(..4) == 0 {
                changes.push(self.change(&mut object, Place::roots(subject.kind).collect()));
            }
            if route != Route::Create && self.random.u8(..5) == 0 {
                let parts: Vec<_> = subject.parts().chain([""]).collect();
                route = Route::Update(parts[self.random.usize(..parts.len())]);
            }
            self.try_out(&subject, route, &object, &changes.join(", "));
        }
    }

    /// Changes one place within `roots`, more often one that is set, and says how.
    fn change(&mut self, object: &mut Value, roots: Vec<Place>) -> String {
        let mut places: Vec<_> = roots.into_iter().flat_map(|root| root.all(object)).collect();
        // These say which object is meant. Scenarios cover them.
        places
            .retain(|place| !["namespace", "resourceVersion"].iter().any(|key| place.starts_with(&["metadata", key])));
        let wants_set = self.random.u8(..3) > 0;
        if wants_set && places.iter().any(|place| !place.get(object).is_null()) {
            places.retain(|place| !place.get(object).is_null());
        }
        let Some(place) = self.random.choice(places) else { return String::new() };
        let example = self.reach.example(&place).filter(|_| place.get(object).is_null() && self.random.bool());
        let value =
            example.cloned().unwrap_or_else(|| values::odd(&mut self.random, place.ty, place.field, place.get(object)));
        let change = format!("{place} = {:.80}", value.to_string());
        place.set(object, value);
        change
    }
}

/// The object with each likely value at `place`. As the field may be one of several that exclude each other, it is
/// also tried without the optional structs beside it, and without anything optional.
fn candidates(object: &Value, place: &Place) -> Vec<Value> {
    let exclusions: [fn(&Type) -> bool; 3] = [|_| false, |ty| matches!(ty, Type::Message(_)), |_| true];
    let mut surroundings = Vec::from(exclusions.map(|is_excluded| {
        let (mut object, fields) = (object.clone(), place.owner.fields().iter());
        for field in fields.filter(|field| !field.required && !place.owner.is_kind && is_excluded(&field.ty)) {
            place.holder(&mut object).remove(field.name);
        }
        object
    }));
    surroundings.dedup();
    let with = |value: &Value, mut object: Value| {
        place.set(&mut object, value.clone());
        object
    };
    let values = values::likely(place.ty, place.field, 1);
    values.iter().flat_map(|value| surroundings.iter().map(|object| with(value, object.clone()))).collect()
}
