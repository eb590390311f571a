//! Steps from watch events, for a cluster whose journal is out of reach. The writer is the field manager.

use std::sync::Arc;

use crdplane_object::time::Timestamp;
use crdplane_object::{Str, Value};
use crdplane_store::{Key, Object, Record};
use foldhash::HashMap;

use crate::clients::{Client, Need};
use crate::recorder::Recorder;
use crate::step::Step;

const CLUSTERS_OWN: [&str; 4] = ["kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubelet"];

pub struct Witness {
    recorder: Arc<Recorder>,
    known: HashMap<Key, Arc<Object>>,
}

impl Witness {
    pub fn new(recorder: Arc<Recorder>) -> Self {
        Self { recorder, known: HashMap::default() }
    }

    pub fn found(&mut self, resource: &str, object: &Value) {
        self.tell(resource, object, Some("found"));
    }

    pub fn written(&mut self, resource: &str, object: &Value) {
        self.tell(resource, object, None);
    }

    pub fn gone(&mut self, resource: &str, object: &Value) {
        self.tell(resource, object, Some("delete"));
    }

    fn tell(&mut self, resource: &str, object: &Value, verb: Option<&str>) {
        let key = Key::new(resource, object.namespace(), object.name());
        let stored =
            || Arc::new(Object::new(key.clone(), Record::new(object), object.resource_version().parse().unwrap_or(0)));
        let (before, after) = (self.known.remove(&key), (verb != Some("delete")).then(stored));
        self.known.extend(after.clone().map(|after| (key.clone(), after)));
        if before.as_ref().map(|it| it.revision()) == after.as_ref().map(|it| it.revision()) {
            return;
        }
        let earlier = before.as_ref().map(|before| before.value()).unwrap_or_default();
        let entries = object.metadata()["managedFields"].items().iter();
        // A manager that writes twice in one second leaves no new entry, and is then the latest.
        let writer = entries
            .max_by_key(|entry| (!earlier.metadata()["managedFields"].items().contains(entry), entry["time"].text()));
        let agent = writer.filter(|_| after.is_some()).map_or("somebody", |entry| entry["manager"].text());
        let client = Client {
            user: Str::default(),
            agent: agent.into(),
            is_server: CLUSTERS_OWN.contains(&agent),
            is_administrator: false,
        };
        let (plural, group) = resource.split_once('.').unwrap_or((resource, ""));
        let verb = verb.unwrap_or(if before.is_some() { "update" } else { "create" });
        let need =
            Need { group: group.into(), resource: plural.into(), subresource: Str::default(), verb: verb.into() };
        let (time, client, message) = (Timestamp::now(), Arc::new(client), Str::default());
        self.recorder.witness(Step { time, client, need, is_apply: false, key, code: 200, message, before, after });
    }
}
