from pathlib import Path

from kopf.testing import KopfRunner
from kubernetes import client, watch

CRONTABS = ("stable.example.com", "v1", "default", "crontabs")
HANDLERS = str(Path(__file__).with_name("handlers.py"))


def test_the_status_follows_the_spec(crdplane):
    objects = client.CustomObjectsApi()
    with KopfRunner(["run", "--standalone", "--namespace", "default", HANDLERS]) as operator:
        objects.patch_namespaced_custom_object(*CRONTABS, "nightly", {"spec": {"replicas": 3}})
        events = watch.Watch().stream(objects.list_namespaced_custom_object, *CRONTABS, timeout_seconds=60)
        assert any(event["object"].get("status", {}).get("replicas") == 3 for event in events)
    assert operator.exit_code == 0


def test_each_test_has_its_own_server(crdplane):
    nightly = client.CustomObjectsApi().get_namespaced_custom_object(*CRONTABS, "nightly")
    assert nightly["spec"]["replicas"] == 1
