"""Starting, stopping and using the daemon."""

import os
import socket
import subprocess
import time
from contextlib import suppress
from multiprocessing.connection import Connection

import msgspec

from dagtest.model.errors import UsageError
from dagtest.model.settings import Settings
from dagtest.workers.daemon.contact import (
    RETURNED,
    TIMEOUT_SECONDS,
    Answer,
    Question,
    is_private,
    socket_path,
    version_of,
)
from dagtest.workers.installation import Installation
from dagtest.workers.protocol import encode
from dagtest.workers.worker import Worker, python_command

_CI_VARIABLES = ("CI", "GITHUB_ACTIONS", "JENKINS_URL", "TF_BUILD", "TEAMCITY_VERSION", "CODEBUILD_BUILD_ID")


def is_ci() -> bool:
    return any(os.environ.get(name, "").lower() not in ("", "0", "false") for name in _CI_VARIABLES)


class BorrowedWorker(Worker):
    def __init__(self, descriptor: int, lease: socket.socket) -> None:
        os.set_inheritable(descriptor, False)
        super().__init__(Connection(descriptor))
        self._lease = lease

    def close(self) -> None:
        """The daemon replaces a worker that is not returned."""
        super().close()
        with self._lease, suppress(OSError):
            if not self.busy:
                self._lease.send(RETURNED)


class Daemon:
    """The one for this repository and this Python, whether or not it runs."""

    def __init__(self, settings: Settings, installation: Installation | None = None) -> None:
        self._settings = settings
        self._version = version_of(settings, installation or Installation())
        self._path = socket_path(settings.root)

    def borrow(self, service: str) -> BorrowedWorker | None:
        lease = socket.socket(socket.AF_UNIX)
        _, descriptors = self._ask(lease, Question("borrow", self._version, service, dict(os.environb)))
        if descriptors:
            return BorrowedWorker(descriptors[0], lease)
        lease.close()
        return None

    def status(self) -> Answer | None:
        """None if it does not run. An outdated daemon leaves when it is asked."""
        with socket.socket(socket.AF_UNIX) as connection:
            answer, _ = self._ask(connection, Question("status", self._version))
        return answer if answer and answer.state != "outdated" else None

    def stop(self) -> bool:
        with socket.socket(socket.AF_UNIX) as connection:
            answer, _ = self._ask(connection, Question("stop", self._version))
            # It closes the connection last of all.
            with suppress(OSError):
                connection.recv(1)
        return answer is not None

    def launch(self) -> "subprocess.Popen[bytes]":
        """Start it without waiting. If another runs already, the new one leaves at once."""
        folder = self._path.parent
        try:
            folder.mkdir(0o700, exist_ok=True)
            if not is_private(folder):
                raise UsageError(f"the daemon needs {folder} to be a folder that only you can open")
            with self._path.with_suffix(".log").open("wb") as log:
                process = subprocess.Popen(
                    python_command("dagtest.workers.daemon.server"),
                    cwd="/",
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                )
            assert process.stdin
            with process.stdin as pipe:
                pipe.write(encode((self._settings, self._version)))
        except OSError as error:
            raise UsageError(f"cannot start the daemon: {error}") from None
        return process

    def start(self) -> Answer:
        """Start it unless it runs, and wait until it is ready."""
        if is_ci():
            raise UsageError("the daemon does not run in CI, where each command should start afresh")
        process = None
        while (answer := self.status()) is None or answer.state == "starting":
            if answer is None and process is None:
                process = self.launch()
            elif answer is None and process and process.poll() is not None:
                log = self._path.with_suffix(".log").read_text(errors="replace").strip()
                raise UsageError(f"the daemon did not start: {log[-2000:]}")
            time.sleep(0.05)
        return answer

    def _ask(self, connection: socket.socket, question: Question) -> tuple[Answer | None, list[int]]:
        """A daemon that is dead, stuck or of another release is as good as none."""
        try:
            if not is_private(self._path.parent):
                return None, []
            connection.settimeout(TIMEOUT_SECONDS if question.action == "borrow" else 5 * TIMEOUT_SECONDS)
            connection.connect(str(self._path))
            encoded = encode(question)
            connection.sendall(len(encoded).to_bytes(4, "big") + encoded)
            data, descriptors, _, _ = socket.recv_fds(connection, 1024, 1)
            return msgspec.msgpack.decode(data, type=Answer), descriptors
        except (OSError, msgspec.DecodeError):
            return None, []
