"""Keeps the import of libraries, which is slow without bytecode, from counting against a job's time limit."""

import sys
import threading
import time

from dagtest.workers.protocol import Extend, Renew


class Patience:
    """Call it in place of `renew`. It renews the latest limit for as long as new modules are being imported."""

    def __init__(self, renew: Renew) -> None:
        self._renew = renew
        self._latest: Extend | None = None
        self._sent = 0.0
        self._seen: set[str] = set()
        sys.meta_path.insert(0, self)

    def __call__(self, extension: Extend | None) -> None:
        """None ends the job."""
        self._latest, self._sent = extension, time.monotonic()
        if extension:
            self._renew(extension)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        is_late = self._latest and time.monotonic() > self._sent + 1
        if is_late and name not in self._seen and threading.current_thread() is threading.main_thread():
            self(self._latest)
        self._seen.add(name)
