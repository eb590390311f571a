//! Kinds that are only ever the body of a request: Scale, TokenRequest, Eviction, Binding and a connection's options.

use crdplane_facts::Message;
use crdplane_object::time::Timestamp;
use crdplane_object::{FieldErrors, PerRelease, Release, Value};

use crate::{Column, DecodeError, Decoded, Kind, Part, Resource, Shape, Traits};

const KINDS: [(&str, &str); 7] = [
    ("autoscaling", "Scale"),
    ("authentication.k8s.io", "TokenRequest"),
    ("policy", "Eviction"),
    ("", "Binding"),
    ("", "PodAttachOptions"),
    ("", "PodExecOptions"),
    ("", "PodPortForwardOptions"),
];

/// The resource that decodes the body of a subresource of this kind.
pub fn body_of_kind(kind: &str, release: Release) -> Option<&'static Resource> {
    static RESOURCES: PerRelease<Vec<Resource>> = PerRelease::new();
    let resources = RESOURCES.get(release, || {
        let resource = |(group, kind)| {
            let rules = Unstored(crdplane_facts::find(release, group, "v1", kind)?);
            Some(Resource::new(release, group, "v1", "", kind, Box::new(rules)))
        };
        KINDS.into_iter().filter_map(resource).collect()
    });
    resources.iter().find(|resource| resource.kind == kind)
}

struct Unstored(&'static Message);

impl Unstored {
    /// The columns after the name, each with the part of the object that holds its `replicas`.
    fn counts(&self) -> &'static [(&'static str, &'static str)] {
        if self.0.name == "Scale" { &[("Desired", "spec"), ("Available", "status")] } else { &[] }
    }
}

impl Kind for Unstored {
    fn traits(&self) -> Traits {
        Traits::default()
    }

    fn shape(&self) -> Shape<'_> {
        Shape::builtin(self.0)
    }

    fn decode(&self, object: &mut Value) -> Result<Decoded, DecodeError> {
        let mut decoded = Decoded::default();
        crdplane_facts::normalise(self.0, object, &mut decoded.unknown_fields)
            .map_err(|e| DecodeError(e.to_string()))?;
        if self.0.name == "TokenRequest" && object["spec"]["expirationSeconds"].is_null() {
            object.entry("spec").set("expirationSeconds", 3600);
        }
        Ok(decoded)
    }

    fn prune(&self, object: &mut Value) -> Result<(), DecodeError> {
        self.decode(object).map(drop)
    }

    fn prepare(&self, _: &mut Value, _: Option<&Value>, _: Part, _: Timestamp) {}

    fn validate(&self, _: &Value, _: Option<&Value>, _: Part) -> FieldErrors {
        FieldErrors::new()
    }

    fn reset_fields(&self, _: Part) -> &'static [&'static [&'static str]] {
        &[]
    }

    fn columns(&self) -> Vec<Column> {
        let name =
            Column { name: "Name".into(), column_type: "string".into(), format: "name".into(), ..Column::default() };
        let count =
            |&(name, _): &(&str, _)| Column { name: name.into(), column_type: "integer".into(), ..Column::default() };
        std::iter::once(name).chain(self.counts().iter().map(count)).collect()
    }

    fn cells(&self, object: &Value) -> Vec<Value> {
        let count = |&(_, part): &(_, &str)| object[part]["replicas"].as_i64().unwrap_or(0).into();
        std::iter::once(object.name().into()).chain(self.counts().iter().map(count)).collect()
    }
}
