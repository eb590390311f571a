//! Schemas, patches and field ownership. An input is several JSON values, one a line.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use crdplane_object::time::Timestamp;
use crdplane_object::{Release, Value, json, value};
use crdplane_patch::{SingleVersion, Writer, json_patch, merge_patch, strategic_patch};
use crdplane_resource::custom::Definition;
use crdplane_resource::definition::{DefinitionKind, settle_status};
use crdplane_resource::{Kind, Part, Shape};

use crate::values;

/// A schema, a stored value of it, and a new one.
pub fn definition(input: &[u8]) -> Option<()> {
    let [schema, old, new] = values(input)?;
    let mut crd = value!({
        "metadata": {"name": "things.example.com"},
        "spec": {
            "group": "example.com", "scope": "Cluster", "names": {"plural": "things", "kind": "Thing"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {
                "openAPIV3Schema": {"type": "object", "properties": {"spec": schema}},
            }}],
        },
    });
    DefinitionKind(Release::NEWEST).decode(&mut crd).ok()?;
    DefinitionKind(Release::NEWEST).validate(&crd, None, Part::Main).is_empty().then_some(())?;
    settle_status(&mut crd, []);
    let definition = Definition::from_crd(&crd, json::to_vec(&crd).into(), Release::NEWEST);
    let kind = &definition.storage()?.resource.rules;
    let [old, new] = [old, new].map(|spec| {
        let metadata = value!({"name": "a", "resourceVersion": "1"});
        let mut object = value!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": metadata, "spec": spec});
        kind.decode(&mut object).ok().map(|_| object)
    });
    let (old, new) = old.zip(new)?;
    assert_ne!(kind.fill_defaults(&mut new.clone()).ok(), Some(true), "defaulting twice changes nothing");
    kind.validate(&new, None, Part::Main);
    kind.validate(&new, Some(&old), Part::Main);
    own(kind.shape(), old, &new, &new)
}

fn pod() -> Shape<'static> {
    Shape::builtin(crdplane_facts::message(Release::NEWEST, "v1", "Pod").expect("Pod is built in"))
}

/// A Pod, and a patch of any of the three kinds.
pub fn patches(input: &[u8]) -> Option<()> {
    let (object, patch) = crate::text(input)?.split_once('\n')?;
    let (object, patch) = (json::parse(object.as_bytes()).ok()?, patch.as_bytes());
    let patched = [
        json_patch(object.clone(), patch, true),
        merge_patch(object.clone(), patch, true),
        strategic_patch(object, patch, true, pod()),
    ];
    let deepest = patched.iter().flatten().map(|patched| patched.object.depth()).max()?;
    assert!(deepest <= json::MAX_DEPTH);
    Some(())
}

/// A Pod, perhaps with managers of its own, and two configurations to apply to it.
pub fn ownership(input: &[u8]) -> Option<()> {
    let [live, first, second] = values(input)?;
    own(pod(), live.as_map().cloned()?.into(), &first, &second)
}

fn own(shape: Shape<'_>, mut object: Value, first: &Value, second: &Value) -> Option<()> {
    let (converter, template) = (SingleVersion::new(), object.clone());
    let (api_version, kind) = (template.api_version(), template.kind());
    let writer = |manager| Writer {
        manager,
        subresource: "",
        api_version,
        kind,
        shape,
        ignored: &[],
        converter: &converter,
        now: Timestamp::UNIX_EPOCH,
    };
    finish(writer("creator").update(None, &mut object));
    for (manager, applied, force) in [("one", first, true), ("two", second, false), ("one", second, true)] {
        if let Ok(result) = finish(writer(manager).apply(Some(&object), applied, force)) {
            object = result.object;
        }
    }
    finish(writer("updater").update(Some(&object), &mut first.as_map().cloned()?.into()));
    Some(())
}

fn finish<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(outcome) => outcome,
        Poll::Pending => panic!("nothing here waits"),
    }
}
