//! Schemas, compiled when first used and shared by content.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, Weak};

use bytes::Bytes;
use crdplane_object::{Release, json};
use crdplane_schema::Schema;
use crdplane_schema::rules::Rules;
use parking_lot::Mutex;
use ring::digest::{Context, SHA256};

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
    crd: Bytes,
    version_index: usize,
    pub release: Release,
    compiled: OnceLock<Arc<Compiled>>,
}

impl LazySchema {
    pub const fn new(crd: Bytes, version_index: usize, release: Release) -> Self {
        Self { crd, version_index, release, compiled: OnceLock::new() }
    }

    pub fn get(&self) -> &Compiled {
        self.compiled.get_or_init(|| self.compile())
    }

    fn compile(&self) -> Arc<Compiled> {
        let (mut versions, mut prunes) = (&[][..], true);
        for member in json::members(from_member(&self.crd, "spec")) {
            match member.key {
                b"versions" => versions = member.value,
                b"preserveUnknownFields" => prunes = member.value != b"true",
                _ => {}
            }
        }
        let version = json::items(versions).nth(self.version_index).unwrap_or_default();
        let source = json::members(from_member(version, "schema")).find(|member| member.key == b"openAPIV3Schema");
        let source = source.map_or(&b"null"[..], |member| member.value);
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

/// The rest of `object`, from the value of `key` on.
fn from_member<'a>(object: &'a [u8], key: &str) -> &'a [u8] {
    json::value_start(object, key).map_or(&[], |start| &object[start..])
}
