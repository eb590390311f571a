"""A throw-away Kubernetes API server for tests. With pytest, ask for the fixture `crdplane`."""

from .server import Server, ServerError

__all__ = ["Server", "ServerError"]
