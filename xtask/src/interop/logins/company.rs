//! Runs `conformance/logins/company.js`: a real OpenID provider, and two scripted webhooks.

use std::fs;

use anyhow::{Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use crdplane_conformance::pki::Authority;
use crdplane_conformance::{Client, Server, wait_until};
use crdplane_object::{Value, value};

use crate::project;
use crate::tools::{self, NODE};

pub struct Company {
    pub url: String,
    pub authority: String,
    server: Server,
    client: Client,
}

impl Company {
    pub fn start() -> Result<Self> {
        let (mut server, authority) = (Server::prepare()?, Authority::new()?);
        let (folder, serving, caller) =
            (server.folder().to_owned(), authority.issue("localhost", None)?, authority.issue("api-server", None)?);
        for (name, pem) in [
            ("ca.crt", &authority.certificate),
            ("tls.crt", &serving.certificate),
            ("tls.key", &serving.key),
            ("caller.crt", &caller.certificate),
            ("caller.key", &caller.key),
        ] {
            fs::write(folder.join(name), pem)?;
        }
        for name in ["package.json", "company.js"] {
            fs::copy(project::path("conformance/logins").join(name), folder.join(name))?;
        }
        let install = ["install", "--silent", "--ignore-scripts", "--no-audit", "--no-fund"];
        project::run(tools::command("npm", &[NODE])?.current_dir(&folder).args(install))?;
        server.spawn(tools::command("node", &[NODE])?.current_dir(&folder).arg("company.js"))?;
        let port = || fs::read_to_string(folder.join("port")).unwrap_or_default();
        wait_until("the provider listens", || {
            ensure!(server.processes[0].0.try_wait()?.is_none(), "the provider has ended:\n{}", server.log_tail());
            Ok(port().ends_with('\n'))
        })?;
        let url = format!("https://127.0.0.1:{}", port().trim());
        let cluster =
            value!({"server": &url, "certificate-authority-data": BASE64_STANDARD.encode(&authority.certificate)});
        fs::write(server.kubeconfig(), value!({"clusters": [{"cluster": cluster}]}).to_string())?;
        Ok(Self { url, authority: authority.certificate, client: server.client()?, server })
    }

    pub fn path(&self, name: &str) -> String {
        self.server.folder().join(name).display().to_string()
    }

    /// Returns its path.
    pub fn write(&self, name: &str, content: &Value) -> Result<String> {
        fs::write(self.path(name), content.to_string())?;
        Ok(self.path(name))
    }

    /// A kubeconfig for the webhook `name`.
    pub fn webhook(&self, name: &str, user: Value) -> Result<String> {
        let cluster = value!({"server": format!("{}/{name}", self.url), "certificate-authority": "ca.crt"});
        let kubeconfig = value!({
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "hook", "cluster": cluster}],
            "users": [{"name": "server", "user": user}],
            "contexts": [{"name": "hook", "context": {"cluster": "hook", "user": "server"}}],
            "current-context": "hook",
        });
        self.write(name, &kubeconfig)
    }

    pub fn ask(&mut self, path: &str, question: &Value) -> Result<Value> {
        let reply = self.client.call("POST", path, Some(question));
        ensure!(reply.status == 200, "{path}: {}\n{}", reply.body(), self.server.log_tail());
        Ok(reply.body())
    }
}
