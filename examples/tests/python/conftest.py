import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from kubernetes import client, config

CRDS = Path(__file__).parents[2] / "crontab.yaml"


@pytest.fixture
def api(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[client.ApiClient]:
    """A client of a fresh server, which is also the only cluster that the code under test can find."""
    kubeconfig = str(tmp_path / "kubeconfig")
    monkeypatch.setenv("KUBECONFIG", kubeconfig)
    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)  # In a Pod, clients prefer the Pod's cluster.
    for name, module in list(sys.modules.items()):  # The official clients read KUBECONFIG only when imported.
        if name.startswith("kubernetes") and "KUBE_CONFIG_DEFAULT_LOCATION" in vars(module):
            monkeypatch.setattr(module, "KUBE_CONFIG_DEFAULT_LOCATION", kubeconfig)
    flags = ["--in-memory", "--listen", "127.0.0.1:0", "--write-kubeconfig", kubeconfig, "--apply", CRDS]
    with subprocess.Popen(["crdplane", "serve", *flags], stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout and server.stdout.readline(), "crdplane did not start"  # One line when it is ready.
            config.load_kube_config(kubeconfig)
            yield client.ApiClient()
        finally:
            server.terminate()
