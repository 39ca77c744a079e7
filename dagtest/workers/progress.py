"""Telling how far a command has come, on a terminal and in a log."""

import sys
import time
from collections.abc import Callable

Progress = Callable[[str], None]
"""A text that ends in a newline stays, and is shown even in a log. Any other replaces the one before."""

_SECONDS_PER_LOG_LINE = 10


class ProgressLines:
    """In a log, repeats the latest text as a line of its own every so often."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress or (lambda text: None)
        self._latest = ""
        self._started = self._logged = time.monotonic()

    def __call__(self, text: str) -> None:
        if not text.endswith("\n"):
            self._latest = text
        self._progress(text)

    def tick(self) -> None:
        now = time.monotonic()
        if self._latest and now >= self._logged + _SECONDS_PER_LOG_LINE and not sys.stderr.isatty():
            self._logged = now
            self._progress(f"{self._latest} ({now - self._started:.0f} s)\n")
