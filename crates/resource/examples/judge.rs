//! Times the pruning, defaulting and validation of one object, rules included:
//! `cargo run --release -p crdplane-resource --example judge CRD OBJECT`
//!
//! `tools/cel-cases/judge` times the same with Kubernetes' own libraries.

use std::error::Error;
use std::time::{Duration, Instant};

use crdplane_object::{Release, Value, json, manifests, split_api_version};
use crdplane_resource::custom::Definition;
use crdplane_resource::definition::{DefinitionKind, settle_status};
use crdplane_resource::{Kind, Part};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The median of many short rounds is not moved by other work on the machine.
const ROUNDS: usize = 20_000;

fn read(path: Option<String>) -> Result<Value, Box<dyn Error>> {
    let documents = manifests::parse(&std::fs::read(path.ok_or("usage: judge CRD OBJECT")?)?)?;
    Ok(documents.into_iter().next().ok_or("a file is empty")?)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut paths = std::env::args().skip(1);
    let (mut crd, mut sent) = (read(paths.next())?, read(paths.next())?);
    DefinitionKind(Release::NEWEST).decode(&mut crd).map_err(|error| error.0)?;
    settle_status(&mut crd, []);
    let definition = Definition::from_crd(&crd, json::to_vec(&crd).into(), Release::NEWEST);
    let version = definition.version(split_api_version(sent.api_version()).1).ok_or("the CRD has no such version")?;
    if definition.namespaced {
        sent.metadata_mut().set("namespace", "default");
    }
    let kind = &version.resource.rules;
    let round = |_| -> Result<Duration, String> {
        let (mut object, start) = (sent.clone(), Instant::now());
        kind.decode(&mut object).map_err(|error| error.0)?;
        let errors = kind.validate(&object, None, Part::Main);
        errors.first().map_or(Ok(start.elapsed()), |error| Err(error.to_string()))
    };
    let mut times = (0..ROUNDS).map(round).collect::<Result<Vec<_>, _>>()?;
    let first = times[0];
    times.sort();
    println!("median {:.1?}; the first, which compiles the schema, {first:.1?}", times[ROUNDS / 2]);
    Ok(())
}
