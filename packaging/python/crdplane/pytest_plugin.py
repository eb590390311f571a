"""The fixture `crdplane`."""

import asyncio
import inspect
import os
import shlex
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from types import ModuleType

import pytest

from .server import Server

OFFICIAL_CLIENTS = ("kubernetes", "kubernetes.aio", "kubernetes_asyncio")
LOCATION = "KUBE_CONFIG_DEFAULT_LOCATION"


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("crdplane_apply", "files and folders that each test's server starts with", type="paths")
    parser.addini("crdplane_flags", "more flags of `crdplane run` for each test's server")


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "crdplane(*flags): more flags of `crdplane run` for this test's server")


def client_modules() -> list[ModuleType]:
    return [module for name, module in list(sys.modules.items()) if name.partition(".")[0] in OFFICIAL_CLIENTS]


def point_clients_at(kubeconfig: str) -> None:
    """The official clients read KUBECONFIG once, when they are imported."""
    for module in client_modules():
        if LOCATION in vars(module):
            setattr(module, LOCATION, kubeconfig)


def replace_loaded_defaults(patch: pytest.MonkeyPatch, kubeconfig: str) -> None:
    """A module may have loaded the user's own kubeconfig when it was imported."""
    for name in OFFICIAL_CLIENTS:
        client, config = sys.modules.get(f"{name}.client"), sys.modules.get(f"{name}.config")
        if client and config:
            patch.setattr(client.Configuration, "_default", None)
            patch.setattr(client.ApiClient, "_default", None, raising=False)
            loading = config.load_kube_config(kubeconfig)
            if inspect.iscoroutine(loading):
                # This thread may have an event loop of its own.
                with ThreadPoolExecutor() as other_thread:
                    other_thread.submit(asyncio.run, loading).result()


@pytest.fixture
def crdplane(request: pytest.FixtureRequest) -> Iterator[Server]:
    """A fresh server, which is also the only cluster that the code under test can find."""
    flags = [f"--apply={path}" for path in request.config.getini("crdplane_apply")]
    flags += shlex.split(request.config.getini("crdplane_flags"))
    flags += [flag for marker in request.node.iter_markers("crdplane") for flag in marker.args]
    server = Server(*flags)
    kubeconfig = str(server.kubeconfig)
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("KUBECONFIG", kubeconfig)
            # In a Pod, clients prefer the Pod's cluster.
            patch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
            patch.delenv("KUBERNETES_SERVICE_PORT", raising=False)
            for name in ("NO_PROXY", "no_proxy"):
                known = os.environ.get(name) or os.environ.get(name.swapcase())
                patch.setenv(name, f"{known},127.0.0.1" if known else "127.0.0.1")
            point_clients_at(kubeconfig)
            replace_loaded_defaults(patch, kubeconfig)
            yield server
    finally:
        point_clients_at(os.environ.get("KUBECONFIG", "~/.kube/config"))
        server.stop()
