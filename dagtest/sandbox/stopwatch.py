"""Time as it would pass on an idle machine, so that load cannot make a job pass its limit."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from time import perf_counter

from dagtest.sandbox.guard import unguarded

# Readings are further apart than this only if the reader was stopped too, as when a laptop sleeps.
_LONGEST_STEP = 2.0
_NANOSECONDS = 1e9


class Stopwatch:
    """Leaves out the time that a process and its descendants wait for a core. Read it several times a second."""

    def __init__(self, pid: int) -> None:
        self._pid = pid
        self._last = perf_counter()
        self._first: dict[str, tuple[int, int]] | None = None
        self._latest: dict[str, tuple[int, int]] = {}
        self._elapsed = 0.0

    def seconds(self) -> float:
        now = perf_counter()
        step, self._last = min(now - self._last, _LONGEST_STEP), now
        with unguarded():
            self._latest.update(_threads(str(self._pid)))
        if not self._latest:
            # Only Linux tells how long a thread has waited.
            self._elapsed += step / max(1, os.getloadavg()[0] / (os.cpu_count() or 1))
            return self._elapsed
        if self._first is None:
            self._first = dict(self._latest)
            return 0
        self._elapsed += step
        busiest = waited = 0
        for thread, (running, waiting) in self._latest.items():
            running_before, waiting_before = self._first.get(thread, (0, 0))
            busiest = max(busiest, running - running_before)
            waited += waiting - waiting_before
        return max(busiest / _NANOSECONDS, self._elapsed - waited / _NANOSECONDS)


def _threads(pid: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """Each thread of a process tree, with the nanoseconds that it has run and has waited to run."""
    try:
        threads = list(Path("/proc", pid, "task").iterdir())
    except OSError:
        return
    for thread in threads:
        with suppress(OSError, ValueError):  # It has just ended.
            running, waiting, _ = map(int, (thread / "schedstat").read_text().split())
            yield thread.name, (running, waiting)
            for child in (thread / "children").read_text().split():
                yield from _threads(child)
