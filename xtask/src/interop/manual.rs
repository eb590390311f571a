//! The guides: their `sh` blocks are run, and must print their `text` blocks.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::tools::KUBECTL;
use crate::{project, release};

/// The guides of one line follow each other in one folder.
const COURSES: [&[&str]; 4] = [&["run", "test", "shake"], &["validate"], &["upgrade"], &["host"]];
/// A reader goes on after a command that is shown to fail, and has another terminal for a server.
const SHELL: &str = r#"
exec 2>&1
trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT
crdplane() {
  if [ "$1" != serve ]; then command crdplane "$@"; return; fi
  coproc server { exec crdplane "$@"; }
  read -r line <&"${server[0]}" && echo "$line"
}
"#;

/// Without what differs from run to run: ages, counts of runs and plans, and the width of columns.
fn blurred(text: &str) -> String {
    let words = Vec::from_iter(text.split_whitespace());
    let varies = |index: &usize| {
        let (word, next) = (words[*index], words.get(index + 1).copied().unwrap_or_default());
        let is_number = |text: &str| text.parse::<u32>().is_ok();
        word.strip_suffix('s').is_some_and(is_number) || is_number(word) && matches!(next, "runs" | "other")
    };
    (0..words.len()).filter(|index| !varies(index)).map(|index| words[index]).collect()
}

/// Only the programs of `programs`, kubectl and the system's are on the PATH.
fn follow(course: &[&str], programs: &Path) -> Result<()> {
    let home = TempDir::new()?;
    let path = env::join_paths([programs, &KUBECTL.folder()?, "/usr/bin".as_ref(), "/bin".as_ref()])?;
    fs::write(home.path().join("folder"), ".")?;
    for guide in course {
        let page = format!("docs/guides/{guide}.md");
        let mut bash = Command::new("bash");
        bash.env_clear().env("PATH", &path).env("HOME", home.path()).env("KUBECONFIG", home.path().join("none"));
        let script = format!("{SHELL}cd \"$(cat ~/folder)\"\n{}pwd > ~/folder", project::blocks(&page, "sh")?.concat());
        let printed = String::from_utf8(bash.current_dir(&home).args(["-c", &script]).output()?.stdout)?;
        let (all, shown) = (blurred(&printed), project::blocks(&page, "text")?.concat());
        ensure!(!shown.is_empty(), "{page} shows no output");
        let mut rest = &*all;
        for piece in shown.lines().flat_map(|line| line.split("...")) {
            let found = rest.split_once(&blurred(piece));
            rest = found.with_context(|| format!("{page} shows {piece:?}, and its commands print:\n{printed}"))?.1;
        }
        println!("{page} is true");
    }
    Ok(())
}

pub fn guides() -> Result<()> {
    let programs = TempDir::new()?;
    symlink(project::binary()?, programs.path().join("crdplane"))?;
    thread::scope(|scope| {
        let courses = COURSES.map(|course| scope.spawn(|| follow(course, programs.path())));
        courses.into_iter().try_for_each(|course| course.join().ok().context("a guide's thread panicked")?)
    })
}

/// The Linux archive and the wheel, each with no Rust at hand. `CRDPLANE_DIST` names a folder that has them already.
pub fn from_packages() -> Result<()> {
    let folder = TempDir::new()?;
    let out = env::var_os("CRDPLANE_DIST").map_or_else(|| Ok(folder.path().join("dist")), fs::canonicalize)?;
    if !out.exists() {
        release::run(&release::Options {
            targets: vec![release::LINUX.into()],
            profile: "release".into(),
            out: out.clone(),
        })?;
    }
    let script = r#"
        (cd "$1" && sha256sum --check --quiet SHA256SUMS)
        mkdir archive && tar -xzf "$1"/*-x86_64-unknown-linux-gnu.tar.gz --strip-components=1 -C archive
        python3 -m venv wheel && wheel/bin/pip install --quiet pytest "$1"/*manylinux*x86_64.whl
        echo 'def test_it(crdplane): assert crdplane.kubeconfig.exists()' >test_it.py && wheel/bin/pytest -q test_it.py
    "#;
    project::run(Command::new("bash").current_dir(&folder).args(["-ec", script, "bash"]).arg(out))?;
    ["archive", "wheel/bin"].into_iter().try_for_each(|programs| follow(&["run"], &folder.path().join(programs)))
}
