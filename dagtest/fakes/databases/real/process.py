"""A database server's process, and the temporary folder that holds its data."""

import os
import selectors
import shutil
import socket
import subprocess
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from dagtest.fakes.listeners import HOST
from dagtest.model.errors import UsageError
from dagtest.repo.cachedir import user_cache_dir

T = TypeVar("T")

_START_SECONDS = 60
_POLL_SECONDS = 0.005
_WATCHDOG = """
folder=$1; shift; exec 3<&0
{
    "$@" 3<&- >server.log 2>&1 & server=$!
    { read -r _ <&3; while kill -QUIT $server; do sleep 1; done; } >/dev/null 2>&1 &
    wait $server; kill $! 2>/dev/null; tail -n 3 server.log; cd / && rm -rf "$folder"
} &
"""
"""Stops the server when its standard input closes, which happens however this process ends.

It leaves our tree of processes and our session, so that whatever kills those leaves it to clean up.
"""
_KEPT_VARIABLES = ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH")


class ServerError(UsageError):
    """A real server is not installed, or does not start."""


class ServerProcess:
    def __init__(self, *, refuses_root: bool) -> None:
        self._prefix: list[str] = []
        self._user: str | None = None
        self._process: subprocess.Popen[bytes] | None = None
        if refuses_root and os.geteuid() == 0:
            self._leave_root()
        # The sandbox empties its /tmp between runs. Of the folders that it may write, nobody can enter only /dev/shm.
        parent = Path("/dev/shm") if self._user else user_cache_dir() / "servers"
        parent.mkdir(parents=True, exist_ok=True)
        self.folder = Path(tempfile.mkdtemp(prefix="dagtest-server-", dir=parent))

    def _leave_root(self) -> None:
        # In a user namespace of its own, the server is not root, yet can reach a folder that only root may enter.
        unshare = shutil.which("unshare")
        if unshare and subprocess.run([unshare, "--user", "true"], capture_output=True).returncode == 0:
            self._prefix = [unshare, "--user"]
        else:
            self._user = "nobody"

    def _options(self) -> dict[str, Any]:
        if self._user:
            for path in (self.folder, *self.folder.rglob("*")):
                shutil.chown(path, self._user)
        kept = {name: os.environ[name] for name in _KEPT_VARIABLES if name in os.environ}
        variables = {"PATH": os.defpath, "LC_ALL": "C", **kept}
        return {"cwd": self.folder, "env": variables, "user": self._user, "stderr": subprocess.STDOUT}

    def prepare(self, *command: object, script: str = "") -> None:
        arguments = [*self._prefix, *map(str, command)]
        done = subprocess.run(arguments, input=script.encode(), stdout=subprocess.PIPE, **self._options())
        if done.returncode:
            raise ServerError(f"{command[0]} failed: {_last_lines(done.stdout)}")

    def start(self, command: Sequence[object], port: int, connect: Callable[[], T], refusal: Any) -> T:
        """Give the first connection that the server accepts. Until then, `connect` raises `refusal`."""
        # The server of the previous DAG's process may still be on its way out.
        _wait_until(lambda: not _is_listening(port))
        arguments = ["/bin/sh", "-c", _WATCHDOG, "sh", str(self.folder), *self._prefix, *map(str, command)]
        process = self._process = subprocess.Popen(
            arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True, **self._options()
        )
        connections: list[T] = []

        def is_decided() -> bool:
            with suppress(refusal):
                connections.append(connect())
            return bool(connections or ended.select(0))

        with selectors.DefaultSelector() as ended:
            assert process.stdout is not None
            ended.register(process.stdout, selectors.EVENT_READ)
            _wait_until(is_decided)
        if not connections:
            raise ServerError(f"{command[0]} did not start: {self.stop()}")
        return connections[0]

    def stop(self) -> str:
        """Gives the end of the server's log."""
        process, self._process = self._process, None
        # A child that a task forked may hold the pipe open, so closing it is not enough.
        output = process.communicate(b"\n")[0] if process else b""
        shutil.rmtree(self.folder, ignore_errors=True)
        return _last_lines(output)


def _wait_until(is_done: Callable[[], bool]) -> None:
    for _ in range(int(_START_SECONDS / _POLL_SECONDS)):
        if is_done():
            return
        # Not time.sleep, which does not wait while a task runs.
        threading.Event().wait(_POLL_SECONDS)


def _is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def _last_lines(output: bytes) -> str:
    return " ".join(output.decode(errors="replace").splitlines()[-3:])
