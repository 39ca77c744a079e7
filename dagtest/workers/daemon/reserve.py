"""A worker that the daemon keeps ready."""

import os
import socket
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Literal

from dagtest.model.jobs import Analyse, Preload
from dagtest.model.settings import Settings
from dagtest.repo.discovery import discover
from dagtest.repo.installation import airflow_version
from dagtest.sandbox.credentials import credential_paths
from dagtest.sandbox.environment import is_kept
from dagtest.workers.daemon.contact import RETURNED
from dagtest.workers.import_scan import ImportScan
from dagtest.workers.protocol import ENGINE, Begin, JobRequest, Setup, WorkerError
from dagtest.workers.surroundings import PER_COMMAND, per_command_environ
from dagtest.workers.worker import OwnWorker


class Reserve:
    def __init__(self, service: str, settings: Settings) -> None:
        self.service, self._settings = service, settings
        self._lease: socket.socket | None = None
        self._start()

    @property
    def state(self) -> Literal["starting", "ready", "busy"]:
        if self._lease:
            return "busy"
        return "starting" if self._worker.busy else "ready"

    @property
    def awaited(self) -> socket.socket | Connection:
        """Call `hear` when this can be read."""
        return self._lease or self._worker.channel

    def hear(self) -> None:
        if self._lease:
            self._take_back(self._lease)
            return
        was_ready = self.state == "ready"
        try:
            self._worker.receive()
        except WorkerError:
            # One that fails while it starts would do so again.
            if not was_ready:
                raise
            self.expire()

    def lend(self, lease: socket.socket, answer: bytes) -> None:
        self._lease = lease
        socket.send_fds(lease, [answer], [self._worker.channel.fileno()])

    def expire(self) -> None:
        """Replace the worker, now or when it comes back."""
        self._expired = True
        if not self._lease:
            self._worker.close()
            self._start()

    def close(self) -> None:
        self._worker.busy |= bool(self._lease)
        self._worker.close()

    def _take_back(self, lease: socket.socket) -> None:
        returned = False
        with lease, suppress(OSError):
            returned = lease.recv(1) == RETURNED
        self._lease, self._worker.busy = None, not returned
        if returned and not self._expired:
            self._worker.send(Begin([], per_command_environ()))
        else:
            self.expire()

    def _start(self) -> None:
        settings = self._settings
        self._worker, self._expired = OwnWorker(Setup(self.service, settings)), False
        self._worker.send(Begin([], per_command_environ()))
        seconds = settings.limits.load_seconds
        if self.service == ENGINE:
            files = discover(settings, airflow_version()[0]).candidates
            self._worker.send(JobRequest(Preload(), seconds, ImportScan(settings).libraries(files)))
        else:
            self._worker.send(JobRequest(Analyse([], warm_up_bigquery=True), seconds))


def sandbox_inputs(settings: Settings) -> list[object]:
    """All that a worker looks at just once, when it builds its sandbox."""
    root = Path(settings.root).resolve()
    variables = {name: value for name, value in os.environ.items() if is_kept(name) and name not in PER_COMMAND}
    hidden = sorted(credential_paths(os.environ, root))
    # The deployment's folders lead to those beside the DAGs, and what is readable is listed around a hidden file.
    home = settings.path(settings.dag_folders[0]).parent
    beside = [path for folder in (root, home) for path in folder.glob("[!._]*") if path.is_dir() or path.is_symlink()]
    holders = {folder for path in hidden for folder in path.parents if folder.is_relative_to(root)}
    around = [path for folder in holders for path in folder.glob("*")]
    identities = [path.stat().st_ino for path in (root, *hidden) if path.exists()]
    return [variables, os.environ.get("XDG_CACHE_HOME"), hidden, identities, sorted(beside + around)]
