//! The stand-in for kube-apiserver.

use std::fs::{self, File};
use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::process::ExitCode;
use std::str::FromStr;

use crdplane_server::{Config, KeyPairFiles, ReleaseChoice, Storage, git_version};

use super::flags::{self, Flag, last};
use super::translate::translate;
use super::{FOUND_RELEASE, NAMED_RELEASE, Parent, etcd};
use crate::failure::{Failure, Outcome};
use crate::fault_flags::FaultFlags;
use crate::release_flags::from_variable;
use crate::reported::Reported;

/// envtest searches this for `--insecure-port`, and passes that flag if it is here.
pub const HELP: &str = "crdplane, standing in for kube-apiserver under envtest.

It takes kube-apiserver's flags and those of `crdplane serve`, and warns of each that has no effect.
With CRDPLANE_GC=1 it collects garbage and finishes the deletion of namespaces.
CRDPLANE_FLAGS adds flags. CRDPLANE_REPORT, CRDPLANE_ROLES and CRDPLANE_KUBECONFIG set --report, --roles and --write-kubeconfig.";

const COLLECT: &str = "CRDPLANE_GC";
const MORE_FLAGS: &str = "CRDPLANE_FLAGS";
const NAMED: [(&str, &str); 3] =
    [("CRDPLANE_REPORT", "report"), ("CRDPLANE_ROLES", "roles"), ("CRDPLANE_KUBECONFIG", "write-kubeconfig")];
const DEFAULT_PORT: u16 = 6443;

pub fn run(mut flags: Vec<Flag>, parent: Parent) -> Outcome {
    flags.extend(from_environment()?);
    crate::runtime::block_on(async {
        let mut stop = std::pin::pin!(parent.or_signal()?);
        let reported = tokio::select! {
            reported = start(&flags) => reported?,
            () = &mut stop => return Ok(ExitCode::SUCCESS),
        };
        let version = git_version(reported.server.pipeline().cluster().release());
        tracing::info!("{version} is listening on {}", reported.server.url());
        stop.await;
        reported.finish(ExitCode::SUCCESS).await
    })
}

pub fn version() -> String {
    let choice = release_of_folder();
    format!("Kubernetes {}", git_version(choice.named.or_else(from_variable).unwrap_or(choice.preferred)))
}

/// What `crdplane envtest` left beside this program.
fn release_of_folder() -> ReleaseChoice {
    let read = |name| {
        let link = Path::new(&std::env::args_os().next()?).with_file_name(name);
        fs::read_link(link).ok()?.to_str()?.parse().ok()
    };
    ReleaseChoice {
        named: read(NAMED_RELEASE),
        preferred: read(FOUND_RELEASE).unwrap_or_default(),
        ..Default::default()
    }
}

async fn start(flags: &[Flag]) -> Result<Reported, Failure> {
    let collects = collects()?;
    let host = parsed::<IpAddr>(flags, "bind-address", "an IP address")?.unwrap_or(Ipv4Addr::LOCALHOST.into());
    let listen = SocketAddr::new(host, parsed(flags, "secure-port", "a port")?.unwrap_or(DEFAULT_PORT));
    let etcd_url = last(flags, "etcd-servers").and_then(|urls| urls.items().next());
    let folder = etcd::folder_of(etcd_url.ok_or_else(|| Failure::wrong_usage("--etcd-servers is required"))?).await?;

    let server_flags = translate(flags, folder.is_none())?;
    server_flags.log.install();
    let storage = folder.map_or(Storage::Memory, |path| Storage::Folder { path, synced: false });
    let mut config =
        server_flags.configure(Config { storage, listen, release: release_of_folder(), ..Config::default() });
    config.paces_lists = true;
    config.collect_garbage &= collects;
    config.delete_namespaces &= collects;
    if let (None, Some(folder)) = (&config.serving_certificate, last(flags, "cert-dir")) {
        let cannot = |error| Failure::could_not_run(format!("cannot write a certificate in {}: {error}", folder.value));
        config.serving_certificate = Some(certificate_in(Path::new(&folder.value), host).map_err(cannot)?);
    }
    config.kubeconfig_file.clone_from(&server_flags.write_kubeconfig);
    let rules = flags.iter().filter(|flag| flag.name == "fault").map(|flag| flag.value.parse());
    config.faults = FaultFlags { fault: rules.collect::<Result<_, _>>().map_err(Failure::wrong_usage)? }.faults();
    Reported::start(config, &server_flags.report).await
}

/// The flags that the environment adds. A suite starts many servers, so `{pid}` gives each a file of its own.
fn from_environment() -> Result<Vec<Flag>, Failure> {
    let read = |name: &str| std::env::var(name).unwrap_or_default().replace("{pid}", &std::process::id().to_string());
    let mut flags = flags::parse(read(MORE_FLAGS).split_whitespace().map(Into::into))?;
    let named = NAMED.iter().map(|(variable, flag)| Flag { name: (*flag).into(), value: read(variable) });
    flags.extend(named.filter(|flag| !flag.value.is_empty()));
    Ok(flags)
}

fn collects() -> Result<bool, Failure> {
    let value = std::env::var_os(COLLECT).unwrap_or_default();
    match value.to_str() {
        Some("1" | "true") => Ok(true),
        Some("" | "0" | "false") => Ok(false),
        _ => Err(Failure::wrong_usage(format!("{COLLECT} must be 1 or 0, not {value:?}"))),
    }
}

fn parsed<T: FromStr>(flags: &[Flag], name: &str, expected: &str) -> Result<Option<T>, Failure> {
    last(flags, name).map(|flag| flag.value.parse().map_err(|_| flag.invalid(expected))).transpose()
}

/// The pair that envtest put there. Without one, kube-apiserver signs its own, and clients read it from there.
fn certificate_in(folder: &Path, host: IpAddr) -> Result<KeyPairFiles, Box<dyn std::error::Error>> {
    let files = KeyPairFiles { certificate: folder.join("apiserver.crt"), key: folder.join("apiserver.key") };
    if !files.certificate.exists() && !files.key.exists() {
        let made = rcgen::generate_simple_self_signed(["localhost".into(), "127.0.0.1".into(), host.to_string()])?;
        fs::create_dir_all(folder)?;
        let mut key = File::options().write(true).create_new(true).mode(0o600).open(&files.key)?;
        key.write_all(made.signing_key.serialize_pem().as_bytes())?;
        fs::write(&files.certificate, made.cert.pem())?;
    }
    Ok(files)
}
