"""The server's process."""

import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

# `run` serves for as long as this command lives, which is until our end of its input closes.
STAY = ["/bin/sh", "-c", 'echo "$KUBECONFIG"; read _ || true']


class ServerError(Exception):
    """The server did not start, or ended with a finding that `--fail-on` names."""


def program() -> str:
    """The one that was installed with this package comes first, since its folder need not be on the PATH."""
    folders = [sysconfig.get_path("scripts"), *os.get_exec_path()]
    found = shutil.which("crdplane", path=os.pathsep.join(folders))
    if not found:
        raise ServerError("the crdplane command is not on the PATH")
    return found


class Server:
    """Starts a server with the flags of `crdplane run`. It ends with `stop`, or with this process."""

    def __init__(self, *flags: str | Path) -> None:
        command = [program(), "run", *flags, "--", *STAY]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        line = self._process.stdout.readline() if self._process.stdout else ""
        if not line:
            self._process.communicate()
            raise ServerError("crdplane did not start; it says why on standard error")
        #: An administrator's kubeconfig.
        self.kubeconfig = Path(line.removesuffix("\n"))

    def stop(self) -> None:
        self._process.communicate()
        if self._process.returncode:
            raise ServerError(f"crdplane ended with {self._process.returncode}; it says why on standard error")
