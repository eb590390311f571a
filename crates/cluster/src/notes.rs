//! What a request collects on its way, beside its result.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use crdplane_object::Value;
use crdplane_store::Object;
use parking_lot::Mutex;

#[derive(Default)]
pub struct Notes {
    warnings: Mutex<Vec<String>>,
    /// For the audit log, by key.
    pub(crate) annotations: Mutex<BTreeMap<String, Annotation>>,
    pub(crate) changes: Mutex<Vec<Changed>>,
    pub(crate) remarks: Mutex<Vec<Remark>>,
    came_unlabelled: AtomicBool,
}

/// A mistake of the client's that the status code does not tell.
pub enum Remark {
    /// The path of a field that the type does not have.
    Pruned(String),
    /// The warning of a version that is on its way out.
    Deprecated(String),
    /// An update or an apply would have created the object, which the client may not do.
    MayNotCreate,
}

/// One committed write. A new object has no `before`, and a removed one no `after`.
pub struct Changed {
    pub before: Option<Arc<Object>>,
    pub after: Option<Arc<Object>>,
}

pub struct Annotation {
    pub text: String,
    /// It quotes the object, so it belongs only in an event that shows the request's body.
    pub has_content: bool,
}

impl Notes {
    pub fn warn(&self, warning: impl Into<String>) {
        self.warnings.lock().push(warning.into());
    }

    pub fn deprecated(&self, warning: &str) {
        self.warn(warning);
        self.remarks.lock().push(Remark::Deprecated(warning.to_owned()));
    }

    pub fn warn_all(&self, warnings: Vec<String>) {
        self.warnings.lock().extend(warnings);
    }

    /// The first text for a key stands.
    pub fn annotate(&self, key: String, text: String) {
        self.annotations.lock().entry(key).or_insert(Annotation { text, has_content: false });
    }

    pub fn annotate_with_content(&self, key: String, text: String) {
        self.annotations.lock().entry(key).or_insert(Annotation { text, has_content: true });
    }

    /// Looks at the object before it gets its defaults.
    pub(crate) fn receive(&self, object: &Value) {
        self.came_unlabelled.store(object.labels().entries().next().is_none(), Ordering::Relaxed);
    }

    pub(crate) fn came_unlabelled(&self) -> bool {
        self.came_unlabelled.load(Ordering::Relaxed)
    }

    pub fn into_warnings(self) -> Vec<String> {
        self.warnings.into_inner()
    }

    /// In order, without repeats, and cut as Kubernetes cuts them once they are too long in all.
    pub fn take_warnings(&self) -> Vec<String> {
        const TOTAL_CHARS: usize = 4096;
        const CUT_CHARS: usize = 256;
        let mut warnings = std::mem::take(&mut *self.warnings.lock());
        if warnings.is_empty() {
            return warnings;
        }
        let mut seen = std::collections::HashSet::new();
        warnings.retain(|warning| !warning.is_empty() && seen.insert(warning.clone()));
        if warnings.iter().map(|warning| warning.chars().count()).sum::<usize>() > TOTAL_CHARS {
            let mut written = 0;
            warnings.retain_mut(|warning| {
                *warning = warning.chars().take(CUT_CHARS).collect();
                let fits = written < TOTAL_CHARS;
                written += warning.chars().count();
                fits
            });
        }
        warnings
    }
}
