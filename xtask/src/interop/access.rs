//! Access control and the scale subresource, with Kubernetes' own programs.

use anyhow::{Result, ensure};
use crdplane_conformance::wait_until;
use crdplane_conformance::walk::{RECORDING, walk};
use crdplane_object::{Release, value};

use crate::tools::KUBERNETES;
use crate::{project, reference};

fn walk_of_reference() -> Result<String> {
    let server = reference::start(&[])?;
    walk(&server, &std::fs::read_to_string(server.folder().join("server.key"))?, "")
}

pub fn record_walk() -> Result<()> {
    Ok(std::fs::write(project::path(RECORDING), walk_of_reference()?)?)
}

pub fn walk_on_reference() -> Result<()> {
    let is_current = std::fs::read_to_string(project::path(RECORDING))? == walk_of_reference()?;
    ensure!(is_current, "{RECORDING} is stale: run `cargo xtask access-walk`");
    Ok(())
}

/// Each controller runs under its own service account, and so under its default role.
pub fn controller_manager() -> Result<()> {
    // The packaged one needs no build, and asks for the roles of its own release.
    let mut server = project::serve(&[
        &format!("--kubernetes-version={}", Release::OLDEST),
        "--apply",
        &project::path("examples/crontab.yaml").to_string_lossy(),
    ])?;
    let mut manager = KUBERNETES.command("kube-controller-manager")?;
    manager.arg("--kubeconfig").arg(server.kubeconfig());
    server.spawn(manager.args(["--secure-port=0", "--use-service-account-credentials"]))?;

    let mut client = server.client()?;
    let template =
        value!({"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [{"name": "web", "image": "web"}]}});
    client.create(
        "/apis/apps/v1/namespaces/default/deployments",
        &value!({
            "metadata": {"name": "web"},
            "spec": {"replicas": 3, "selector": {"matchLabels": {"app": "web"}}, "template": template},
        }),
    )?;
    let target = value!({"apiVersion": "stable.example.com/v1", "kind": "CronTab", "name": "nightly"});
    client.create(
        "/apis/autoscaling/v2/namespaces/default/horizontalpodautoscalers",
        &value!({
            "metadata": {"name": "nightly"},
            "spec": {"scaleTargetRef": target, "minReplicas": 4, "maxReplicas": 6},
        }),
    )?;
    let outcome = wait_until("there are three Pods and the CronTab has four replicas", || {
        let pods = client.get("/api/v1/namespaces/default/pods?labelSelector=app%3Dweb").body();
        let crontab = client.get("/apis/stable.example.com/v1/namespaces/default/crontabs/nightly").body();
        Ok(pods["items"].items().len() == 3 && crontab["spec"]["replicas"].as_i64() == Some(4))
    });
    outcome.map_err(|error| error.context(server.log_tail()))
}
