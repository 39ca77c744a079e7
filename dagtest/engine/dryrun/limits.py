"""Ends a task that takes too long, and the programs that a task leaves behind."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from dagtest.engine.patches import Patches


class TimeLimitExceeded(BaseException):
    """Passes through `except Exception`, as Airflow's own timeout does."""


class Programs:
    """The processes that a task has started."""

    def __init__(self) -> None:
        self.started: list[subprocess.Popen[Any]] = []
        self.not_found: list[str] = []

    def install(self, patches: Patches) -> None:
        patches.wrap(subprocess.Popen, "__init__", self._start)
        patches.callback(self.kill)

    def running(self) -> bool:
        return any(process.poll() is None for process in self.started)

    def kill(self) -> None:
        for process in self.started:
            if process.poll() is None:
                with suppress(OSError):
                    # BashOperator's shell leads a group of its own.
                    (os.killpg if os.getpgid(process.pid) == process.pid else os.kill)(process.pid, signal.SIGKILL)

    def _start(self, start: Callable[..., None], process: subprocess.Popen[Any], *args: Any, **options: Any) -> None:
        try:
            start(process, *args, **options)
        except FileNotFoundError as error:
            if error.filename != options.get("cwd"):
                self.not_found.append(str(error.filename))
            raise
        if not _called_by_a_fake():
            self.started.append(process)


def _called_by_a_fake() -> bool:
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(_PLUMBING):
        frame = frame.f_back
    return frame.f_globals.get("__name__", "").startswith("dagtest.")


_PLUMBING = ("subprocess", "wrapt", "dagtest.engine", "dagtest.sandbox", "dagtest.fakes.seams")


class TimeLimit:
    """Works in any thread. Only in the main one can it also interrupt a call that blocks."""

    def __init__(self, seconds: float, programs: Programs) -> None:
        self.exceeded = False
        self._seconds, self._programs = seconds, programs
        self._thread = threading.current_thread()
        self._lock = threading.Lock()
        self._stop = threading.Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        with Patches() as patches:
            if self._thread is threading.main_thread():
                patches.callback(signal.signal, signal.SIGUSR2, signal.signal(signal.SIGUSR2, self._raise))
            patches.callback(self.cancel)
            self._arm()
            yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.cancel()
        try:
            yield
        finally:
            self._arm()

    def cancel(self) -> None:
        with self._lock:
            self._stop.set()

    def _arm(self) -> None:
        self._stop = threading.Event()
        threading.Thread(target=self._watch, args=[self._stop], name="dagtest time limit", daemon=True).start()

    def _watch(self, stop: threading.Event) -> None:
        wait = self._seconds
        while not stop.wait(wait):
            with self._lock:
                if not stop.is_set():
                    self._interrupt()
            # The task may catch everything.
            wait = 1

    def _interrupt(self) -> None:
        self.exceeded = True
        ident = self._thread.ident or 0
        if self._thread is threading.main_thread():
            signal.pthread_kill(ident, signal.SIGUSR2)
        else:
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(ident), ctypes.py_object(TimeLimitExceeded))
        self._programs.kill()

    def _raise(self, *_: object) -> None:
        raise TimeLimitExceeded


def keep_signals(patches: Patches) -> None:
    """Airflow's runners take over SIGTERM, which would outlast them, and which only the main thread may do."""

    def set_handler(original: Callable[..., Any], number: int, handler: Any) -> Any:
        if number == signal.SIGTERM or threading.current_thread() is not threading.main_thread():
            return signal.getsignal(number)
        return original(number, handler)

    patches.wrap(signal, "signal", set_handler)
