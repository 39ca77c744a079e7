"""Ends a task that takes too long, and the programs that a task leaves behind."""

import math
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from dagtest.airflow.patches import Patches
from dagtest.run.clock import real_monotonic
from dagtest.sandbox.threads import raise_in
from dagtest.verdict.frames import caller

_CHECK_SECONDS = 0.2
_PLUMBING = (
    "subprocess",
    "wrapt",
    "dagtest.airflow",
    "dagtest.load",
    "dagtest.run",
    "dagtest.sandbox",
    "dagtest.fakes.seams",
)


class TimeLimitExceeded(BaseException):
    """Passes through `except Exception`, as Airflow's own timeout does."""


class Programs:
    """The processes that a task has started."""

    def __init__(self) -> None:
        self.started: list[subprocess.Popen[Any]] = []
        self.not_found: list[str] = []
        self._groups: list[int] = []

    def install(self, patches: Patches) -> None:
        patches.wrap(subprocess.Popen, "__init__", self._start)
        patches.callback(self.kill)

    def running(self) -> bool:
        return any(process.poll() is None for process in self.started)

    def kill(self) -> None:
        for process in self.started:
            process.kill()
        while self._groups:
            with suppress(OSError):
                os.killpg(self._groups.pop(), signal.SIGKILL)

    def _start(self, start: Callable[..., None], process: subprocess.Popen[Any], *args: Any, **options: Any) -> None:
        try:
            start(process, *args, **options)
        except FileNotFoundError as error:
            if error.filename != options.get("cwd"):
                self.not_found.append(str(error.filename))
            raise
        if not _called_by_a_fake():
            self.started.append(process)
            # BashOperator's shell leads a group of its own, which holds what it leaves in the background.
            with suppress(OSError):
                if os.getpgid(process.pid) == process.pid:
                    self._groups.append(process.pid)


def _called_by_a_fake() -> bool:
    return caller(*_PLUMBING).f_globals.get("__name__", "").startswith("dagtest.")


class TimeLimit:
    """One task's allowance of real time."""

    def __init__(self, seconds: float, programs: Programs) -> None:
        self.exceeded = False
        self.programs = programs
        self._seconds = seconds
        self.deadline = math.inf

    def start(self) -> None:
        # An editor's debugger may stop the task anywhere, for any time.
        self.deadline = math.inf if "pydevd" in sys.modules else real_monotonic() + self._seconds

    def cancel(self) -> None:
        self.deadline = math.inf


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
                if self._limit and real_monotonic() > self._limit.deadline:
                    self._interrupt(self._limit)

    def _interrupt(self, limit: TimeLimit) -> None:
        limit.exceeded = True
        # The task may catch everything, so this comes again.
        limit.deadline = real_monotonic() + 1
        if self._thread is threading.main_thread():
            signal.pthread_kill(self._thread.ident or 0, signal.SIGUSR2)
        else:
            raise_in(self._thread, TimeLimitExceeded)
        limit.programs.kill()


def _raise(*_: object) -> None:
    raise TimeLimitExceeded
