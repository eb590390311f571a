//! Schemas, compiled when first used and shared by content.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, Weak};

use crdplane_object::{Release, json};
use crdplane_schema::Schema;
use crdplane_schema::rules::Rules;
use parking_lot::Mutex;
use ring::digest::{Context, SHA256};

use super::source::Source;
use crate::definition::prune_defaults;

type Identity = (Release, Vec<u8>);

/// The schemas in use, by the release and the SHA-256 of their source.
static IN_USE: Mutex<BTreeMap<Identity, Weak<Compiled>>> = Mutex::new(BTreeMap::new());

pub(super) struct Compiled {
    pub schema: Schema,
    rules: OnceLock<Rules>,
    /// False only for a definition from the beta API that preserves unknown fields.
    pub prunes: bool,
    /// The same in every process, so it may be stored.
    pub hash: u64,
}

impl Compiled {
    pub fn rules(&self) -> &Rules {
        self.rules.get_or_init(|| Rules::new(&self.schema, true))
    }
}

pub(super) struct LazySchema {
    pub source: Source,
    pub release: Release,
    compiled: OnceLock<Arc<Compiled>>,
}

impl LazySchema {
    pub const fn new(source: Source, release: Release) -> Self {
        Self { source, release, compiled: OnceLock::new() }
    }

    pub fn get(&self) -> &Compiled {
        self.compiled.get_or_init(|| self.compile())
    }

    fn compile(&self) -> Arc<Compiled> {
        let (source, prunes) = (self.source.schema(), self.source.in_spec("preserveUnknownFields") != b"true");
        let mut digest = Context::new(&SHA256);
        digest.update(&[u8::from(prunes)]);
        digest.update(source);
        let key = (self.release, digest.finish().as_ref().to_vec());
        if let Some(shared) = IN_USE.lock().get(&key).and_then(Weak::upgrade) {
            return shared;
        }

        // The definition was read from these bytes, so they parse.
        let mut schema = Schema::new(&json::parse(source).unwrap_or_default(), self.release);
        prune_defaults(&mut schema);
        let hash = key.1.first_chunk().map_or(0, |bytes| u64::from_be_bytes(*bytes));
        let compiled = Arc::new(Compiled { schema, rules: OnceLock::new(), prunes, hash });
        let mut in_use = IN_USE.lock();
        in_use.retain(|_, schema| schema.strong_count() > 0);
        in_use.insert(key, Arc::downgrade(&compiled));
        compiled
    }
}
