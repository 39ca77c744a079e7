"""Ends a task that takes too long."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from dagtest.airflow.patches import Patches
from dagtest.load.programs import Programs
from dagtest.sandbox.stopwatch import Stopwatch
from dagtest.sandbox.threads import raise_in

_CHECK_SECONDS = 0.2


class TimeLimitExceeded(BaseException):
    """Passes through `except Exception`, as Airflow's own timeout does."""


class TimeLimit:
    """One task's allowance of real time."""

    def __init__(self, seconds: float, programs: Programs) -> None:
        self.exceeded = False
        self.programs = programs
        self._seconds = seconds
        self._stopwatch: Stopwatch | None = None

    def start(self) -> None:
        # An editor's debugger may stop the task anywhere, for any time.
        self._stopwatch = None if "pydevd" in sys.modules else Stopwatch(os.getpid())

    def cancel(self) -> None:
        self._stopwatch = None

    def is_up(self) -> bool:
        """The task may catch everything, so once the time is up it is so again a second later."""
        if self._stopwatch is None or (seconds := self._stopwatch.seconds()) <= self._seconds:
            return False
        self.exceeded, self._seconds = True, seconds + 1
        return True


class Watchdog:
    """Works for any thread. Only in the main one can it also interrupt a call that blocks."""

    def __init__(self, patches: Patches) -> None:
        self._thread = threading.current_thread()
        self._limit: TimeLimit | None = None
        self._lock = threading.Lock()
        if self._thread is threading.main_thread():
            patches.callback(signal.signal, signal.SIGUSR2, signal.signal(signal.SIGUSR2, _raise))
        stop = threading.Event()
        patches.callback(stop.set)
        threading.Thread(target=self._watch, args=[stop], name="dagtest time limit", daemon=True).start()

    @contextmanager
    def enforcing(self, limit: TimeLimit | None) -> Iterator[None]:
        """Hold the thread to a limit, or to none. The one before it starts anew afterwards."""
        outer = self._switch(limit)
        try:
            yield
        finally:
            self._switch(outer)

    def _switch(self, limit: TimeLimit | None) -> TimeLimit | None:
        with self._lock:
            if limit:
                limit.start()
            outer, self._limit = self._limit, limit
        return outer

    def _watch(self, stop: threading.Event) -> None:
        while not stop.wait(_CHECK_SECONDS):
            with self._lock:
                if self._limit and self._limit.is_up():
                    self._interrupt(self._limit)

    def _interrupt(self, limit: TimeLimit) -> None:
        if self._thread is threading.main_thread():
            signal.pthread_kill(self._thread.ident or 0, signal.SIGUSR2)
        else:
            raise_in(self._thread, TimeLimitExceeded)
        limit.programs.kill()


def _raise(*_: object) -> None:
    raise TimeLimitExceeded
