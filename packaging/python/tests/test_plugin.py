"""The fixture, in a process whose own kubeconfig names another cluster."""

import subprocess

import pytest
from crdplane import Server, ServerError
from kubernetes import client, config

config.load_kube_config()
OWN = client.Configuration.get_default_copy().host


def loaded_by(load):
    configuration = client.Configuration()
    load(client_configuration=configuration)
    return configuration.host


def test_every_default_reaches_the_test_server(crdplane):
    hosts = {
        client.CoreV1Api().api_client.configuration.host,
        config.new_client_from_config().configuration.host,
        loaded_by(config.load_kube_config),
        loaded_by(config.load_config),
        subprocess.check_output(["kubectl", "config", "view", "-o=jsonpath={..server}"], text=True),
    }
    assert len(hosts) == 1 and OWN not in hosts
    assert hosts.pop() in crdplane.kubeconfig.read_text()
    with pytest.raises(config.ConfigException):
        config.load_incluster_config()


def test_other_tests_keep_their_cluster():
    assert client.CoreV1Api().api_client.configuration.host == loaded_by(config.load_kube_config) == OWN


@pytest.mark.crdplane("--fault", "500,type=configmaps")
def test_a_marker_adds_flags(crdplane):
    with pytest.raises(client.ApiException, match="500"):
        client.CoreV1Api().create_namespaced_config_map("default", {"metadata": {"name": "a"}})


def test_a_server_that_cannot_start_says_why(capfd):
    with pytest.raises(ServerError):
        Server("--apply", "missing.yaml")
    assert "missing.yaml" in capfd.readouterr().err
