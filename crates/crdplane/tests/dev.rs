//! `crdplane dev`: what a program finds without namespaces, and that it ends with the server.
//! `conformance/clients/dev` checks the rest with kubectl.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use crdplane_conformance::Process;
use crdplane_object::{Value, value};
use tempfile::TempDir;

use crate::{BINARY, eventually};

/// A server whose one Pod runs `script` in the shell, with a ConfigMap at `/etc/shop`.
fn start(folder: &TempDir, flags: &[&str], script: &str) -> (Process, impl Iterator<Item = String> + use<>) {
    let container = value!({
        "name": "main", "image": "example.com/shell:1", "command": ["/bin/false", "-c", script, "sh", "/etc/shop/motto"],
        "volumeMounts": [{"name": "shop", "mountPath": "/etc/shop"}],
    });
    let spec = value!({"containers": [container], "volumes": [{"name": "shop", "configMap": {"name": "shop"}}]});
    let manifests: [Value; 2] = [
        value!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "shop"}, "data": {"motto": "open\n"}}),
        value!({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "shop"}, "spec": spec}),
    ];
    fs::write(folder.path().join("all.yaml"), manifests.map(|it| it.to_string()).join("\n---\n")).unwrap();
    let mut dev = Command::new(BINARY);
    dev.args(["dev", "--image", "shell=sh", "--apply", "all.yaml"])
        .args(flags)
        .current_dir(folder)
        .env("TMPDIR", folder.path());
    let mut process = Process(dev.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap());
    let lines = BufReader::new(process.0.stderr.take().unwrap()).lines().map(Result::unwrap);
    (process, lines)
}

#[test]
fn without_namespaces_paths_are_rewritten_and_what_is_missing_is_named() {
    let folder = TempDir::new().unwrap();
    let (_dev, lines) = start(&folder, &["--no-namespaces"], "cat $1; grep -c tokenFile $KUBECONFIG; echo end");
    let said = lines.take_while(|line| !line.ends_with("] end")).collect::<Vec<_>>().join("\n");
    assert!(said.ends_with("[default/shop/main] open\n[default/shop/main] 1"), "{said}");
    assert!(
        said.contains("runs without ports of its own") && said.contains("runs without the files in /var/run/secrets"),
        "{said}"
    );
    assert!(!said.contains("the volume at /etc/shop"), "{said}");
}

#[test]
fn a_kill_leaves_no_process_and_none_of_a_pods_files() {
    for flags in [&[][..], &["--no-namespaces"]] {
        let folder = TempDir::new().unwrap();
        let pipe = folder.path().join("pipe");
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        // Its reader sees the end only when the program and its child are both gone.
        let script = format!("trap '' TERM; exec 3>{}; sleep 600 & echo up; wait", pipe.display());
        let (mut dev, mut lines) = start(&folder, flags, &script);
        let mut pipe = fs::File::open(pipe).unwrap();
        assert!(lines.any(|line| line.ends_with("] up")));
        dev.0.kill().unwrap();
        let reader = std::thread::spawn(move || pipe.read(&mut [0]).unwrap());
        eventually("the processes have ended", || reader.is_finished());
        let names = || fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().file_name());
        eventually("the Pod's folder is gone", || {
            names().all(|name| !name.to_string_lossy().starts_with("crdplane-pod"))
        });
    }
}

#[test]
fn an_image_needs_a_program_and_only_dev_takes_one() {
    for (words, problem) in [
        (["dev", "--image", "shop=./missing"], "./missing is not an executable file"),
        (["dev", "--image", "shop:1=sh"], "without a tag"),
        (["serve", "--image", "shop=sh"], "unexpected argument"),
    ] {
        let output = Command::new(BINARY).args(words).output().unwrap();
        assert_eq!(output.status.code(), Some(2));
        assert!(String::from_utf8_lossy(&output.stderr).contains(problem), "{output:?}");
    }
}
