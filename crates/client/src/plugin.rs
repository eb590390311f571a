//! Credential plugins. kube would run one three times for each client, and a person may have to log in each time.

use std::io::{IsTerminal, stdin};
use std::process::Stdio;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use kube::config::{AuthInfo, ExecConfig, ExecInteractiveMode};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::Error;

/// Puts the plugin's credentials into `user`, and returns when they expire.
pub(crate) async fn log_in(exec: &ExecConfig, user: &mut AuthInfo) -> Result<Option<Timestamp>, Error> {
    let program = exec.command.as_deref().unwrap_or_default();
    let fault = |why: String| Error::Plugin { program: program.to_owned(), why };
    let is_interactive = exec.interactive_mode != Some(ExecInteractiveMode::Never) && stdin().is_terminal();
    let mut request =
        json!({"apiVersion": exec.api_version, "kind": "ExecCredential", "spec": {"interactive": is_interactive}});
    if let Some(cluster) = &exec.cluster {
        request["spec"]["cluster"] = json!(cluster);
    }
    let mut command = Command::new(program);
    command.args(exec.args.iter().flatten()).env("KUBERNETES_EXEC_INFO", request.to_string());
    command.envs(exec.env.iter().flatten().filter_map(|variable| variable.get("name").zip(variable.get("value"))));
    command.stdin(if is_interactive { Stdio::inherit() } else { Stdio::null() }).stdout(Stdio::piped());
    let running = command.spawn().map_err(|error| fault(format!("cannot be started: {error}")))?;
    let output = running.wait_with_output().await.map_err(|error| fault(format!("cannot be read: {error}")))?;
    if !output.status.success() {
        return Err(fault(format!("failed ({})", output.status)));
    }
    let reply: Value = serde_json::from_slice(&output.stdout).map_err(|_| fault("printed no JSON".into()))?;
    let field = |name: &str| reply["status"][name].as_str().filter(|text| !text.is_empty());
    match (field("token"), field("clientCertificateData").zip(field("clientKeyData"))) {
        (None, None) => return Err(fault("gave neither a token nor a certificate".into())),
        (token, identity) => {
            user.token = token.map(|token| token.to_owned().into());
            if let Some((certificate, key)) = identity {
                user.client_certificate_data = Some(BASE64_STANDARD.encode(certificate));
                user.client_key_data = Some(BASE64_STANDARD.encode(key).into());
            }
        }
    }
    let expiry = field("expirationTimestamp").map(str::parse).transpose();
    expiry.map_err(|_| fault("gave an expirationTimestamp that is no time".into()))
}
