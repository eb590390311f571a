//! What a server must not show or overwrite.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use anyhow::Result;
use crdplane_object::{value, yaml};
use tempfile::TempDir;

use crate::BINARY;

/// Starts a server in `folder`, and stops it.
fn run(folder: &Path, flags: &[&str]) -> Result<Output> {
    Ok(Command::new(BINARY).current_dir(folder).arg("run").args(flags).args(["--", "true"]).output()?)
}

#[test]
fn a_kubeconfig_keeps_its_other_clusters() {
    let folder = TempDir::new().unwrap();
    let theirs = value!({
        "kind": "Config",
        "clusters": [{"name": "crdplane", "cluster": {"server": "https://plane.example.com:6443"}}],
        "users": [{"name": "admin", "user": {"token": "theirs"}}],
        "contexts": [{"name": "crdplane", "context": {"cluster": "crdplane", "user": "admin"}}],
        "current-context": "crdplane",
    });
    fs::write(folder.path().join("config"), yaml::to_string(&theirs)).unwrap();
    std::os::unix::fs::symlink("config", folder.path().join("link")).unwrap();
    for name in ["config", "link"] {
        assert!(run(folder.path(), &["--write-kubeconfig", name]).unwrap().status.success());
    }
    let merged = yaml::parse(&fs::read(folder.path().join("config")).unwrap()).unwrap();
    for section in ["clusters", "users", "contexts"] {
        assert_eq!(merged[section].items()[1..], *theirs[section].items());
    }
    assert_eq!(merged["current-context"], merged["contexts"][0]["name"]);
    assert!(folder.path().join("link").is_symlink());
}

#[test]
fn a_file_that_is_no_kubeconfig_is_not_overwritten() {
    let folder = TempDir::new().unwrap();
    let file = folder.path().join("config");
    for (text, code) in [("clusters: [{name: a}", 3), ("my notes", 3), ("", 0)] {
        fs::write(&file, text).unwrap();
        assert_eq!(run(folder.path(), &["--write-kubeconfig", "config"]).unwrap().status.code(), Some(code));
        assert_eq!(fs::read_to_string(&file).unwrap() == text, code != 0);
    }
}

#[test]
fn git_stages_nothing_of_a_data_folder() {
    let folder = TempDir::new().unwrap();
    let git = |arguments: &[&str]| Command::new("git").current_dir(&folder).args(arguments).output().unwrap();
    assert!(git(&["init"]).status.success() && run(folder.path(), &["--data-dir", "data"]).unwrap().status.success());
    for arguments in [["save", "data/copy", "--data-dir=data"], ["restore", "data/copy", "--data-dir=restored"]] {
        assert!(Command::new(BINARY).current_dir(&folder).arg("snapshot").args(arguments).status().unwrap().success());
    }
    assert_eq!(String::from_utf8(git(&["status", "--short"]).stdout).unwrap(), "");
}

#[test]
fn a_secret_that_cannot_be_applied_is_not_quoted() {
    let folder = TempDir::new().unwrap();
    for content in ["{pin: 271828}", "{a: {b: x271828}, c: [x271828]}", "pin=271828", "\n  a: *x271828"] {
        let secret = format!("apiVersion: v1\nkind: Secret\nmetadata: {{name: a}}\nstringData: {content}");
        fs::write(folder.path().join("secret.yaml"), secret).unwrap();
        let said = String::from_utf8(run(folder.path(), &["--apply", "secret.yaml"]).unwrap().stderr).unwrap();
        assert!(said.contains("secret.yaml:") && !said.contains("271828"), "{said}");
    }
}
