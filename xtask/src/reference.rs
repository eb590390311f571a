//! Kubernetes' own control plane on loopback: the reference that crdplane is held against.

use std::ffi::OsString;
use std::fs;
use std::net::TcpListener;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_conformance::Server;
use crdplane_conformance::pki::Authority;
use crdplane_object::{Gate, Release, value};

use crate::tools::{self, HELM, KUBECTL};
use crate::{kubernetes, project};

const API_SERVER_FLAGS: [&str; 13] = [
    "--bind-address=127.0.0.1",
    "--advertise-address=127.0.0.1",
    "--endpoint-reconciler-type=none",
    // Keeps the server from dialling a Service's cluster IP.
    "--enable-aggregator-routing",
    "--tls-cert-file=server.crt",
    "--tls-private-key-file=server.key",
    "--client-ca-file=ca.crt",
    "--service-cluster-ip-range=10.0.0.0/24",
    "--allow-privileged",
    "--disable-admission-plugins=ServiceAccount",
    "--service-account-issuer=https://localhost",
    "--service-account-key-file=server.crt",
    "--service-account-signing-key-file=server.key",
];

pub fn free_port() -> Result<u16> {
    Ok(TcpListener::bind("127.0.0.1:0")?.local_addr()?.port())
}

/// The command for a single etcd with its data in `folder`, and its URL.
pub fn etcd(program: &Path, folder: &Path) -> Result<(Command, String)> {
    let [client, peer] = [free_port()?, free_port()?].map(|port| format!("http://127.0.0.1:{port}"));
    let mut etcd = Command::new(program);
    etcd.arg("--data-dir").arg(folder.join("etcd"));
    etcd.args(["--listen-client-urls", &client, "--advertise-client-urls", &client]);
    etcd.args(["--listen-peer-urls", &peer, "--initial-advertise-peer-urls", &peer]);
    etcd.arg(format!("--initial-cluster=default={peer}"));
    // Without this, etcd 3.4 leaves a watch that names no resourceVersion waiting until it fails.
    etcd.env("ETCD_EXPERIMENTAL_WATCH_PROGRESS_NOTIFY_INTERVAL", "1s");
    Ok((etcd, client))
}

/// Starts that etcd, and kube-apiserver with `flags` added.
pub fn start_api_server(etcd_program: &Path, flags: &[&str]) -> Result<Server> {
    api_server(kubernetes::chosen()?, etcd_program, flags)
}

pub fn api_server(release: Release, etcd_program: &Path, flags: &[&str]) -> Result<Server> {
    let (mut server, port) = (Server::prepare()?, free_port()?);
    write_credentials(&server, port)?;
    let (mut etcd, etcd_url) = etcd(etcd_program, server.folder())?;
    let mut api_server = kubernetes::command(release, "kube-apiserver")?;
    api_server.current_dir(server.folder()).args(API_SERVER_FLAGS);
    api_server.args([format!("--etcd-servers={etcd_url}"), format!("--secure-port={port}")]).args(flags);
    if !flags.iter().any(|flag| flag.starts_with("--authorization-")) {
        api_server.arg("--authorization-mode=RBAC");
    }
    server.spawn(&mut etcd)?;
    server.spawn(&mut api_server)?;
    server.wait_until_ready()?;
    Ok(server)
}

/// [`start_api_server`], and the controllers whose work crdplane does too.
pub fn start(flags: &[&str]) -> Result<Server> {
    start_release(kubernetes::chosen()?, flags)
}

pub fn start_release(release: Release, flags: &[&str]) -> Result<Server> {
    let mut server = api_server(release, &kubernetes::etcd(release)?, flags)?;
    // The oldest needs no build, and lacks only this controller.
    let (needed, migrator) = if release.has(Gate::StorageVersionMigrator) {
        (release, ",storage-version-migrator-controller")
    } else {
        (Release::OLDEST, "")
    };
    let mut controllers = kubernetes::command(needed, "kube-controller-manager")?;
    controllers.arg("--kubeconfig").arg(server.kubeconfig());
    controllers.args(["--secure-port=0", "--leader-elect=false", "--kube-api-qps=200"]);
    server.spawn(
        controllers.arg(format!("--controllers=garbagecollector,namespace,clusterrole-aggregation{migrator}")),
    )?;
    Ok(server)
}

fn write_credentials(server: &Server, port: u16) -> Result<()> {
    let authority = Authority::new()?;
    let (serving, admin) = (authority.issue("localhost", None)?, authority.issue("admin", Some("system:masters"))?);
    let inline = |pem: &str| BASE64_STANDARD.encode(pem);
    let cluster = value!({"server": format!("https://127.0.0.1:{port}"), "certificate-authority-data": inline(&authority.certificate)});
    let user = value!({"client-certificate-data": inline(&admin.certificate), "client-key-data": inline(&admin.key)});
    let kubeconfig = value!({
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "reference",
        "clusters": [{"name": "reference", "cluster": cluster}],
        "users": [{"name": "admin", "user": user}],
        "contexts": [{"name": "reference", "context": {"cluster": "reference", "user": "admin"}}],
    });
    fs::write(server.kubeconfig(), kubeconfig.to_string())?;
    for (name, pem) in
        [("ca.crt", authority.certificate), ("server.crt", serving.certificate), ("server.key", serving.key)]
    {
        fs::write(server.folder().join(name), pem)?;
    }
    Ok(())
}

/// `cargo xtask reference -- COMMAND`.
pub fn run(command: &[OsString]) -> Result<()> {
    let (program, arguments) = command.split_first().context("give a command after --")?;
    let mut command = tools::command(program, &[KUBECTL, HELM])?;
    let server = start(&[])?;
    project::run(command.args(arguments).env("KUBECONFIG", server.kubeconfig()))
}
