"""The Python-level guard. It stops what it can see, and names it; the kernel stops the rest."""

import errno
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any
from weakref import WeakSet

from dagtest.sandbox.kernel import Protections
from dagtest.sandbox.layout import Layout
from dagtest.sandbox.patches import LazyPatches

_MAX_ATTEMPTS = 3
_BRIEF_WAIT = 0.001
_real_sleep = time.sleep


class BlockedError(PermissionError):
    """The sandbox refused a call."""

    def __init__(self, sentence: str) -> None:
        super().__init__(errno.EACCES, f"blocked by dagtest: {sentence}")

    def __reduce__(self) -> tuple[Any, ...]:
        return PermissionError, self.args


class StillBlocked(BaseException):
    """Ends a loop of retries, as it passes through `except Exception`."""


@dataclass
class Watch:
    layout: Layout
    protections: Protections
    ports: Collection[int]
    blocked: list[str] = field(default_factory=list)
    listeners: WeakSet[Any] = field(default_factory=WeakSet)
    cleanup: ExitStack = field(default_factory=ExitStack)
    listener: Callable[[str], None] = lambda sentence: None
    _attempts: Counter[str] = field(default_factory=Counter)

    def note(self, sentence: str) -> None:
        with unguarded():
            self.listener(sentence)
        if sentence not in self.blocked:
            self.blocked.append(sentence)

    def block(self, sentence: str) -> BaseException:
        """Code that copes with an unreachable host expects an OSError; a retry loop ends only on something else."""
        self.note(sentence)
        self._attempts[sentence] += 1
        self._stop_waiting()
        if self._attempts[sentence] > _MAX_ATTEMPTS:
            return StillBlocked(f"blocked by dagtest, again and again: {sentence}")
        return BlockedError(sentence)

    def _stop_waiting(self) -> None:
        """No wait will make a retry succeed. A dry run's virtual clock, if there is one, is left in charge."""
        if time.sleep is _real_sleep:
            time.sleep = lambda seconds: _real_sleep(min(seconds, _BRIEF_WAIT))  # type: ignore[assignment, type-var]
            self.cleanup.callback(setattr, time, "sleep", _real_sleep)


class _Trust(threading.local):
    trusted = False


_thread = _Trust()
patches: LazyPatches[Watch] = LazyPatches(exempt=lambda: not is_guarded())
_checks: dict[str, Callable[..., None]] = {}


def audits(*events: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Register `check(watch, *arguments)` for Python's audit events; it raises to refuse."""

    def register(check: Callable[..., None]) -> Callable[..., None]:
        _checks.update(dict.fromkeys(events, check))
        return check

    return register


@contextmanager
def watching(watch: Watch) -> Iterator[list[str]]:
    _listen()
    patches.install()
    outer, patches.state = patches.state, watch
    try:
        yield watch.blocked
    finally:
        patches.state = outer
        watch.cleanup.close()


@contextmanager
def unguarded() -> Iterator[None]:
    """Exempt dagtest's own work in this thread, such as a fake starting its engine. The kernel's limits remain."""
    outer, _thread.trusted = _thread.trusted, True
    try:
        yield
    finally:
        _thread.trusted = outer


def is_guarded() -> bool:
    """Tell the user's work from dagtest's own."""
    return not _thread.trusted


def on_blocked(listener: Callable[[str], None]) -> None:
    """Have the current watch tell of each call that it stops, while that call is under way."""
    if watch := patches.state:
        watch.listener = listener


def note_blocked(sentence: str) -> None:
    """Add to the current watch, if there is one, from any thread."""
    if watch := patches.state:
        watch.note(sentence)


@cache
def _listen() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _checks and (watch := patches.state) and is_guarded():
            with unguarded():
                _checks[event](watch, *arguments)

    sys.addaudithook(hook)
