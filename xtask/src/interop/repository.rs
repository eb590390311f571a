//! The reader of folders with the real kubectl, Helm, git and curl, and the GitHub Action.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use crdplane_object::{json, manifests, yaml};
use tempfile::TempDir;

use crate::project;
use crate::tools::{self, ACTIONLINT, HELM, KUBECTL};

fn crdplane() -> Result<Command> {
    tools::command(project::binary()?, &[KUBECTL, HELM])
}

pub fn planted_errors() -> Result<()> {
    let folder = project::path("conformance/repository");
    let output = crdplane()?.args(["validate", "-o", "json", "--ignore-missing-schemas"]).arg(&folder).output()?;
    let (report, mut found) = (json::parse(&output.stdout)?, BTreeSet::new());
    for resource in report["resources"].items() {
        for error in resource["validationErrors"].items() {
            let file = error["filename"].as_str().unwrap_or(resource["filename"].text());
            let (text, line) = (fs::read_to_string(file)?, error["line"].as_i64().context("no line")? as usize);
            let planted = text.lines().nth(line - 1).and_then(|line| line.split_once("# error: "));
            ensure!(planted.is_some_and(|(_, words)| error["msg"].text().contains(words)), "not planted: {error}");
            found.insert((file.to_owned(), line));
        }
    }
    let mut planted = 0;
    for file in manifests::walk(&folder) {
        planted += fs::read_to_string(file?)?.matches("# error: ").count();
    }
    ensure!(found.len() == planted, "of {planted} planted errors, only these were found: {found:#?}");
    patched_crd()
}

/// `--apply` and both sides of `diff` get a CRD with its patch.
fn patched_crd() -> Result<()> {
    let folder = TempDir::new()?;
    let patch = |short: &str| {
        let head = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition";
        let text =
            format!("{head}\nmetadata: {{name: routes.edge.example.com}}\nspec: {{names: {{shortNames: [{short}]}}}}");
        fs::write(folder.path().join("crd/patch.yaml"), text)
    };
    fs::create_dir(folder.path().join("crd"))?;
    fs::copy(project::path("conformance/validate/crd.yaml"), folder.path().join("base.yaml"))?;
    fs::write(
        folder.path().join("crd/kustomization.yaml"),
        "resources: [../base.yaml]\npatches: [{path: patch.yaml}]",
    )?;
    patch("before")?;
    project::run(Command::new("git").current_dir(&folder).args(["init", "--quiet"]))?;
    project::run(Command::new("git").current_dir(&folder).args(["add", "."]))?;
    let tree = project::output(Command::new("git").current_dir(&folder).arg("write-tree"))?;
    patch("after")?;
    let diff = crdplane()?.current_dir(&folder).args(["diff", &format!("git:{}:crd", tree.trim()), "crd"]).output()?;
    let changes = String::from_utf8_lossy(&diff.stdout);
    ensure!(changes.contains("before"), "diff missed the patch: {changes}{}", String::from_utf8_lossy(&diff.stderr));
    let mut run = crdplane()?;
    run.current_dir(&folder).env("KUBECACHEDIR", folder.path().join("cache"));
    project::run(run.args(["run", "--apply", "crd", "--", "kubectl", "get", "after"]))
}

/// A pinned URL is fetched once, and a wrong pin is refused.
pub fn release_files() -> Result<()> {
    let (listener, cache) = (TcpListener::bind("127.0.0.1:0")?, TempDir::new()?);
    let url = format!("http://{}/crds.yaml", listener.local_addr()?);
    let crd = fs::read_to_string(project::path("conformance/validate/crd.yaml"))?;
    let server = thread::spawn(move || {
        listener.incoming().take(2).try_for_each(|stream| {
            let mut stream = stream?;
            BufReader::new(&stream).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).for_each(drop);
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{crd}", crd.len())
        })
    });
    let validate = |url: &str| {
        let mut command = Command::new(project::binary()?);
        command.env("XDG_CACHE_HOME", cache.path()).env("no_proxy", "127.0.0.1").args(["validate", "--crds", url]);
        let output = command.arg(project::path("conformance/validate/route.yaml")).output()?;
        anyhow::Ok((output.status.code(), String::from_utf8_lossy(&output.stderr).into_owned()))
    };
    let (code, said) = validate(&url)?;
    let pin = said.split(' ').find(|word| word.starts_with("#sha256=")).filter(|_| code == Some(0));
    let pin = pin.with_context(|| format!("no pin was offered: {said}"))?;
    let (code, said) = validate(&format!("{url}#sha256=00"))?;
    ensure!(code == Some(3) && said.contains("has changed"), "a wrong pin passed: {said}");
    ensure!(matches!(server.join(), Ok(Ok(()))), "the file server failed");
    let (code, said) = validate(&format!("{url}{pin}"))?;
    ensure!(code == Some(0) && said.is_empty(), "the pinned file was not kept: {said}");
    Ok(())
}

/// actionlint passes a workflow that uses the action, and its script annotates a faulty file.
pub fn github_action() -> Result<()> {
    let (folder, action) = (TempDir::new()?, fs::read_to_string(project::path("action.yml"))?);
    let steps = "    steps:\n    - uses: ./\n      with: {paths: ., args: --summary, sarif-file: out.sarif}\n";
    fs::create_dir_all(folder.path().join(".github/workflows"))?;
    fs::write(folder.path().join("action.yml"), &action)?;
    let workflow = format!("on: push\njobs:\n  check:\n    runs-on: ubuntu-latest\n{steps}");
    fs::write(folder.path().join(".github/workflows/check.yml"), workflow)?;
    project::run(Command::new("git").current_dir(&folder).args(["init", "--quiet"]))?;
    project::run(ACTIONLINT.command("actionlint")?.current_dir(&folder))?;

    fs::write(folder.path().join("a b.yaml"), "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndta: {}")?;
    let action = yaml::parse(action.as_bytes())?;
    let script = action["runs"]["steps"].items().last().context("the action has no step")?["run"].text();
    let mut bash = tools::with_crdplane("bash", &[])?;
    bash.current_dir(&folder).args(["-eo", "pipefail", "-c", script]);
    let output = bash.envs([("PATHS", "a b.yaml\n"), ("ARGS", "--skip Pod"), ("SARIF_FILE", "out.sarif")]).output()?;
    let said = String::from_utf8_lossy(&output.stdout);
    ensure!(
        output.status.code() == Some(1) && said.contains("::error file=a b.yaml,line=4"),
        "the action said: {said}"
    );
    let sarif = json::parse(&fs::read(folder.path().join("out.sarif"))?)?;
    ensure!(sarif["runs"][0]["results"].items().len() == 1, "the action wrote {sarif}");
    Ok(())
}
