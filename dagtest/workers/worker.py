"""The starter's side of one worker: sending it jobs, and holding it to its limits."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path

import msgspec

from dagtest.model.errors import UsageError
from dagtest.model.findings import Location
from dagtest.model.jobs import Job
from dagtest.sandbox.stopwatch import Stopwatch
from dagtest.workers.bytecode import bytecode_environ
from dagtest.workers.processes import kill_tree, resident_mb
from dagtest.workers.protocol import (
    ONE_THREAD,
    TRACE_FILE,
    Broke,
    Crash,
    Done,
    Ended,
    Extend,
    Message,
    Ready,
    Refused,
    Setup,
)

# With -c the working directory comes first on the path, where a stray airflow/ or email.py would win.
_START = "import sys; sys.path[:] = filter(None, sys.path); from dagtest.workers.server import main; main()"
_POLL_SECONDS = 0.05
_POLLS_PER_TREE_WALK = 20
_decode = msgspec.msgpack.Decoder(Message).decode


class WorkerError(Exception):
    """A bug in dagtest, met in a worker."""


class Worker:
    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._scratch = Path(tempfile.mkdtemp(prefix="dagtest-"))
        self._channel, theirs = Pipe()
        lifeline, self._lifeline = os.pipe()
        self._fork: int | None = None
        with (self._scratch / "output").open("wb") as output, theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-c", _START, str(theirs.fileno()), str(lifeline)],
                env=os.environ | bytecode_environ() | ONE_THREAD,
                pass_fds=[theirs.fileno(), lifeline],
                stdin=None if setup.interactive else subprocess.DEVNULL,
                stdout=2 if setup.interactive else output,
                stderr=None if setup.interactive else output,
                start_new_session=True,
            )
        os.close(lifeline)
        self._channel.send_bytes(msgspec.msgpack.encode(msgspec.structs.replace(setup, scratch=str(self._scratch))))

    def call(self, job: Job, seconds: float) -> Done | Crash:
        while self._fork is None:
            if isinstance(message := self._receive(), Ready):
                self._fork = message.pid
        self._channel.send_bytes(msgspec.msgpack.encode(job))
        doing = None
        while not (cause := self._limit_passed(self._fork, seconds)):
            message = self._receive()
            if isinstance(message, Extend):
                seconds, doing = message.seconds, message
            elif isinstance(message, Done):
                self._fork = None if message.retire else self._fork
                return message
            elif isinstance(message, Ended):
                return self._crash(_how_it_ended(message.code), doing)
        _stop(self._fork)
        return self._crash(cause, doing)

    def close(self) -> None:
        kill_tree(self._process.pid)
        with suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()
        os.close(self._lifeline)
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _limit_passed(self, pid: int, seconds: float) -> str | None:
        """Wait for a message. If a limit is passed first, say which."""
        stopwatch, limit = Stopwatch(pid), self._setup.settings.limits.memory_mb
        polls = 0
        while not self._channel.poll(_POLL_SECONDS):
            polls += 1
            if stopwatch.seconds() > seconds and not self._setup.interactive:
                return f"it does not finish within {seconds:g} seconds"
            if resident_mb(pid, with_children=polls % _POLLS_PER_TREE_WALK == 0) > limit:
                return f"it uses more than the limit of {limit} MB of memory"
        return None

    def _crash(self, cause: str, doing: Extend | None) -> Crash:
        self._fork = None
        return Crash(cause, self._last_place(), doing)

    def _receive(self) -> Message:
        try:
            message = _decode(self._channel.recv_bytes())
        except (EOFError, OSError):
            output = (self._scratch / "output").read_text(errors="replace")[-4000:]
            raise WorkerError(f"a worker ended with code {self._process.wait()}\n{output}") from None
        if isinstance(message, Refused):
            raise UsageError(message.message)
        if isinstance(message, Broke):
            raise WorkerError(message.traceback)
        return message

    def _last_place(self) -> Location | None:
        root = Path(self._setup.settings.root)
        with suppress(OSError):
            for file, line in re.findall(r'File "(.+)", line (\d+)', self._trace()):
                path = Path(file.encode().decode("unicode_escape"))
                if path.is_relative_to(root) and not path.is_relative_to(sys.prefix):
                    return Location(path.relative_to(root).as_posix(), int(line))
        return None

    def _trace(self) -> str:
        trace = self._scratch / TRACE_FILE
        text = trace.read_text(errors="replace")
        trace.write_text("")
        return text


def _stop(pid: int) -> None:
    """Give the fork a moment to write down where it is, then end it."""
    with suppress(OSError):
        os.kill(pid, signal.SIGUSR1)
    time.sleep(0.1)
    kill_tree(pid)


def _how_it_ended(code: int) -> str:
    if code < 0:
        return f"it crashes the interpreter ({signal.Signals(-code).name})"
    return f"it ends the interpreter, with exit code {code}"
