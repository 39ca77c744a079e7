"""Holding a fork to the limits on time and memory, and telling where it was when it ended."""

import faulthandler
import math
import os
import re
import resource
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path

from dagtest.model.findings import Location
from dagtest.sandbox.stopwatch import Stopwatch
from dagtest.workers.processes import kill_tree, resident_mb
from dagtest.workers.protocol import Setup

_POLLS_PER_TREE_WALK = 10


class ForkLimits:
    """Built once in a worker. Its forks write to one trace file, as only one of them works at a time."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._trace = Path(setup.scratch, "trace").open("a+", errors="replace")  # noqa: SIM115
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        faulthandler.enable(self._trace)
        faulthandler.register(signal.SIGUSR1, self._trace)

    def watch(self, pid: int, seconds: float) -> Callable[[], str | None]:
        """Give a function to poll, which says which limit has been passed. Unlimited time means no limit at all."""
        stopwatch, polls, megabytes = Stopwatch(pid), count(1), self._setup.settings.limits.memory_mb

        def passed_limit() -> str | None:
            if seconds == math.inf:
                return None
            if stopwatch.seconds() > seconds and not self._setup.interactive:
                return f"it does not finish within {seconds:g} seconds"
            if resident_mb(pid, with_children=next(polls) % _POLLS_PER_TREE_WALK == 0) > megabytes:
                return f"it uses more than the limit of {megabytes} MB of memory"
            return None

        return passed_limit

    def stop(self, pid: int) -> None:
        """Give a fork a moment to write down where it is, then end it."""
        with suppress(OSError):
            os.kill(pid, signal.SIGUSR1)
        stopwatch = Stopwatch(pid)
        while stopwatch.seconds() < 0.1:
            time.sleep(0.05)
        kill_tree(pid)

    def last_place(self) -> Location | None:
        root = Path(self._setup.settings.root)
        self._trace.seek(0)
        frames = re.findall(r'File "(.+)", line (\d+)', self._trace.read())
        self._trace.truncate(0)
        for file, line in frames:
            path = Path(file.encode().decode("unicode_escape"))
            if path.is_relative_to(root) and not path.is_relative_to(sys.prefix):
                return Location(path.relative_to(root).as_posix(), int(line))
        return None


class ImportsTakeNoTime:
    """Renews the time limit while new modules are imported, which is slow for libraries that have no bytecode."""

    def __init__(self, renew: Callable[[], None]) -> None:
        self._renew = renew
        self._renewed = time.perf_counter()
        self._seen: set[str] = set()
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        is_due = name not in self._seen and time.perf_counter() > self._renewed + 1
        if is_due and threading.current_thread() is threading.main_thread():
            self._renewed = time.perf_counter()
            self._renew()
        self._seen.add(name)
