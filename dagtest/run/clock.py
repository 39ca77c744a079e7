"""Virtual time: a run happens at its own date, and sleeping moves the clock instead of waiting."""

import asyncio
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timezone
from operator import itemgetter
from types import BuiltinFunctionType
from typing import Any

from dagtest.airflow.patches import Patches
from dagtest.load.modules import UserModules, has_sleep
from dagtest.load.time_travel import time_machine
from dagtest.verdict.frames import UserCode

# A test may have mocked `time.sleep` or `asyncio.sleep` by the time that this is imported.
_real_async_sleep = asyncio.tasks.sleep
real_monotonic = time.perf_counter

# Libraries sleep this briefly only to wait for another thread or process, which needs real time.
_POLL = 0.05

_clock: "Clock | None" = None


def _real_sleep(seconds: float) -> None:
    threading.Event().wait(seconds)


def _sleep(seconds: float) -> None:
    if _clock is None:
        return _real_sleep(seconds)
    by_user = _clock.code.relative(sys._getframe(1).f_code.co_filename) is not None
    if not _clock.is_ours():
        return _real_sleep(min(seconds, 0.001) if by_user else seconds)
    if seconds <= 0 or (seconds <= _POLL and not by_user) or _clock.is_busy():
        return _real_sleep(min(seconds, _POLL))
    return _clock.advance(_clock.stretch(seconds))


async def _async_sleep(delay: float, result: Any = None) -> Any:
    clock = _clock
    if clock and clock.is_ours() and delay <= 0:
        delay = next(clock.least_pauses, 0)
    if clock is None or not clock.is_ours() or delay <= 0:
        return await _real_async_sleep(delay, result)
    # Coroutines that sleep side by side share their wait.
    until = clock.skipped + clock.stretch(delay)
    await _real_async_sleep(0)
    clock.advance(max(0, until - clock.skipped))
    return await _real_async_sleep(0, result)


def _monotonic(monotonic: Callable[[], float]) -> float:
    return monotonic() + (_clock.skipped if _clock and _clock.is_ours() else 0)


class Clock:
    """Only the thread that runs the tasks skips its waits, since the fakes have threads of their own."""

    def __init__(self, code: UserCode) -> None:
        self.code = code
        self.skipped = 0.0
        """All the seconds that were not waited."""
        self.stretch: Callable[[float], float] = lambda seconds: seconds
        """Hears of each sleep, and says how long it lasts."""
        self.is_busy: Callable[[], bool] = lambda: False
        """Tells whether the task may be waiting for a program that it started."""
        self.least_pauses: Iterator[float] = iter(())
        """How long each of the coming `asyncio.sleep(0)` lasts."""
        self._thread = threading.get_ident()
        self._deadlines: list[tuple[float, Callable[[], BaseException]]] = []
        self._traveller: Any = None

    def install(self, patches: Patches, modules: UserModules) -> None:
        patches.set(sys.modules[__name__], "_clock", self)
        # This finds `time` and `asyncio` themselves, and whoever wrote `from time import sleep`.
        for module in modules.matching(has_sleep):
            sleep = vars(module).get("sleep")
            if sleep is _real_async_sleep:
                patches.set(module, "sleep", _async_sleep)
            elif type(sleep) is BuiltinFunctionType and sleep.__module__ == "time":
                patches.set(module, "sleep", _sleep)
        # A test that has set the time itself keeps it.
        if not time_machine.escape_hatch.is_travelling() and datetime.now().__class__.__name__ == "datetime":
            self._traveller = patches.enter_context(time_machine.travel(time.time()))
        # time-machine 2, which Airflow pins up to 3.0, moves the monotonic clock too. It patches that function from
        # C, and corrupts memory if ours is in its place by then.
        unmoved = getattr(time_machine.escape_hatch.time, "monotonic", None) if self._traveller else None
        patches.wrap(time, "monotonic", lambda monotonic: _monotonic(unmoved or monotonic))

    def is_ours(self) -> bool:
        return threading.get_ident() == self._thread

    def now(self) -> datetime:
        return datetime.now(timezone.utc)

    def move_to(self, timestamp: float) -> None:
        if self._traveller:
            self._traveller.move_to(timestamp)

    def advance(self, seconds: float) -> None:
        passed = (entry for entry in self._deadlines if entry[0] <= self.skipped + seconds)
        due = min(passed, default=None, key=itemgetter(0))
        if due:
            self._deadlines.remove(due)
            seconds = max(0, due[0] - self.skipped)
        self.skipped += seconds
        if self._traveller:
            self._traveller.shift(seconds)
        if due:
            raise due[1]()

    @contextmanager
    def deadline(self, seconds: float, error: Callable[[], BaseException]) -> Iterator[None]:
        """Raise from the sleep that passes this many seconds. Real time does not count: the fakes set its pace."""
        entry = (self.skipped + seconds, error)
        self._deadlines.append(entry)
        try:
            yield
        finally:
            with suppress(ValueError):
                self._deadlines.remove(entry)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Let another DAG's tasks use the clock, and then go back to the present one's time."""
        with Patches() as patches:
            patches.set(self, "_deadlines", [])
            patches.set(self, "skipped", self.skipped)
            start, began = time.time(), real_monotonic()
            patches.callback(lambda: self.move_to(start + real_monotonic() - began))
            yield
