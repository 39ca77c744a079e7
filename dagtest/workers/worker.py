"""The command's side of one worker."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path

from msgspec.structs import replace

from dagtest.workers.bytecode import bytecode_environ
from dagtest.workers.protocol import (
    ONE_THREAD,
    Begin,
    Crash,
    Done,
    Extend,
    JobRequest,
    Setup,
    WorkerError,
    decode_reply,
    encode,
)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def python_command(module: str) -> list[str]:
    """With -c the working directory comes first on the path, where a stray airflow/ or email.py would win."""
    program = f"import sys; sys.path[:] = filter(None, sys.path); from {module} import main; main()"
    return [sys.executable, "-c", program]


class Worker:
    def __init__(self, channel: Connection) -> None:
        self.channel = channel
        self.busy = False

    def send(self, message: Setup | Begin | JobRequest) -> None:
        self.busy |= isinstance(message, JobRequest)
        # If the worker is gone, its last message says why.
        with suppress(OSError):
            self.channel.send_bytes(encode(message))

    def receive(self) -> Done | Crash:
        try:
            reply = decode_reply(self.channel.recv_bytes())
        except (EOFError, OSError):
            raise WorkerError(self._why_lost()) from None
        assert not isinstance(reply, Extend)
        self.busy = False
        return reply

    def call(self, request: JobRequest) -> Done | Crash:
        self.send(request)
        return self.receive()

    def close(self) -> None:
        self.channel.close()

    def _why_lost(self) -> str:
        return "a worker has ended"


class OwnWorker(Worker):
    """One that this process starts."""

    def __init__(self, setup: Setup) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="dagtest-"))
        ours, theirs = Pipe()
        super().__init__(ours)
        with (self._scratch / "output").open("wb") as output, theirs:
            self._process = subprocess.Popen(
                [*python_command("dagtest.workers.server"), str(theirs.fileno())],
                env=os.environ | bytecode_environ() | ONE_THREAD,
                pass_fds=[theirs.fileno()],
                stdin=None if setup.interactive else subprocess.DEVNULL,
                stdout=2 if setup.interactive else output,
                stderr=None if setup.interactive else output,
                start_new_session=True,
            )
        self.send(replace(setup, scratch=str(self._scratch)))

    def close(self) -> None:
        if self.busy:
            from dagtest.workers.processes import kill_tree

            kill_tree(self._process.pid)
        with suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        super().close()
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _why_lost(self) -> str:
        output = ""
        with suppress(OSError):
            output = (self._scratch / "output").read_text(errors="replace")[-4000:]
        return f"a worker ended with code {self._process.wait()}\n{output}"
