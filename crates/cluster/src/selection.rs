//! Which objects a list or a watch wants. A selectable field is read once for each revision of an object.

use std::hash::BuildHasher;
use std::sync::Arc;

use crdplane_object::selector::{FieldSelector, FieldTerm, LabelSelector};
use crdplane_object::{ApiError, Str};
use crdplane_resource::Resource;
use crdplane_store::{Object, ReadProperty, Topic};
use foldhash::fast::FixedState;

use crate::registry::Endpoint;
use crate::served::{parse, served_unconverted};

const NAME: &str = "metadata.name";
const NAMESPACE: &str = "metadata.namespace";

#[derive(Default)]
pub struct Selection {
    pub labels: LabelSelector,
    pub fields: FieldSelector,
}

impl Selection {
    fn content_terms(&self) -> impl Iterator<Item = &FieldTerm> {
        self.fields.terms.iter().filter(|term| !matches!(&*term.field, NAME | NAMESPACE))
    }

    pub fn check_fields(&self, resource: &Resource) -> Result<(), ApiError> {
        let mut labels = self.fields.terms.iter().map(|term| &*term.field).filter(|label| *label != "metadata.name");
        labels.try_for_each(|label| resource.rules.check_field_label(label))
    }

    pub fn is_everything(&self) -> bool {
        self.labels.is_empty() && self.fields.terms.is_empty()
    }

    pub fn reads_content(&self) -> bool {
        self.content_terms().next().is_some()
    }

    /// `None` if only [`Self::admits_served`] can tell.
    pub fn admits(&self, endpoint: &Endpoint, object: &Object) -> Option<bool> {
        if !self.labels.is_empty() && !self.labels.matches(|key| object.meta().labels.get(key)) {
            return Some(false);
        }
        let mut verdict = Some(true);
        for term in &self.fields.terms {
            let is_equal = match &*term.field {
                NAME => Some(object.key().name == term.value),
                NAMESPACE => Some(object.key().namespace == term.value),
                field => object.field(field_hash(endpoint, field)).map(|value| value == term.value),
            };
            match is_equal {
                Some(is_equal) if is_equal == term.negated => return Some(false),
                Some(_) => {}
                None => verdict = None,
            }
        }
        verdict
    }

    pub fn admits_served(&self, endpoint: &Endpoint, object: &Object, served: &[u8]) -> Result<bool, ApiError> {
        if let Some(verdict) = self.admits(endpoint, object) {
            return Ok(verdict);
        }
        let (value, mut verdict) = (parse(served)?, true);
        for term in self.content_terms() {
            let found = endpoint.resource.rules.selectable_field(&value, &term.field);
            verdict &= (found == term.value) != term.negated;
            object.cache_field(field_hash(endpoint, &term.field), found);
        }
        Ok(verdict)
    }

    /// A topic that holds every selected object, and probably few others.
    pub fn topic(&self, endpoint: &Arc<Endpoint>) -> Option<Topic> {
        let topic = |property: String, value: &str, read: ReadProperty| Topic {
            property: property.into(),
            read,
            value: value.into(),
        };
        if let Some(name) = self.fields.exact(NAME) {
            return Some(topic("name".into(), name, Box::new(|object| Some(object.key().name.clone()))));
        }
        if let Some(term) = self.content_terms().find(|term| !term.negated) {
            let (endpoint, field) = (endpoint.clone(), term.field.clone());
            let property = format!("field {}", field_hash(&endpoint, &field));
            return Some(topic(property, &term.value, Box::new(move |object| read_field(&endpoint, object, &field))));
        }
        let (key, value) = self.labels.exact()?;
        let (property, key) = (format!("label {key}"), key.clone());
        Some(topic(property, value, Box::new(move |object| Some(object.meta().labels.get(&key).unwrap_or("").into()))))
    }
}

fn field_hash(endpoint: &Endpoint, field: &str) -> u64 {
    FixedState::default().hash_one((endpoint.converted_form(), field))
}

fn read_field(endpoint: &Endpoint, object: &Object, field: &str) -> Option<Str> {
    let hash = field_hash(endpoint, field);
    object.field(hash).or_else(|| {
        let value = parse(&served_unconverted(endpoint, object)?).ok()?;
        let found = endpoint.resource.rules.selectable_field(&value, field);
        object.cache_field(hash, found.clone());
        Some(found)
    })
}
