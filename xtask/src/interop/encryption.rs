//! Encryption at rest on a real etcd: no Secret's bytes in any of its files, and keys that rotate.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_conformance::Server;
use crdplane_object::{Value, value};
use tempfile::TempDir;

use crate::etcd::Cluster;
use crate::project;

const SECRETS: &str = "/api/v1/namespaces/default/secrets";
/// As a Secret stores it, in base64.
const CONTENT: &str = "aHVudGVyMmh1bnRlcjI=";

/// The flag for a configuration with these providers, each of which has one key.
fn configured(folder: &Path, providers: &[&str]) -> Result<String> {
    let provider = |name: &&str| match *name {
        "identity" => value!({"identity": {}}),
        name => value!({name: {"keys": [{"name": "first", "secret": BASE64_STANDARD.encode(format!("{name:32}"))}]}}),
    };
    let rule = value!({"resources": ["secrets"], "providers": providers.iter().map(provider).collect::<Value>()});
    let file =
        value!({"apiVersion": "apiserver.config.k8s.io/v1", "kind": "EncryptionConfiguration", "resources": [rule]});
    let path = folder.join(providers.join("-"));
    fs::write(&path, file.to_string())?;
    Ok(format!("--encryption-provider-config={}", path.display()))
}

fn shows_content(path: &Path) -> Result<bool> {
    let status =
        Command::new("grep").args(["--recursive", "--quiet", "--fixed-strings", CONTENT]).arg(path).status()?;
    ensure!(matches!(status.code(), Some(0 | 1)), "cannot search {}", path.display());
    Ok(status.success())
}

fn ensure_readable(server: &Server) -> Result<()> {
    let list = server.client()?.get(SECRETS).body();
    ensure!(matches!(list["items"].items(), [one] if one["data"]["pin"] == CONTENT), "the Secrets are {list}");
    Ok(())
}

fn write_secrets(server: &Server) -> Result<()> {
    let mut client = server.client()?;
    client.create(SECRETS, &value!({"metadata": {"name": "kept"}, "data": {"pin": CONTENT}}))?;
    client.create(
        SECRETS,
        &value!({"metadata": {"name": "gone", "finalizers": ["example.com/f"]}, "data": {"pin": CONTENT}}),
    )?;
    let path = format!("{SECRETS}/gone");
    let mut held = client.call("DELETE", &path, None).body();
    held.metadata_mut().remove("finalizers");
    client.call("PUT", &path, Some(&held));
    ensure_readable(server)
}

pub fn on_etcd() -> Result<()> {
    let (etcd, shelf, binary) = (Cluster::start(&crate::etcd::oldest()?, 1)?, TempDir::new()?, project::binary()?);
    let servers = format!("--etcd-servers={}", etcd.urls()[0]);
    let flags = |prefix: &str, providers: &[&str]| {
        anyhow::Ok([servers.clone(), format!("--etcd-prefix={prefix}"), configured(shelf.path(), providers)?])
    };
    let serve = |prefix, providers: &[&str]| {
        let data = format!("--data-dir={}", shelf.path().join("keys").display());
        Server::crdplane(binary, &[&flags(prefix, providers)?[..], &[data]].concat())
    };
    let (first, second) = (serve("/a", &["aescbc"])?, serve("/a", &["aescbc", "secretbox"])?);
    write_secrets(&first)?;
    ensure_readable(&second)?;
    drop(first);

    ensure_readable(&serve("/a", &["secretbox", "aescbc"])?)?;
    ensure_readable(&second)?;
    drop(second);
    ensure_readable(&serve("/a", &["secretbox"])?)?;
    for providers in [["aescbc"], ["identity"]] {
        let refusal = serve("/a", &providers).err().map(|error| error.to_string()).unwrap_or_default();
        ensure!(refusal.contains("is encrypted with the secretbox key \"first\""), "with {providers:?}: {refusal}");
    }

    let snapshot = shelf.path().join("snapshot");
    for (action, prefix) in [("save", "/a"), ("restore", "/b")] {
        let flags = flags(prefix, &["aesgcm", "secretbox"])?;
        project::run(Command::new(binary).args(["snapshot", action]).arg(&snapshot).args(flags))?;
    }
    ensure_readable(&serve("/b", &["aesgcm"])?)?;
    ensure!(!shows_content(etcd.folder())? && !shows_content(shelf.path())?, "a Secret rests unencrypted");

    // The search does find a Secret that is not encrypted, and a start with a key encrypts it.
    write_secrets(&serve("/c", &["identity"])?)?;
    ensure!(shows_content(etcd.folder())?, "the search finds nothing");
    ensure_readable(&serve("/c", &["aesgcm", "identity"])?)?;
    ensure_readable(&serve("/c", &["aesgcm"])?)
}
