//! kube-controller-manager, which writes a policy's status in a cluster, checks a policy's types on crdplane too.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use crdplane_object::value;

use crate::kubernetes;
use crate::project;

const POLICIES: &str = "/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies";
const PATIENCE: Duration = Duration::from_secs(120);

pub fn check() -> Result<()> {
    let mut server = project::serve(&[])?;
    let mut controller = kubernetes::command(kubernetes::chosen()?, "kube-controller-manager")?;
    controller.arg("--kubeconfig").arg(server.kubeconfig()).args(["--secure-port=0", "--leader-elect=false"]);
    server.spawn(controller.arg("--controllers=validatingadmissionpolicy-status-controller"))?;

    let rule =
        value!({"apiGroups": ["apps"], "apiVersions": ["v1"], "resources": ["deployments"], "operations": ["CREATE"]});
    let validations = value!([{"expression": "object.spec.replicas > 1"}, {"expression": "object.replicas > 1"}]);
    let spec = value!({"matchConstraints": {"resourceRules": [rule]}, "validations": validations});
    let mut client = server.client()?;
    let mut policy = client.call("POST", POLICIES, Some(&value!({"metadata": {"name": "typo"}, "spec": spec}))).body();
    let start = Instant::now();
    while policy["status"]["observedGeneration"].is_null() {
        ensure!(start.elapsed() < PATIENCE, "no status was written: {policy}\n{}", server.log_tail());
        std::thread::sleep(Duration::from_millis(100));
        policy = client.get(&format!("{POLICIES}/typo")).body();
    }
    let is_expected = matches!(policy["status"]["typeChecking"]["expressionWarnings"].items(), [only]
        if only["fieldRef"] == "spec.validations[1].expression" && only["warning"].text().contains("undefined field 'replicas'"));
    ensure!(is_expected, "the status is {}", policy["status"]);
    Ok(())
}
