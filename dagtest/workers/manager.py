"""The cache, and the pools of workers behind it. Nothing is started, or imported, until a result is missing."""

import re
from functools import cached_property
from typing import TYPE_CHECKING

from dagtest.model.errors import UsageError
from dagtest.model.settings import Settings
from dagtest.repo.discovery import Discovery, discover
from dagtest.repo.installation import airflow_version
from dagtest.workers.cache import Cache
from dagtest.workers.inputs import States
from dagtest.workers.progress import Progress, ProgressLines
from dagtest.workers.protocol import ENGINE, SQL, Begin, Setup
from dagtest.workers.surroundings import per_command_environ

if TYPE_CHECKING:
    from dagtest.workers.daemon.client import Daemon
    from dagtest.workers.pool import Dispatcher, WorkerPool

__all__ = ["Progress", "Workers"]

# `standard` and `common` cost little, and nearly every file has them.
_PROVIDER = re.compile(rb"airflow\.providers\.(?!standard|common)(\w+)")


class Workers:
    def __init__(self, settings: Settings, cache: bool, progress: Progress | None, interactive: bool = False) -> None:
        self.settings, self.uses_cache, self._interactive = settings, cache, interactive
        self.progress = ProgressLines(progress)
        self.major, _ = airflow_version()
        self.cache = Cache(settings, stored=cache)
        self.refresh()

    def refresh(self) -> None:
        """Look at the files again, and have the workers forget them."""
        self.states = States(self.settings.root)
        self.discovery: Discovery = discover(self.settings, self.major)
        if not self.discovery.candidates and not self.discovery.skipped:
            folders = ", ".join(str(self.settings.path(folder)) for folder in self.settings.dag_folders)
            raise UsageError(f"there is no Python file to check in {folders}")
        self._begin = Begin(self.discovery.candidates, per_command_environ())
        for pool in filter(None, map(vars(self).get, ("engine", "sql"))):
            pool.begin(self._begin)

    @cached_property
    def dispatcher(self) -> "Dispatcher":
        from dagtest.workers.pool import Dispatcher

        return Dispatcher()

    @cached_property
    def engine(self) -> "WorkerPool":
        return self._pool(ENGINE, self._interactive)

    @cached_property
    def sql(self) -> "WorkerPool":
        return self._pool(SQL, interactive=False)

    @cached_property
    def daemon(self) -> "Daemon":
        from dagtest.workers.daemon.client import Daemon

        return Daemon(self.settings, self.cache.installation)

    @property
    def started(self) -> bool:
        return "engine" in vars(self)

    def drain(self) -> None:
        try:
            self.dispatcher.drain(self.progress.tick)
        except BaseException:
            self.dismiss()
            raise
        finally:
            self.cache.save()
            self.progress("")

    def source(self, path: str) -> bytes:
        try:
            return self.settings.path(path).read_bytes()
        except OSError:
            return b""

    def providers(self, path: str | None) -> frozenset[str]:
        """The providers that a file names, which are slow to import."""
        return frozenset(map(bytes.decode, _PROVIDER.findall(self.source(path) if path else b"")))

    def prepare_analyser(self) -> None:
        """Compile GoogleSQL if this user has not yet, outside any job's time limit."""
        from dagtest.sql import googlesql

        if googlesql.available() and not googlesql.prepared():
            googlesql.prepare(lambda text: self.progress(f"{text}\n"))

    def dismiss(self) -> None:
        vars(self).pop("dispatcher", None)
        for name in ("engine", "sql"):
            if pool := vars(self).pop(name, None):
                pool.close()

    def close(self) -> None:
        self.dismiss()
        self.cache.close()

    def launch_daemon(self, wait: bool = False) -> bool:
        """Have a daemon start, and tell whether that was needed and possible."""
        from dagtest.workers.daemon.client import is_ci

        if is_ci() or self.daemon.status():
            return False
        try:
            self.daemon.start() if wait else self.daemon.launch()
        except UsageError as error:
            self.progress(f"{error}\n")
            return False
        return True

    def _pool(self, service: str, interactive: bool) -> "WorkerPool":
        from dagtest.workers.pool import WorkerPool

        setup = Setup(service, self.settings, interactive=interactive)
        return WorkerPool(setup, self._begin, self.dispatcher, self.daemon)
