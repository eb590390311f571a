//! Arrows point down: between the crates, and between the modules of those that make up the server.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, bail, ensure};
use crdplane_object::json;

use crate::project::{self, output};

/// From the bottom up. A crate may depend only on those before it.
const ORDER: &[&str] = &[
    "crdplane-object",
    "crdplane-re2",
    "crdplane-cel",
    "crdplane-facts",
    "crdplane-schema",
    "crdplane-patch",
    "crdplane-resource",
    "crdplane-builtins",
    "crdplane-openapi",
    "crdplane-repository",
    "crdplane-store",
    "crdplane-cluster",
    "crdplane-admission",
    "crdplane-controllers",
    "crdplane-validate",
    "crdplane-report",
    FIRST_WITH_HTTP,
    "crdplane-node",
    "crdplane-console",
    "crdplane-shake",
    "crdplane-client",
    "crdplane-operator",
    "crdplane-lifecycle",
    "crdplane-scaffold",
    "crdplane-testing",
    "crdplane",
];
const FIRST_WITH_HTTP: &str = "crdplane-server";
/// It has a client for etcd, as a feature that only the binary turns on.
const STORE: &str = "crdplane-store";
const WITHOUT_CYCLES: [&str; 4] = ["cluster", "admission", "controllers", "server"];

pub fn check() -> Result<()> {
    let metadata = output(project::cargo().args(["metadata", "--format-version=1", "--no-deps"]))?;
    let rank = |name: &str| ORDER.iter().position(|listed| *listed == name);
    for package in json::parse(metadata.as_bytes())?["packages"].items() {
        let name = package["name"].text();
        let is_published = package["publish"].is_null();
        if !name.starts_with("crdplane") || !is_published {
            continue;
        }
        let own = rank(name).with_context(|| format!("give {name} its place in {}", file!()))?;
        for needed in package["dependencies"].items().iter().filter(|it| it["kind"].is_null() && !it["path"].is_null())
        {
            let needed = needed["name"].text();
            ensure!(rank(needed).is_some_and(|it| it < own), "{name} depends on {needed}, which is not below it");
        }
        if Some(own) < rank(FIRST_WITH_HTTP) {
            check_lacks_hyper(name)?;
        }
    }
    WITHOUT_CYCLES.into_iter().try_for_each(check_modules)
}

fn check_lacks_hyper(name: &str) -> Result<()> {
    let mut tree = project::cargo();
    tree.args(["tree", "--edges=normal", "--prefix=none", "--package", name]);
    tree.args((name == STORE).then_some("--no-default-features"));
    ensure!(!output(&mut tree)?.lines().any(|line| line.starts_with("hyper ")), "{name} depends on hyper");
    Ok(())
}

fn check_modules(folder: &str) -> Result<()> {
    let source = project::path("crates").join(folder).join("src");
    let mut uses = BTreeMap::<String, BTreeSet<String>>::new();
    for file in output(Command::new("git").current_dir(&source).args(["ls-files", "*.rs"]))?.lines() {
        let module = file.split(['/', '.']).next().unwrap_or_default();
        if module != "lib" {
            let text = fs::read_to_string(source.join(file))?;
            uses.entry(module.to_owned())
                .or_default()
                .extend(used_by(&text).filter(|used| *used != module).map(Into::into));
        }
    }
    for (module, used) in &uses {
        if let Some(item) = used.iter().find(|used| !uses.contains_key(*used)) {
            bail!("in crates/{folder}, {module} takes {item} from the crate's root: name the module that defines it");
        }
    }
    let tangled = in_cycles(uses);
    ensure!(tangled.is_empty(), "in crates/{folder}, these modules use one another in a cycle: {tangled:?}");
    Ok(())
}

/// The names that follow `crate::`, alone or in a group.
fn used_by(text: &str) -> impl Iterator<Item = &str> {
    let paths = text.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap_or_default().split(',').collect(),
        None => vec![rest],
    });
    let first = paths.filter_map(|path| path.trim_start().split(|c: char| !c.is_alphanumeric() && c != '_').next());
    first.filter(|name| !name.is_empty())
}

/// What is left once every module has gone that uses none of the rest, or that none of the rest uses.
fn in_cycles(mut uses: BTreeMap<String, BTreeSet<String>>) -> Vec<String> {
    loop {
        let is_loose = |(module, used): &(&String, &BTreeSet<String>)| {
            !used.iter().any(|other| uses.contains_key(other)) || !uses.values().any(|theirs| theirs.contains(*module))
        };
        let Some(loose) = uses.iter().find(is_loose).map(|(module, _)| module.clone()) else {
            return uses.into_keys().collect();
        };
        uses.remove(&loose);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cycle_is_found_and_nothing_around_it() {
        let sources = [
            ("top", "use crate::a::A;"),
            ("a", "use crate::{bottom, b::B};"),
            ("b", "fn f() { crate::a::g() }"),
            ("bottom", "use std::fs;"),
        ];
        let mut uses: BTreeMap<_, _> =
            sources.map(|(name, text)| (name.to_owned(), used_by(text).map(Into::into).collect())).into();
        assert_eq!(in_cycles(uses.clone()), ["a", "b"]);
        uses.remove("b");
        assert_eq!(in_cycles(uses), [""; 0]);
    }
}
