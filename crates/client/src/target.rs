//! Finding the kubeconfig, and the cluster in it.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{env, fs};

use base64::prelude::{BASE64_STANDARD, Engine};
use kube::Config;
use kube::config::{Cluster, Context, Kubeconfig, KubeconfigError, NamedCluster};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;

use crate::{Error, proxy};

/// Which cluster to talk to, in kubectl's terms.
#[derive(Debug, Clone, Default)]
pub struct Target {
    /// Otherwise `KUBECONFIG`, then `~/.kube/config`, then the Pod's service account.
    pub kubeconfig: Option<PathBuf>,
    pub context: Option<String>,
}

impl Target {
    /// The settings for a client. kube's own loader is not used: it reads the proxy variables unlike kubectl.
    pub fn config(&self) -> Result<Config, Error> {
        // A kubeconfig that was asked for and is missing must not fall back to whichever cluster this runs in.
        let is_implicit = self.kubeconfig.is_none() && self.context.is_none() && listed_files().is_empty();
        if is_implicit
            && !home_file().is_some_and(|file| file.exists())
            && let Ok(mut config) = Config::incluster()
        {
            config.proxy_url = proxy::choose(None, &config.cluster_url, |name| env::var(name).ok())?;
            return Ok(config);
        }
        let file = self.read()?;
        let (context, entry) = self.select(&file)?;
        let cluster = entry.cluster.clone().unwrap_or_default();
        let server = cluster.server.as_deref().ok_or_else(|| fault("its cluster has no server"))?;
        let server = if server.contains("://") { server.to_owned() } else { format!("https://{server}") };
        let mut config = Config::new(server.parse().map_err(|_| fault("its server is not a URL"))?);
        if let Some(name) = context.user.as_ref().filter(|name| !name.is_empty()) {
            let user = file.auth_infos.iter().find(|user| user.name == *name);
            let user = user.ok_or_else(|| fault(format!("it has no user {name:?}")))?;
            config.auth_info = user.auth_info.clone().unwrap_or_default();
        }
        if let Some(exec) = config.auth_info.exec.as_mut().filter(|exec| exec.provide_cluster_info) {
            exec.cluster = Some((&cluster).try_into().map_err(fault)?);
        }
        if let Some(namespace) = context.namespace.as_ref().filter(|name| !name.is_empty()) {
            config.default_namespace.clone_from(namespace);
        }
        config.root_cert = authorities(&cluster)?;
        config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or_default();
        config.proxy_url = proxy::choose(cluster.proxy_url, &config.cluster_url, |name| env::var(name).ok())?;
        config.tls_server_name = cluster.tls_server_name;
        Ok(config)
    }

    /// The kubeconfig's entry for the cluster, which holds no credential.
    pub fn cluster(&self) -> Result<NamedCluster, Error> {
        Ok(self.select(&self.read()?)?.1.clone())
    }

    fn select<'a>(&self, file: &'a Kubeconfig) -> Result<(&'a Context, &'a NamedCluster), Error> {
        let name = self.context.as_ref().or(file.current_context.as_ref());
        let name = name.ok_or_else(|| fault("it has no current context"))?;
        let context = file.contexts.iter().find(|entry| entry.name == *name).and_then(|entry| entry.context.as_ref());
        let context = context.ok_or_else(|| fault(format!("it has no context {name:?}")))?;
        let cluster = file.clusters.iter().find(|entry| entry.name == context.cluster);
        Ok((context, cluster.ok_or_else(|| fault(format!("it has no cluster {:?}", context.cluster)))?))
    }

    fn read(&self) -> Result<Kubeconfig, Error> {
        if let Some(path) = &self.kubeconfig {
            return read_file(path);
        }
        let listed = listed_files();
        let Some(first) = listed.first() else {
            return read_file(&home_file().ok_or_else(|| fault("neither KUBECONFIG nor HOME is set"))?);
        };
        let mut present = listed.iter().filter(|path| !matches!(path.try_exists(), Ok(false)));
        let start = read_file(present.next().unwrap_or(first))?;
        present.try_fold(start, |merged, path| merged.merge(read_file(path)?).map_err(fault))
    }
}

fn listed_files() -> Vec<PathBuf> {
    let list = env::var_os("KUBECONFIG").unwrap_or_default();
    env::split_paths(&list).filter(|path| !path.as_os_str().is_empty()).collect()
}

fn home_file() -> Option<PathBuf> {
    Some(env::home_dir()?.join(".kube/config"))
}

fn read_file(path: &Path) -> Result<Kubeconfig, Error> {
    let mut file = Kubeconfig::read_from(path).map_err(|error| {
        // The parser's own words quote the file, with its tokens.
        let why = match error {
            KubeconfigError::Parse(error) => match error.location() {
                Some(place) => format!("cannot be parsed at line {}, column {}", place.line(), place.column()),
                None => "cannot be parsed".to_owned(),
            },
            other => other.to_string(),
        };
        fault(format!("{}: {why}", path.display()))
    })?;
    // kubectl writes an empty one, which must not hide that of a later file.
    file.current_context.take_if(|name| name.is_empty());
    Ok(file)
}

fn authorities(cluster: &Cluster) -> Result<Option<Vec<Vec<u8>>>, Error> {
    let unusable = |error: &dyn Display| fault(format!("its certificate authority cannot be read: {error}"));
    let [data, path] = [&cluster.certificate_authority_data, &cluster.certificate_authority]
        .map(|setting| setting.as_ref().filter(|text| !text.is_empty()));
    let pem = match (data, path) {
        (Some(data), _) => BASE64_STANDARD.decode(data.replace(['\r', '\n'], "")).map_err(|error| unusable(&error))?,
        (None, Some(path)) => fs::read(path).map_err(|error| unusable(&format!("{path}: {error}")))?,
        (None, None) => return Ok(None),
    };
    let certificates = CertificateDer::pem_slice_iter(&pem).map(|found| found.map(|der| der.to_vec()));
    certificates.collect::<Result<_, _>>().map(Some).map_err(|error| unusable(&error))
}

fn fault(why: impl Display) -> Error {
    Error::Kubeconfig(why.to_string())
}
