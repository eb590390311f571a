//! Rendering a chart.

use std::path::{Path, PathBuf};
use std::process::Command;

use crdplane_object::manifests::Chunks;

use crate::kustomization::read;
use crate::listing::{folder_of, real};
use crate::source::{Build, Builder, Options, Problem, Rendered};
use crate::tool::{self, Failure};

/// Whether a file is one that only Helm can make sense of.
pub fn owns(chart_file: &Path, file: &Path) -> bool {
    let first = file.strip_prefix(folder_of(chart_file)).ok().and_then(|inner| inner.iter().next()?.to_str());
    first.is_some_and(|first| {
        matches!(first, "Chart.yaml" | "templates" | "charts" | "crds" | "files" | "ci" | "tests")
            || first.starts_with("values")
    })
}

pub fn render(chart_file: &Path, options: &Options) -> Result<Build, Problem> {
    let folder = folder_of(chart_file);
    let given = options.values.iter().filter(|it| it.chart.as_ref().is_none_or(|chart| real(chart) == folder));
    let given: Vec<_> = given.map(|values| real(&values.file)).collect();
    let mut helm = Command::new("helm");
    helm.args(["template", "release-name"]).arg(folder).args([
        "--include-crds",
        "--kube-version",
        &format!("{}.0", options.release),
    ]);
    helm.args(options.may_fetch.then_some("--dependency-update")).env("KUBECONFIG", "/dev/null");
    for file in &given {
        // Helm reads this flag as a line of CSV.
        helm.arg(format!("--values=\"{}\"", file.to_string_lossy().replace('"', "\"\"")));
    }
    let output = match read(chart_file)["type"] == "library" {
        true => Vec::new(),
        false => tool::output(&mut helm).map_err(|failure| explain(chart_file, failure, !given.is_empty()))?,
    };
    let mut origin = None;
    let documents = Chunks::new(&output[..]).flatten().map(|chunk| {
        // Of a file in crds/, only the first document is labelled.
        if let Some(source) = chunk.text().lines().filter_map(|line| line.strip_prefix("# Source: ")).next_back() {
            origin = template(folder, source);
        }
        Rendered { text: chunk.text().to_owned(), origin: origin.clone() }
    });
    let layers = given.into_iter().rev().chain([folder.join("values.yaml")]).collect();
    Ok(Build { builder: Builder::Helm, recipe: chart_file.to_owned(), documents: documents.collect(), layers })
}

/// Helm starts a template's path with the chart's name, which need not be its folder's.
fn template(folder: &Path, named: &str) -> Option<PathBuf> {
    Some(folder.join(named.split_once('/')?.1)).filter(|file| file.is_file())
}

fn explain(chart_file: &Path, failure: Failure, has_values: bool) -> Problem {
    let gap = |message: &str, hint| Problem::gap(chart_file, format!("not rendered, because {message}"), hint);
    let said = match failure {
        Failure::NotInstalled => return gap("helm is not on the PATH", "install Helm"),
        Failure::Refused(said) => said,
    };
    if said.contains("missing in charts/ directory") {
        return gap("its dependencies are not in charts/", "run `helm dependency build`, or validate with --fetch");
    }
    // These come from `required`, `fail` and values.schema.json, with which a chart asks for values.
    if !has_values && (said.contains("execution error at") || said.contains("don't meet the specifications")) {
        return gap(&format!("it needs values: {said}"), "validate takes them with --values FILE");
    }
    let place = said.split([' ', '(', ')', '"']).find_map(|word| {
        let mut parts = word.split(':');
        Some((template(folder_of(chart_file), parts.next()?)?, parts.next().and_then(|line| line.parse().ok())))
    });
    let (path, line) = place.unwrap_or((chart_file.to_owned(), None));
    Problem::fault(path, line.unwrap_or(1), format!("Helm cannot render this: {said}"))
}
