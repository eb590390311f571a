//! The `apiVersion`, `kind` and `metadata` of objects inside objects (`x-kubernetes-embedded-resource`).

use crdplane_facts::{TypeError, normalise, object_meta};
use crdplane_object::names::{self, NameRule};
use crdplane_object::{FieldError, FieldErrors, Map, Path, Release, Value, metadata};

use crate::Schema;

impl Schema {
    /// Brings embedded metadata to its canonical form, and says whether that changed anything.
    ///
    /// `include_root` treats the value itself as embedded. With `drop_invalid`, as for stored objects, a field of the
    /// wrong type is removed instead of refused. The paths of unknown metadata fields are added to `unknown`, sorted.
    pub fn coerce_embedded(
        &self,
        value: &mut Value,
        include_root: bool,
        drop_invalid: bool,
        unknown: Option<&mut Vec<String>>,
    ) -> Result<bool, FieldError> {
        let mut coercer = Coercer { drop_invalid, unknown: Vec::new(), changed: false };
        coercer.visit(self, value, &Path::Root, include_root)?;
        if let Some(unknown) = unknown {
            coercer.unknown.sort_unstable();
            unknown.append(&mut coercer.unknown);
        }
        Ok(coercer.changed)
    }

    /// Checks the type and metadata of embedded resources; with `include_root`, those of the value itself too.
    pub fn validate_embedded(&self, value: &Value, path: &Path, include_root: bool, errors: &mut FieldErrors) {
        if !include_root && !self.uses.embedded_resources {
            return;
        }
        if let Some(resource) = value.as_map().filter(|_| include_root || self.embedded_resource) {
            validate_resource(resource, path, self.release, errors);
        }
        for (key, entry) in value.entries() {
            if let Some((schema, path)) = self.step(path, key) {
                schema.validate_embedded(entry, &path, false, errors);
            }
        }
        if let Some(schema) = &self.items {
            for (index, item) in value.items().iter().enumerate() {
                schema.validate_embedded(item, &path.index(index), false, errors);
            }
        }
    }

    /// The schema and the path of an object's entry.
    fn step<'p>(&self, path: &'p Path, key: &'p str) -> Option<(&Schema, Path<'p>)> {
        let property = self.property(key).map(|schema| (schema, path.field(key)));
        property.or_else(|| Some((self.additional_schema()?, path.key(key))))
    }
}

struct Coercer {
    drop_invalid: bool,
    unknown: Vec<String>,
    changed: bool,
}

impl Coercer {
    fn visit(&mut self, schema: &Schema, value: &mut Value, path: &Path, is_resource: bool) -> Result<(), FieldError> {
        if !is_resource && !schema.uses.embedded_resources {
            return Ok(());
        }
        match (value, &schema.items) {
            (Value::Map(map), _) => {
                if is_resource || schema.embedded_resource {
                    self.coerce(map, path)?;
                }
                for (key, entry) in map.iter_mut() {
                    if let Some((schema, path)) = schema.step(path, key) {
                        self.visit(schema, entry, &path, false)?;
                    }
                }
            }
            (Value::List(items), Some(schema)) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.visit(schema, item, &path.index(index), false)?;
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn coerce(&mut self, resource: &mut Map, path: &Path) -> Result<(), FieldError> {
        for key in ["apiVersion", "kind"] {
            match resource.get(key) {
                None | Some(Value::String(_)) => {}
                Some(_) if self.drop_invalid => self.changed |= resource.remove(key).is_some(),
                Some(other) => return Err(FieldError::invalid(path.field(key), other, "must be a string")),
            }
        }
        let (Some(metadata), path) = (resource.get_mut("metadata"), path.field("metadata")) else { return Ok(()) };
        let (canonical, unknown) = match canonical(metadata) {
            Ok(decoded) => decoded,
            Err(error) if !self.drop_invalid => return Err(FieldError::invalid(path, &*metadata, error.to_string())),
            Err(_) => {
                let Some(mut fields) = metadata.as_map().cloned() else { return Ok(()) };
                fields.retain(|key, field| canonical(&Map::from_iter([(key, &*field)]).into()).is_ok());
                canonical(&fields.into()).unwrap_or_default()
            }
        };
        self.unknown.extend(unknown.iter().map(|field| path.field(field).to_string()));
        self.changed |= canonical != *metadata;
        *metadata = canonical;
        Ok(())
    }
}

/// The metadata as Go would read and write it, and the fields lost on the way.
fn canonical(metadata: &Value) -> Result<(Value, Vec<String>), TypeError> {
    let mut value = if metadata.is_null() { Map::new().into() } else { metadata.clone() };
    let mut unknown = Vec::new();
    normalise(object_meta(), &mut value, &mut unknown)?;
    Ok((value, unknown))
}

fn validate_resource(resource: &Map, path: &Path, release: Release, errors: &mut FieldErrors) {
    let mut check = |key, complaint: fn(&str) -> Option<String>| {
        let Some(value) = resource.get(key) else { return errors.push(FieldError::required(path.field(key), "")) };
        let detail = match value.as_str() {
            None => Some("must be a string".to_owned()),
            Some("") => Some("must not be empty".to_owned()),
            Some(text) => complaint(text),
        };
        errors.extend(detail.map(|detail| FieldError::invalid(path.field(key), value, detail)));
    };
    check("apiVersion", |text| {
        (text.matches('/').count() > 1).then(|| format!("unexpected GroupVersion string: {text}"))
    });
    check("kind", |text| {
        let faults = names::dns_1035_label(&text.to_lowercase());
        (!faults.is_empty()).then(|| format!("may have mixed case, but should otherwise match: {}", faults.join(",")))
    });
    let (Some(written), path) = (resource.get("metadata"), path.field("metadata")) else { return };
    match canonical(written) {
        Err(error) => errors.push(FieldError::invalid(path, written, error.to_string())),
        Ok((mut metadata, _)) => {
            // An embedded object needs no name.
            if metadata["name"].text().is_empty() {
                metadata.set("name", "unnamed");
            }
            let namespaced = !metadata["namespace"].text().is_empty();
            errors.extend(metadata::validate(&metadata, namespaced, NameRule::PathSegment, &path, release));
        }
    }
}
