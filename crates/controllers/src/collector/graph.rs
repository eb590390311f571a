//! Who depends on whom.

use crdplane_object::Str;
use crdplane_store::{Key, Object};
use foldhash::{HashMap, HashSet};

/// The objects that name one UID as an owner.
#[derive(Default)]
struct Dependents {
    all: HashSet<Key>,
    /// Those that hold up a foreground deletion.
    blocking: HashSet<Key>,
    /// The owner was seen to go, which stays known even when its type has gone too.
    is_owner_gone: bool,
}

#[derive(Default)]
pub struct Graph(HashMap<Str, Dependents>);

impl Graph {
    pub fn link(&mut self, object: &Object) {
        for owner in object.meta().owners {
            let dependents = self.0.entry(owner.uid.clone()).or_default();
            dependents.all.insert(object.key().clone());
            if owner.block_owner_deletion {
                dependents.blocking.insert(object.key().clone());
            }
        }
    }

    pub fn unlink(&mut self, object: &Object) {
        for owner in object.meta().owners {
            let Some(dependents) = self.0.get_mut(&owner.uid) else { continue };
            dependents.all.remove(object.key());
            dependents.blocking.remove(object.key());
            if dependents.all.is_empty() {
                self.0.remove(&owner.uid);
            }
        }
    }

    pub fn mark_gone(&mut self, uid: &str) {
        if let Some(dependents) = self.0.get_mut(uid) {
            dependents.is_owner_gone = true;
        }
    }

    pub fn is_gone(&self, uid: &str) -> bool {
        self.0.get(uid).is_some_and(|dependents| dependents.is_owner_gone)
    }

    pub fn dependents(&self, uid: &str) -> impl Iterator<Item = &Key> {
        self.0.get(uid).into_iter().flat_map(|dependents| &dependents.all)
    }

    pub fn is_blocked(&self, uid: &str) -> bool {
        self.0.get(uid).is_some_and(|dependents| !dependents.blocking.is_empty())
    }
}
