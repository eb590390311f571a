//! How the release is chosen, and how a store moves between releases.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use crdplane_conformance::Server;
use crdplane_object::{Release, value};
use tempfile::TempDir;

use crate::BINARY;
use crate::storage::committed;
use crate::widgets::serve_folder;

const POLICIES: &str = "/apis/admissionregistration.k8s.io/v1/mutatingadmissionpolicies";

fn release(server: &Server) -> String {
    server.client().unwrap().release().unwrap().to_string()
}

fn in_memory(flags: &[&str]) -> Server {
    Server::crdplane(Path::new(BINARY), &[&["--in-memory"], flags].concat()).unwrap()
}

fn crdplane(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.current_dir(folder).env_clear().env("HOME", folder).args(arguments.split(' '));
    command
}

fn refusal(command: &mut Command) -> String {
    let Output { status, stderr, .. } = command.output().unwrap();
    assert!(!status.success());
    String::from_utf8(stderr).unwrap()
}

fn snapshots(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with("snapshot-")).collect()
}

#[test]
fn a_new_store_is_the_newest_or_the_named_one_and_stays_so() {
    assert_eq!(release(&in_memory(&[])), Release::NEWEST.to_string());
    let folder = TempDir::new().unwrap();
    for flags in [&["--kubernetes-version=v1.35.2"][..], &[]] {
        assert_eq!(release(&serve_folder(folder.path(), flags)), "1.35");
    }
    assert_eq!(snapshots(folder.path()).len(), 0);
}

#[test]
fn a_store_from_before_releases_is_1_34_until_it_is_moved_and_its_snapshot_leads_back() {
    let (folder, listed) = committed(1).unwrap();
    assert_eq!(release(&serve_folder(folder.path(), &[])), "1.34");
    for flags in [&["--kubernetes-version=1.37"][..], &[]] {
        let server = serve_folder(folder.path(), flags);
        assert_eq!(release(&server), "1.37");
        assert_eq!(
            server.client().unwrap().get("/apis/stable.example.com/v1/crontabs").body()["items"],
            listed["items"]
        );
    }
    let [snapshot] = &snapshots(folder.path())[..] else { panic!("there is not one snapshot") };
    assert!(
        crdplane(folder.path(), "snapshot restore --data-dir back").arg(snapshot).output().unwrap().status.success()
    );
    assert_eq!(release(&serve_folder(&folder.path().join("back"), &[])), "1.34");
}

#[test]
fn a_store_steps_back_only_if_nothing_is_lost() {
    let folder = TempDir::new().unwrap();
    let rule = value!({"apiGroups": ["a"], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["b"]});
    let mutation = value!({"patchType": "ApplyConfiguration", "applyConfiguration": {"expression": "Object{}"}});
    let spec =
        value!({"matchConstraints": {"resourceRules": [rule]}, "mutations": [mutation], "reinvocationPolicy": "Never"});
    let server = serve_folder(folder.path(), &[]);
    server.client().unwrap().create(POLICIES, &value!({"metadata": {"name": "kept"}, "spec": spec})).unwrap();
    drop(server);
    let message =
        refusal(&mut crdplane(folder.path(), "serve --listen 127.0.0.1:0 --data-dir . --kubernetes-version 1.35"));
    assert!(message.contains("MutatingAdmissionPolicy kept"), "{message}");
    assert_eq!(release(&serve_folder(folder.path(), &["--kubernetes-version=1.36"])), "1.36");
}

#[test]
fn wrong_releases_and_gates_are_named() {
    let folder = TempDir::new().unwrap();
    for (flag, words) in [
        ("--kubernetes-version=1.33", "1.34 to 1.37"),
        ("--feature-gates=Nonesuch=true", "unrecognized feature gate: Nonesuch"),
        ("--feature-gates=ImageVolume=false", "locked to true"),
    ] {
        let message = refusal(crdplane(folder.path(), "serve --listen 127.0.0.1:0 --in-memory").arg(flag));
        assert!(message.contains(words), "{message}");
    }
    let message = refusal(crdplane(folder.path(), "envtest").env(Release::VARIABLE, "new"));
    assert!(message.contains(Release::VARIABLE), "{message}");
}

#[test]
fn gates_and_runtime_config_bring_beta_fields_and_kinds() {
    let beta = "/apis/admissionregistration.k8s.io/v1beta1/mutatingadmissionpolicies";
    let pod = value!({"metadata": {"name": "a"}, "spec": {"hostnameOverride": "b", "containers": [{"name": "a", "image": "a"}]}});
    let flags = [
        "--kubernetes-version=1.34",
        "--feature-gates=HostnameOverride=true,MutatingAdmissionPolicy=true",
        "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
    ];
    for (flags, status, name) in [(&flags[..1], 404, ""), (&flags[..], 200, "b")] {
        let server = in_memory(flags);
        let mut client = server.client().unwrap();
        assert_eq!(client.get(beta).status, status);
        let created = client.call("POST", "/api/v1/namespaces/default/pods", Some(&pod)).body();
        assert_eq!((created.kind(), created["spec"]["hostnameOverride"].text()), ("Pod", name));
    }
}

#[test]
fn envtest_goes_by_the_flag_then_the_variable_then_go_mod() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("go.mod"), "module a\n\nrequire (\n\tk8s.io/api v0.35.1 // indirect\n)\n").unwrap();
    for (arguments, variable, wanted) in
        [("envtest", "", "1.35"), ("envtest", "1.36", "1.36"), ("envtest --kubernetes-version 1.34", "1.36", "1.34")]
    {
        let assets = crdplane(folder.path(), arguments).env(Release::VARIABLE, variable).output().unwrap().stdout;
        let program = Path::new(str::from_utf8(&assets).unwrap().trim_end()).join("kube-apiserver");
        let version = String::from_utf8(Command::new(program).arg("--version").output().unwrap().stdout).unwrap();
        assert!(version.starts_with(&format!("Kubernetes v{wanted}.")), "{version}");
    }
}

#[test]
fn doctor_finds_what_the_next_release_would_refuse() {
    let server = in_memory(&["--kubernetes-version=1.34"]);
    let spec = value!({"podSelector": {}, "ingress": [{"from": [{"ipBlock": {"cidr": "010.0.0.0/8"}}]}]});
    let policy = value!({"metadata": {"name": "zeros"}, "spec": spec});
    server.client().unwrap().create("/apis/networking.k8s.io/v1/namespaces/default/networkpolicies", &policy).unwrap();
    for (next, is_named) in [("1.35", false), ("1.37", true)] {
        let mut doctor = crdplane(server.folder(), "doctor --kubeconfig kubeconfig --kubernetes-version");
        let output = doctor.arg(next).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert_eq!(
            (text.contains("NetworkPolicy default/zeros"), output.status.success()),
            (is_named, !is_named),
            "{output:?}"
        );
    }
}
