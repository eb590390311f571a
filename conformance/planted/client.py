"""The least of a Kubernetes client that a planted operator needs."""

import base64
import http.client
import json
import os
import re
import ssl
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

Object = dict[str, Any]


class Refused(Exception):
    def __init__(self, code: int) -> None:
        super().__init__(code)
        self.code = code


class Client:
    def __init__(self) -> None:
        config = Path(os.environ["KUBECONFIG"]).read_text()
        fields = dict(re.findall(r'([\w-]+)"?: +"?([^\s",]+)', config))
        pem = {name: base64.b64decode(value) for name, value in fields.items() if name.endswith("-data")}
        self.address = fields["server"].removeprefix("https://")
        self.tls = ssl.create_default_context(cadata=pem["certificate-authority-data"].decode())
        with tempfile.NamedTemporaryFile() as identity:
            Path(identity.name).write_bytes(pem["client-certificate-data"] + pem["client-key-data"])
            self.tls.load_cert_chain(identity.name)
        self.connection = self.connect()

    def connect(self) -> http.client.HTTPSConnection:
        return http.client.HTTPSConnection(self.address, context=self.tls)

    def call(self, method: str, path: str, body: Object | None = None, allow: int = 0) -> Object:
        """Gives an empty object for the status code `allow`."""
        media = "application/merge-patch+json" if method == "PATCH" else "application/json"
        self.connection.request(method, path, json.dumps(body) if body else None, {"Content-Type": media})
        reply = self.connection.getresponse()
        content: Object = json.load(reply)
        if reply.status >= 400 and reply.status != allow:
            raise Refused(reply.status)
        return {} if reply.status == allow else content


class Cache:
    """Lists once, taking any version as client-go does, and then watches."""

    def __init__(self, client: Client, path: str, changed: Callable[[], None], relists: bool) -> None:
        self.connection, self.path, self.changed, self.relists = client.connect(), path, changed, relists
        self.objects: dict[str, Object] = {}
        self.list("resourceVersion=0")
        threading.Thread(target=self.watch, daemon=True).start()

    def list(self, query: str) -> None:
        self.connection.close()
        self.connection.request("GET", f"{self.path}?{query}")
        found = json.load(self.connection.getresponse())
        self.objects = {item["metadata"]["name"]: item for item in found["items"]}
        self.version = found["metadata"]["resourceVersion"]
        self.changed()

    def watch(self) -> None:
        while True:
            self.connection.request("GET", f"{self.path}?watch=true&resourceVersion={self.version}")
            for event in map(json.loads, self.connection.getresponse()):
                if event["type"] == "ERROR":
                    break
                name = event["object"]["metadata"]["name"]
                others = {key: value for key, value in self.objects.items() if key != name}
                self.objects = others if event["type"] == "DELETED" else others | {name: event["object"]}
                self.changed()
            if not self.relists:
                return
            self.list("")
