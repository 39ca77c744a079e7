"""A task's log: all that it and its programs write to stdout and stderr."""

import io
import os
import sys
import tempfile

from dagtest.airflow.patches import Patches

MAX_LOG_BYTES = 200_000


class Capture:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._patches = Patches()
        for descriptor in (1, 2):
            saved = os.dup(descriptor)
            self._patches.callback(os.close, saved)
            self._patches.callback(os.dup2, saved, descriptor)
            os.dup2(self._file.fileno(), descriptor)
        # A log handler that the task creates may outlive it, so the stream is on a descriptor that stays open.
        raw = io.FileIO(1, "w", closefd=False)
        self.stream = io.TextIOWrapper(raw, encoding="utf-8", errors="backslashreplace", write_through=True)
        self._patches.set(sys, "stdout", self.stream)
        self._patches.set(sys, "stderr", self.stream)

    def note(self, line: str) -> None:
        self._file.write(f"{line}\n".encode(errors="backslashreplace"))

    def release(self) -> None:
        """Give the screen back, as a debugger needs it."""
        self._patches.close()

    def text(self) -> str:
        """Return the log so far, less the middle of a very long one."""
        descriptor = self._file.fileno()
        size, half = os.fstat(descriptor).st_size, MAX_LOG_BYTES // 2
        if size <= MAX_LOG_BYTES:
            return os.pread(descriptor, size, 0).decode(errors="replace")
        # Whole lines only, since half of a secret would not be masked.
        head = os.pread(descriptor, half, 0).rpartition(b"\n")[0]
        tail = os.pread(descriptor, half, size - half).partition(b"\n")[2]
        return (b"%s\n[%d bytes left out]\n%s" % (head, size - len(head) - len(tail), tail)).decode(errors="replace")

    def close(self) -> None:
        self.release()
        self._file.close()
