//! Which of a resource and the patches above it gave a field its value.

use std::path::Path;

use crdplane_object::Value;
use crdplane_object::yaml::Node;
use crdplane_repository::Build;

use super::{Sheet, Spot, Subject, Tracer, child, search};

pub(super) fn find(tracer: &Tracer, subject: &Subject<'_>, origin: &Path, build: &Build) -> Option<Spot> {
    let (object, in_origin) = (subject.object, tracer.sheets(origin));
    // Overlays add prefixes and suffixes to a name.
    let fit = |sheet: &&Sheet| {
        let name = sheet.document.value.name();
        (object.name().contains(name).then_some(name.len()), sheet.document.value.namespace() == object.namespace())
    };
    let is_same_kind = |sheet: &&Sheet| sheet.document.value.kind() == object.kind();
    let resource = in_origin.iter().filter(is_same_kind).max_by_key(fit);
    let layers = Vec::from_iter(build.layers.iter().map(|file| tracer.sheets(file)));
    let layers = || layers.iter().flat_map(|sheets| sheets.iter());
    let mut patches = Vec::from_iter(layers().filter(is_same_kind));
    patches.sort_by_key(|sheet| fit(sheet).0.is_none());

    let written_out = |sheet: &Sheet| sheet.find(|root| exactly(root, object, &subject.steps, subject));
    (resource.into_iter().chain(patches).find_map(written_out))
        .or_else(|| layers().find_map(|sheet| sheet.find(|root| in_operations(root, subject))))
        .or_else(|| layers().find_map(|sheet| sheet.find(|root| setting(root, subject))))
        .or_else(|| {
            resource?.find(|root| Some(follow(root, object, &subject.steps)).map(|(_, key, it)| key.unwrap_or(it)))
        })
}

/// How many of the steps through `built` can be taken in the source too, and the key and the node that they lead to.
fn follow<'n>(root: Node<'n>, mut built: &Value, steps: &[String]) -> (usize, Option<Node<'n>>, Node<'n>) {
    let mut reached = (0, None, root);
    for step in steps {
        let (depth, _, node) = reached;
        let Some(next) = child(built, step) else { break };
        let is_namesake = |item: &Node<'_>| match item.field("name") {
            Some((_, name)) => name.name().is_some_and(|name| next["name"] == name.as_str()),
            None => item.name().is_some_and(|text| *next == text.as_str()),
        };
        // Merging moves the items of a list.
        let found = match step.parse().ok().filter(|_| built.as_list().is_some()) {
            Some(index) => {
                let in_place = node.items().nth(index).filter(|item| is_namesake(item) || item.field("name").is_none());
                let namesake = || node.items().find(is_namesake);
                in_place.filter(is_namesake).or_else(namesake).or(in_place).map(|item| (None, item))
            }
            None => node.field(step).map(|(key, value)| (Some(key), value)),
        };
        let Some((key, node)) = found else { break };
        (reached, built) = ((depth + 1, key, node), next);
    }
    reached
}

/// The node to mark, if the source has the whole way and the faulty value at its end.
fn exactly<'n>(root: Node<'n>, built: &Value, steps: &[String], subject: &Subject<'_>) -> Option<Node<'n>> {
    let (_, key, node) = Some(follow(root, built, steps)).filter(|(depth, ..)| *depth == steps.len())?;
    match subject.scalar() {
        Some(value) => node.name().filter(|written| *written == value || written.contains("${")).map(|_| node),
        None => Some(key.unwrap_or(node)),
    }
}

/// In a JSON patch.
fn in_operations<'n>(root: Node<'n>, subject: &Subject<'_>) -> Option<Node<'n>> {
    Vec::from_iter(root.items()).into_iter().rev().find_map(|operation| {
        let ((_, path), (_, value)) = (operation.field("path")?, operation.field("value")?);
        let pointer = path.name()?;
        let written = Vec::from_iter(pointer.split('/').skip(1).map(|step| step.replace("~1", "/").replace("~0", "~")));
        let (above, below) = subject.steps.split_at_checked(written.len())?;
        above.iter().zip(&written).all(|(step, written)| step == written || written == "-").then_some(())?;
        let built = above.iter().try_fold(subject.object, |value, step| child(value, step))?;
        if subject.is_key && below.is_empty() { Some(path) } else { exactly(value, built, below, subject) }
    })
}

/// A kustomization's own setting that has the value, such as its `namespace` or one of its `replicas`.
fn setting<'n>(root: Node<'n>, subject: &Subject<'_>) -> Option<Node<'n>> {
    let value = subject.scalar().filter(|_| root.field("kind").is_none_or(|(_, it)| is_kustomization(it)))?;
    let spoils_name = |affix: &str| {
        let is_allowed = |it: char| matches!(it, 'a'..='z' | '0'..='9' | '-' | '.');
        !affix.chars().all(is_allowed) && subject.steps.last().is_some_and(|it| it == "name")
    };
    let is_meant = |key: &str, node: Node<'_>| {
        node.name().is_some_and(|text| match key {
            "namePrefix" => value.starts_with(&*text) && spoils_name(&text),
            "nameSuffix" => value.ends_with(&*text) && spoils_name(&text),
            _ => text == value,
        })
    };
    search(root, &is_meant).map(|(_, node)| node)
}

fn is_kustomization(kind: Node<'_>) -> bool {
    matches!(kind.plain_text(), Some("Kustomization" | "Component"))
}
