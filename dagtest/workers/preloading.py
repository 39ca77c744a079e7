"""Importing libraries before a fork, so that each file does not pay for them again."""

import os
import ssl
import sys
import threading
from collections.abc import Iterable
from contextlib import suppress
from importlib.util import find_spec

from dagtest.airflow.logs import discard_output
from dagtest.airflow.patches import Patches, do_nothing
from dagtest.model.settings import Environment
from dagtest.workers.engine import Engine
from dagtest.workers.protocol import Extend
from dagtest.workers.tracking import Record
from dagtest.workers.unsafe_libraries import UnsafeLibraries

# A large provider that has no bytecode takes a good part of this.
_IMPORT_SECONDS = 120


class Preloaded:
    """The libraries that this process has imported for its forks, and what they read meanwhile."""

    def __init__(self, engine: Engine, enabled: bool, unsafe: UnsafeLibraries) -> None:
        self._engine, self.enabled = engine, enabled
        self.first_folder = sys.path[0]
        self._unsafe = unsafe
        self._tried: set[str] = set()
        self._env: Environment | None = None
        self.record = Record()
        self.modules: dict[str, int] = {}
        """Each one's place in `sys.modules`, which is the order in which their imports ended."""
        self._take_stock()

    def missing(self, names: Iterable[str]) -> list[str]:
        """Those that are still worth importing."""
        known = self._tried, self.modules, self._engine.first_modules
        new = (name for name in dict.fromkeys(names) if self.enabled and not any(name in each for each in known))
        return [name for name in new if name not in self._unsafe]

    def is_extra(self, module: str) -> bool:
        """Whether a submodule is here, though importing its package would not have brought it."""
        return self.modules.get(module, -1) > self.modules.get(module.rpartition(".")[0], -1)

    def suits(self, env: Environment) -> bool:
        first = self._env or env
        return all(env.environ.get(name) == first.environ.get(name) for name in self.record.variables_read)

    def add(self, names: Iterable[str], env: Environment) -> None:
        """Ends the process if a library does what only a job may do. The parent then knows which, from its limit."""
        engine, self._env = self._engine, self._env or env
        engine.clear()
        with engine.fakes.connected(), Patches() as patches:
            secrets = patches.enter_context(engine.session.active(self._env))
            blocked = patches.enter_context(engine.sandbox.watch())
            discard_output(patches)
            # aiohttp reads all of the system's certificates, twice, and no host that they vouch for can be reached.
            patches.set(ssl.SSLContext, "set_default_verify_paths", do_nothing)
            threads = threading.active_count()
            for name in names:
                self._tried.add(name)
                if name in sys.modules or not self._is_library(name):
                    continue
                engine.parent.renew(Extend(_IMPORT_SECONDS, name))
                with engine.tracker.recording(self.record):
                    _import(name)
                acted = secrets.lookups or blocked or engine.fakes.started or threading.active_count() > threads
                if acted or self.record.reads:
                    os._exit(0)
        self._take_stock()

    def _take_stock(self) -> None:
        first = self._engine.first_modules
        self.modules = {name: place for place, name in enumerate(sys.modules) if name not in first}
        self._engine.session.runtime.modules.mark_libraries()

    def _is_library(self, name: str) -> bool:
        try:
            spec = find_spec(name.partition(":")[0].partition(".")[0])
        except (ImportError, ValueError):
            return False
        if spec is None:
            return False
        places = [spec.origin or ""] if spec.has_location else spec.submodule_search_locations or []
        return all(map(self._engine.tracker.is_library, places))


def _import(name: str) -> None:
    """A job that needs what cannot be imported meets the same error, and reports it."""
    module, _, member = name.partition(":")
    try:
        with suppress(ImportError):
            __import__(module, fromlist=[member] if member else [])
    except BaseException:
        # It may be half imported, and fail in another way the next time.
        os._exit(0)
