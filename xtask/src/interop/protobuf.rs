//! k8s.io/api ships each kind with every field set, as protobuf and as JSON. Each must convert to the other.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use crdplane_object::json;

use crate::{kubernetes, project, tools};

/// These come from other modules, which ship no such examples.
const WITHOUT_EXAMPLE: [&str; 2] = ["APIService", "CustomResourceDefinition"];

pub fn examples() -> Result<()> {
    let release = kubernetes::chosen()?;
    let folder = project::output(tools::go("go")?.current_dir(project::path("tools/facts")).args([
        "run",
        ".",
        "-testdata",
        release.patch_version(),
    ]))?;
    let served = crdplane_builtins::resources(release).iter().flat_map(|resource| {
        let bodies = resource.subresources.iter().filter(|part| !part.api_version.is_empty());
        bodies.map(|part| (part.api_version, part.kind)).chain([(&*resource.api_version, &*resource.kind)])
    });
    let kinds = served
        .filter(|(_, kind)| !WITHOUT_EXAMPLE.contains(kind))
        .chain([("autoscaling/v1", "Scale"), ("v1", "DeleteOptions")]);
    let (mut total, mut different) = (0, Vec::new());
    for (api_version, kind) in kinds {
        let name = format!(
            "{}.{kind}",
            if api_version == "v1" { "core.v1".to_owned() } else { api_version.replace('/', ".") }
        );
        let read = |extension: &str| {
            let path = Path::new(folder.trim()).join(format!("{name}.{extension}"));
            fs::read(&path).with_context(|| format!("cannot read {}", path.display()))
        };
        let decoded = crdplane_facts::decode_protobuf(&read("pb")?, release).with_context(|| name.clone())?;
        if decoded != json::parse(&read("json")?)? {
            println!("{name} decodes to {decoded}");
            different.push(format!("{name} decoded"));
        }
        if crdplane_facts::encode_protobuf(&json::parse(&read("json")?)?) != Some(read("pb")?) {
            different.push(format!("{name} encoded"));
        }
        total += 1;
    }
    println!("{} differences in {total} kinds", different.len());
    ensure!(different.is_empty(), "different: {}", different.join(", "));
    Ok(())
}
