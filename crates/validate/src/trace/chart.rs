//! Which line of a template or of the values a rendered line comes from. Helm does not say, so this goes by the text.

use std::fs;
use std::path::Path;

use crdplane_object::yaml::Node;
use crdplane_repository::Build;

use super::{Spot, Subject, Tracer, search};

/// `rendered` is the text of the document, and the line in it.
pub(super) fn find(
    tracer: &Tracer,
    subject: &Subject<'_>,
    (rendered, line): (&str, usize),
    template: &Path,
    build: &Build,
) -> Option<Spot> {
    let source = fs::read_to_string(template).ok()?;
    let wanted = rendered.lines().nth(line.checked_sub(1)?)?;
    let start = wanted.find(':').map_or(wanted, |colon| &wanted[..=colon]);
    // Of several lines that fit, the one that as many such lines come before.
    let nth_that = |fits: &dyn Fn(&str) -> bool| {
        let before = rendered.lines().take(line - 1).filter(|line| fits(line)).count();
        let found = Vec::from_iter(source.lines().zip(1..).filter(|(line, _)| fits(line)));
        found.get(before).or(found.last()).copied()
    };
    let key = subject.steps.last().map_or("", String::as_str);
    let spot = |(text, line): (&str, usize)| {
        let token = subject.scalar().filter(|value| text.contains(value)).unwrap_or(key.to_owned());
        Spot { file: template.to_owned(), line, token }
    };
    let in_values = |pick: &dyn for<'n> Fn(Node<'n>) -> Option<Node<'n>>| {
        build.layers.iter().find_map(|file| tracer.sheets(file).first()?.find(pick))
    };
    let is_value = |node: Node<'_>| subject.scalar().is_none_or(|value| node.name().is_some_and(|text| text == value));
    let with_key = nth_that(&|line| line.starts_with(start));
    let referred = || {
        let path = with_key.filter(|_| subject.scalar().is_some())?.0.split_once(".Values.")?.1;
        let path = path.split(|c: char| !c.is_alphanumeric() && !"._".contains(c)).next()?;
        in_values(&|root| {
            path.split('.').try_fold(root, |node, key| Some(node.field(key)?.1)).filter(|it| is_value(*it))
        })
    };
    // As by `toYaml`.
    let copied = || {
        in_values(&|root| {
            let (key, value) = search(root, &|name, value| name == key && is_value(value))?;
            Some(if subject.scalar().is_some() { value } else { key })
        })
    };
    (nth_that(&|line| line.trim_end() == wanted.trim_end()).map(spot))
        .or_else(referred)
        .or_else(|| with_key.map(spot))
        .or_else(copied)
        .or_else(|| nth_that(&|line| line.trim_start().starts_with(start.trim_start())).map(spot))
}
