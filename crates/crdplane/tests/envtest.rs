//! `crdplane envtest`, and the two stand-ins run as controller-runtime runs them.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};

use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_conformance::pki::Authority;
use crdplane_conformance::{Client, Process, Server};
use crdplane_object::value;
use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::{BINARY, eventually};

const MAPS: &str = "/api/v1/namespaces/default/configmaps";

/// Below the range that the system hands out, so that no other test's connection takes it before it is used.
fn free_port() -> u16 {
    static TRIED: AtomicU16 = AtomicU16::new(0);
    let first = 10_000 + u16::try_from(std::process::id() % 100).unwrap() * 200;
    let mut candidates = std::iter::repeat_with(|| first + TRIED.fetch_add(1, Ordering::Relaxed));
    candidates.find(|port| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok()).unwrap()
}

fn envtest(cache: &Path, path: &Path, flags: &[&str]) -> String {
    let mut command = Command::new(BINARY);
    let output = command.arg("envtest").args(flags).env("XDG_CACHE_HOME", cache).env("PATH", path).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
}

struct Assets {
    folder: PathBuf,
    scratch: TempDir,
}

impl Assets {
    fn new() -> Self {
        let scratch = TempDir::new().unwrap();
        Self { folder: envtest(scratch.path(), scratch.path(), &[]).into(), scratch }
    }

    fn run(&self, program: &str, flags: &[&str]) -> Output {
        Command::new(self.folder.join(program)).args(flags).current_dir(self.scratch.path()).output().unwrap()
    }

    /// The two commands with envtest's own flags, and the server that they are to become.
    fn prepare(&self, data: &str) -> (Server, [Command; 2]) {
        let (server, port) = (Server::prepare().unwrap(), free_port());
        let (url, etcd_url) = (format!("https://127.0.0.1:{port}"), format!("http://127.0.0.1:{}", free_port()));
        let authority = Authority::new().unwrap();
        let serving = authority.issue("localhost", None).unwrap();
        let admin = authority.issue("admin", Some("system:masters")).unwrap();
        let inline = |pem: &str| BASE64_STANDARD.encode(pem);
        let cluster = value!({"server": &*url, "certificate-authority-data": inline(&authority.certificate)});
        let user =
            value!({"client-certificate-data": inline(&admin.certificate), "client-key-data": inline(&admin.key)});
        let kubeconfig = value!({"clusters": [{"cluster": cluster}], "users": [{"user": user}]}).to_string();
        for (name, content) in [
            ("kubeconfig", kubeconfig),
            ("ca.crt", authority.certificate),
            ("apiserver.crt", serving.certificate),
            ("apiserver.key", serving.key),
        ] {
            fs::write(server.folder().join(name), content).unwrap();
        }
        let mut etcd = Command::new(self.folder.join("etcd"));
        etcd.arg("--data-dir").arg(self.scratch.path().join(data)).arg("--listen-peer-urls=http://127.0.0.1:0");
        etcd.args([format!("--advertise-client-urls={etcd_url}"), format!("--listen-client-urls={etcd_url}")]);
        let mut api = Command::new(self.folder.join("kube-apiserver"));
        api.current_dir(server.folder()).env_remove("CRDPLANE_GC").args([
            "--allow-privileged=true",
            "--authorization-mode=RBAC",
            "--bind-address=127.0.0.1",
            "--cert-dir=.",
            "--client-ca-file=ca.crt",
            "--disable-admission-plugins=ServiceAccount",
            &format!("--etcd-servers={etcd_url}"),
            &format!("--secure-port={port}"),
            &format!("--service-account-issuer={url}/"),
            "--service-account-key-file=apiserver.crt",
            "--service-account-signing-key-file=apiserver.key",
            "--service-cluster-ip-range=10.0.0.0/24",
        ]);
        (server, [etcd, api])
    }

    fn start(&self, data: &str, adjust: impl FnOnce(&mut Command) -> &mut Command) -> (Server, Client) {
        let (mut server, [mut etcd, mut api]) = self.prepare(data);
        server.spawn(&mut etcd).unwrap();
        server.spawn(adjust(&mut api)).unwrap();
        server.wait_until_ready().unwrap();
        let client = server.client().unwrap();
        (server, client)
    }
}

fn warnings(server: &Server) -> Vec<String> {
    server
        .log_tail()
        .lines()
        .filter_map(|line| line.strip_prefix("warning: crdplane ignores "))
        .map(Into::into)
        .collect()
}

#[test]
fn the_folder_links_kubectl_when_there_is_one() {
    let scratch = tempfile::Builder::new().prefix("it's a $folder").tempdir().unwrap();
    let (cache, tools) = (scratch.path(), scratch.path().join("tools"));
    let without = PathBuf::from(envtest(cache, &tools, &[]));
    assert_eq!(fs::canonicalize(without.join("etcd")).unwrap(), fs::canonicalize(BINARY).unwrap());
    assert_eq!(without.read_dir().unwrap().count(), 2);

    fs::create_dir(&tools).unwrap();
    symlink("/bin/sh", tools.join("kubectl")).unwrap();
    let with = envtest(cache, &tools, &[]);
    assert_eq!(fs::read_link(format!("{with}/kubectl")).unwrap(), tools.join("kubectl"));
    assert_eq!(envtest(cache, format!("{with}:{}", tools.display()).as_ref(), &[]), with);

    let show = r#"printf '%s\n' "$TEST_ASSET_KUBE_APISERVER" "$TEST_ASSET_ETCD" "$TEST_ASSET_KUBECTL""#;
    let shown = Command::new("sh").arg("-c").arg(format!("{}\n{show}", envtest(cache, &tools, &["--env"]))).output();
    assert_eq!(shown.unwrap().stdout, format!("{with}/kube-apiserver\n{with}/etcd\n{with}/kubectl\n").into_bytes());
}

#[test]
fn help_succeeds_and_offers_no_insecure_port() {
    let assets = Assets::new();
    for program in ["etcd", "kube-apiserver"] {
        let output = assets.run(program, &["--help"]);
        let text = String::from_utf8(output.stdout).unwrap();
        assert!(output.status.success() && text.contains(program) && !text.contains("insecure-port"), "{text}");
    }
    assert!(assets.run("kube-apiserver", &["--version"]).stdout.starts_with(b"Kubernetes v1.37."));
}

#[test]
fn a_wrong_flag_is_named() {
    let assets = Assets::new();
    for (program, flag, named) in [
        ("kube-apiserver", "--secure-port=high", r#""high" for --secure-port"#),
        ("kube-apiserver", "--secure-port=1", "--etcd-servers is required"),
        ("kube-apiserver", "operand", r#"not "operand""#),
        ("etcd", "--listen-client-urls=https://127.0.0.1:1", "expected http://HOST:PORT"),
    ] {
        let output = assets.run(program, &[flag]);
        assert!(
            output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains(named),
            "{output:?}"
        );
    }
}

#[test]
fn data_lasts_as_long_as_the_data_folder() {
    let assets = Assets::new();
    let (mut server, mut client) = assets.start("kept", |api| api);
    assert_eq!(client.call("POST", MAPS, Some(&value!({"metadata": {"name": "a"}}))).status, 201);
    assert_eq!(warnings(&server), [""; 0]);
    for Process(child) in server.processes.iter_mut().rev() {
        kill_process(Pid::from_child(child), Signal::TERM).unwrap();
        assert!(child.wait().unwrap().success());
    }
    for (data, status) in [("kept", 200), ("other", 404)] {
        let (_server, mut client) = assets.start(data, |api| api);
        assert_eq!(client.get(&format!("{MAPS}/a")).status, status);
    }
}

#[test]
fn each_flag_without_effect_gets_one_line() {
    let flags = [
        "--profiling",
        "--feature-gates=WatchList=true",
        "--feature_gates",
        "CBORServingAndStorage=true",
        "--authorization-mode=Node",
        "-v=1",
    ];
    let assets = Assets::new();
    let (server, _) = assets.start("data", |api| api.args(flags));
    assert_eq!(warnings(&server), ["--authorization-mode=Node", "--profiling"]);
    assert_eq!(server.log_tail().matches("does not implement --feature-gates=").count(), 1);
    assert!(server.log_tail().contains("--feature-gates=CBORServingAndStorage=true"));
}

#[test]
fn plugins_and_apis_are_chosen_as_far_as_they_exist() {
    let assets = Assets::new();
    let (server, mut client) = assets.start("data", |api| {
        api.arg("--enable-admission-plugins=NodeRestriction,AlwaysPullImages");
        api.arg("--runtime-config=policy/v1=false,batch/v1/jobs=false,apps/v1,api/alpha=false,api/beta=true")
    });
    assert_eq!(warnings(&server), ["--enable-admission-plugins=NodeRestriction"]);
    assert!(server.log_tail().contains("does not serve all of --runtime-config=api/beta"));
    for (path, status) in [("policy", 404), ("batch/v1/jobs", 404), ("batch/v1/cronjobs", 200), ("apps/v1", 200)] {
        assert_eq!(client.get(&format!("/apis/{path}")).status, status, "{path}");
    }
}

#[test]
fn nothing_is_collected_unless_asked_for() {
    let assets = Assets::new();
    let litter = |collect| {
        let (server, mut client) = assets.start(collect, |api| api.env("CRDPLANE_GC", collect));
        let owner = value!({"apiVersion": "v1", "kind": "ConfigMap", "name": "gone", "uid": "1"});
        let orphan = value!({"metadata": {"name": "a", "ownerReferences": [owner]}});
        assert_eq!(client.call("POST", MAPS, Some(&orphan)).status, 201);
        assert_eq!(client.call("POST", "/api/v1/namespaces", Some(&value!({"metadata": {"name": "b"}}))).status, 201);
        assert_eq!(client.call("DELETE", "/api/v1/namespaces/b", None).status, 200);
        (server, client)
    };
    let statuses =
        |client: &mut Client| [client.get(&format!("{MAPS}/a")).status, client.get("/api/v1/namespaces/b").status];
    let ((_first, mut untouched), (_second, mut collected)) = (litter("0"), litter("1"));
    eventually("both are collected", || statuses(&mut collected) == [404, 404]);
    assert_eq!(statuses(&mut untouched), [200, 200]);
}

#[test]
fn a_certificate_is_made_when_the_folder_has_none() {
    let assets = Assets::new();
    let (mut server, [mut etcd, mut api]) = assets.prepare("data");
    server.spawn(&mut etcd).unwrap();
    server.spawn(api.args(["--cert-dir=new"])).unwrap();
    eventually("it listens", || server.log_tail().contains("is listening"));
    let mut kubeconfig = crdplane_object::json::parse(&fs::read(server.kubeconfig()).unwrap()).unwrap();
    let made = BASE64_STANDARD.encode(fs::read(server.folder().join("new/apiserver.crt")).unwrap());
    let url = kubeconfig["clusters"][0]["cluster"]["server"].clone();
    kubeconfig.set("clusters", value!([{"cluster": {"server": url, "certificate-authority-data": made}}]));
    fs::write(server.kubeconfig(), kubeconfig.to_string()).unwrap();
    assert_eq!(server.client().unwrap().get(MAPS).status, 200);
}

#[test]
fn neither_outlives_a_killed_parent() {
    let assets = Assets::new();
    let (server, commands) = assets.prepare("data");
    let parents = commands.map(|command| {
        let mut shell = Command::new("sh");
        shell.args(["-c", r#""$@" & wait"#, "sh"]).arg(command.get_program()).args(command.get_args());
        Process(shell.current_dir(server.folder()).stderr(Stdio::piped()).spawn().unwrap())
    });
    let [mut etcd, mut api] = parents;
    let [etcd_log, mut api_log] = [&mut etcd, &mut api].map(|parent| BufReader::new(parent.0.stderr.take().unwrap()));
    assert!(api_log.by_ref().lines().any(|line| line.unwrap().contains("is listening")));
    drop((etcd, api));
    // A pipe ends when the last process that holds it does.
    let readers = [etcd_log, api_log].map(|log| std::thread::spawn(move || log.lines().count()));
    eventually("both have ended", || readers.iter().all(|reader| reader.is_finished()));
}

#[test]
fn fifty_run_at_once() {
    let assets = Assets::new();
    let mut servers = Vec::new();
    for number in 0..50 {
        let (mut server, commands) = assets.prepare(&number.to_string());
        for mut command in commands {
            server.spawn(&mut command).unwrap();
        }
        servers.push(server);
    }
    for server in &mut servers {
        server.wait_until_ready().unwrap();
        let mut client = server.client().unwrap();
        assert_eq!(client.call("POST", MAPS, Some(&value!({"metadata": {"name": "same"}}))).status, 201);
    }
}

#[test]
fn variables_give_an_unedited_suite_a_report_a_kubeconfig_and_faults() {
    let assets = Assets::new();
    let [report, kubeconfig] = ["{pid}.json", "inside"].map(|name| assets.scratch.path().join(name));
    let (mut server, mut client) = assets.start("data", |api| {
        api.env("CRDPLANE_REPORT", &report).env("CRDPLANE_KUBECONFIG", &kubeconfig);
        api.env("CRDPLANE_FLAGS", "--fault=429,type=configmaps")
    });
    let serving = BASE64_STANDARD.encode(fs::read(server.folder().join("apiserver.crt")).unwrap());
    assert!(fs::read_to_string(kubeconfig).unwrap().contains(&serving[..600]));
    let map = value!({"metadata": {"name": "a"}, "dta": {}});
    assert_eq!([(); 2].map(|()| client.call("POST", MAPS, Some(&map)).status), [429, 201]);
    server.terminate().unwrap();
    let report = fs::read_to_string(report.with_file_name(format!("{}.json", server.processes[1].0.id()))).unwrap();
    assert!(report.contains("writes dta to configmaps, and the server drops it"), "{report}");
}
