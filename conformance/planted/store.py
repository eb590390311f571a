"""An operator for Stores. It is sound, unless its argument names one of the bugs to plant."""

import hashlib
import secrets
import sys
import threading
import time

from client import Cache, Client, Object, Refused

BUG = sys.argv[1] if len(sys.argv) > 1 else ""
STORES = "/apis/example.com/v1/namespaces/default/stores"
MAPS = "/api/v1/namespaces/default/configmaps"
SECRETS = "/api/v1/namespaces/default/secrets"
ROLES = "/apis/rbac.authorization.k8s.io/v1/clusterroles"
FINALIZER = "example.com/role"

api, wake = Client(), threading.Event()
stores = Cache(api, STORES, wake.set, relists=BUG != "no-relist")
maps = Cache(api, MAPS, wake.set, relists=True)
last_size: dict[str, int] = {}
session = secrets.token_hex(8)


def child(store: Object, suffix: str, **content: Object) -> Object:
    name, uid = store["metadata"]["name"], store["metadata"]["uid"]
    owner = {"apiVersion": "example.com/v1", "kind": "Store", "name": name, "uid": uid}
    naming = "generateName" if suffix.endswith("-") else "name"
    return {"metadata": {naming: f"{name}-{suffix}", "ownerReferences": [owner]}, **content}


def set_finalizers(store: Object, finalizers: list[str]) -> Object:
    metadata = {"finalizers": finalizers, "resourceVersion": store["metadata"]["resourceVersion"]}
    return api.call("PATCH", f"{STORES}/{store['metadata']['name']}", {"metadata": metadata})


def clean_up(store: Object) -> None:
    if BUG == "finalizer-first":
        set_finalizers(store, [])
    api.call("DELETE", f"{ROLES}/{store['metadata']['name']}-reader", allow=404)
    if BUG != "finalizer-first":
        set_finalizers(store, [])


def keep_password(store: Object, name: str) -> None:
    has_digest = api.call("GET", f"{MAPS}/{name}-digest", allow=404)
    secret = api.call("GET", f"{SECRETS}/{name}-auth", allow=404)
    fresh = child(store, "auth", stringData={"password": secrets.token_hex(8)})
    if not secret or BUG == "creates-twice" and not has_digest:
        secret = api.call("POST", SECRETS, fresh)
    elif BUG == "new-password" and not has_digest:
        secret = api.call("PUT", f"{SECRETS}/{name}-auth", fresh)
    data = {"sha256": hashlib.sha256(secret["data"]["password"].encode()).hexdigest()}
    if not has_digest:
        api.call("POST", MAPS, child(store, "digest", data=data))
    if BUG == "restart-rolls":
        api.call("PATCH", f"{MAPS}/{name}-digest", {"metadata": {"labels": {"session": session}}})


def keep_shards(store: Object, name: str, size: int) -> None:
    listed = api.call("GET", MAPS)["items"]
    existing = [item["metadata"]["name"] for item in listed]
    for index in range(size):
        if f"{name}-shard-{index}" not in existing:
            api.call("POST", MAPS, child(store, f"shard-{index}"))
    surplus = range(size, last_size.get(name, size) if BUG == "remembers-size" else len(existing))
    for shard in (f"{name}-shard-{index}" for index in surplus):
        if shard in existing:
            api.call("DELETE", f"{MAPS}/{shard}", allow=404)
    last_size[name] = size
    known = maps.objects if BUG == "trusts-cache" else existing
    if not any(other.startswith(f"{name}-worker-") for other in known):
        api.call("POST", MAPS, child(store, "worker-"))
        time.sleep(0.2)


def reconcile(name: str) -> None:
    store = stores.objects.get(name) if BUG == "old-view" else api.call("GET", f"{STORES}/{name}", allow=404)
    if not store:
        return
    if "deletionTimestamp" in store["metadata"]:
        return clean_up(store)
    if FINALIZER not in store["metadata"].get("finalizers", []):
        store = set_finalizers(store, [FINALIZER])
    size = store["spec"]["size"]
    is_reported = store.get("status", {}).get("size") == size
    if BUG == "status-first":
        if is_reported:
            return
        api.call("PATCH", f"{STORES}/{name}/status", {"status": {"size": size}})
    if not api.call("GET", f"{ROLES}/{name}-reader", allow=404):
        api.call("POST", ROLES, {"metadata": {"name": f"{name}-reader"}})
    keep_password(store, name)
    keep_shards(store, name, size)
    if not is_reported:
        api.call("PATCH", f"{STORES}/{name}/status", {"status": {"size": size}})
    generation = store["metadata"]["generation"]
    is_behind = store.get("status", {}).get("observedGeneration") != generation
    if is_behind and not (BUG == "observes-once" and is_reported):
        api.call("PATCH", f"{STORES}/{name}/status", {"status": {"observedGeneration": generation}})


while wake.wait():
    wake.clear()
    for each in stores.objects:
        try:
            reconcile(each)
        except Refused as refusal:
            print(f"{each}: {refusal.code}", flush=True)
            if BUG != "no-retry":
                time.sleep(0.1)
                wake.set()
