//! Patches and ownership, over real schemas.

mod ownership;
mod patches;
mod properties;
mod recorded;

use std::pin::pin;
use std::sync::LazyLock;
use std::task::{Context, Poll, Waker};

use crdplane_object::time::Timestamp;
use crdplane_object::{ApiError, Release, Value, json, value};
use crdplane_patch::{Converted, Converter, Writer};
use crdplane_resource::Shape;
use crdplane_schema::Schema;

const V1: &str = "example.com/v1";

static SCHEMA: LazyLock<Schema> =
    LazyLock::new(|| Schema::new(&parse(include_str!("../data/schema.json")), Release::NEWEST));

fn parse(text: &str) -> Value {
    json::parse(text.as_bytes()).expect("test data is JSON")
}

/// Runs a future that never waits.
fn finish<T>(future: impl Future<Output = T> + Send) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => panic!("nothing here waits"),
    }
}

/// Converts as a CRD without a webhook does.
struct Relabel;

impl Converter for Relabel {
    type Type = Shape<'static>;

    async fn convert(&self, object: &Value, api_version: &str) -> Result<Option<Converted<Self::Type>>, ApiError> {
        let mut object = object.clone();
        object.set("apiVersion", api_version);
        Ok(Some(Converted { object, shape: Shape::custom(&SCHEMA), ignored: &[] }))
    }
}

fn writer(manager: &str) -> Writer<'_, Relabel> {
    writer_with(manager, &Relabel)
}

fn writer_with<'a, C: Converter<Type = Shape<'static>>>(manager: &'a str, converter: &'a C) -> Writer<'a, C> {
    let shape = Shape::custom(&SCHEMA);
    Writer {
        manager,
        subresource: "",
        api_version: V1,
        kind: "Widget",
        shape,
        ignored: &[&["status"]],
        converter,
        now: Timestamp::now(),
    }
}

fn widget(spec: Value) -> Value {
    value!({"apiVersion": V1, "kind": "Widget", "metadata": {"name": "w", "uid": "u"}, "spec": spec})
}

fn apply(manager: &str, live: Option<&Value>, spec: Value) -> Result<Value, ApiError> {
    finish(writer(manager).apply(live, &widget(spec), false)).map(|applied| applied.object)
}

fn managers_mut(object: &mut Value) -> &mut [Value] {
    object.at_mut(&["metadata", "managedFields"]).map_or(&mut [], Value::items_mut)
}

fn pod_shape() -> Shape<'static> {
    Shape::builtin(crdplane_facts::message(Release::NEWEST, "v1", "Pod").expect("Pod is built in"))
}
