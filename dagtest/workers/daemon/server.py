"""The daemon itself. It never sees a job: a command talks straight to the worker that it has borrowed."""

import fcntl
import os
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from multiprocessing.connection import wait
from pathlib import Path
from typing import Any

import msgspec

from dagtest.model.errors import UsageError
from dagtest.model.settings import Settings
from dagtest.workers.daemon.contact import IDLE_MINUTES, TIMEOUT_SECONDS, Answer, Question, socket_path
from dagtest.workers.daemon.reserve import Reserve, sandbox_inputs
from dagtest.workers.protocol import ENGINE, SQL, WorkerError, encode
from dagtest.workers.worker import cores

_LOCK_TRIES = 40
_MAX_ENGINES = 2
"""Each holds all libraries in memory."""


def main() -> None:
    """Reads the settings and their version from its input."""
    settings, version = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=tuple[Settings, str])
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    try:
        with ExitStack() as cleanup:
            DaemonServer(settings, version, cleanup).serve(IDLE_MINUTES * 60)
    except (UsageError, WorkerError, OSError) as error:
        sys.exit(str(error))


class DaemonServer:
    def __init__(self, settings: Settings, version: str, cleanup: ExitStack) -> None:
        self._settings, self._version = settings, version
        self._last_caller = cleanup.enter_context(ExitStack())
        self._path = path = socket_path(settings.root)
        _lock(path.with_suffix(".lock"), cleanup)
        path.unlink(missing_ok=True)
        self._listener = cleanup.enter_context(socket.socket(socket.AF_UNIX))
        self._listener.bind(str(path))
        self._listener.listen()
        self._sandbox = sandbox_inputs(settings)
        self._reserves: list[Reserve] = []
        for service in (*[ENGINE] * min(cores(), _MAX_ENGINES), SQL):
            self._reserves.append(reserve := Reserve(service, settings))
            cleanup.callback(reserve.close)
        cleanup.callback(path.unlink, missing_ok=True)
        self._leaving = False

    def serve(self, idle_seconds: float) -> None:
        used = time.time()
        while not self._leaving and time.time() < used + idle_seconds:
            # A worker that has been returned must be heard of before the next command asks for it.
            handlers: dict[Any, Callable[[], None]] = {each.awaited: each.hear for each in self._reserves}
            handlers[self._listener] = self._accept
            ready = wait(list(handlers), timeout=min(idle_seconds, 10))
            for source in filter(ready.__contains__, handlers):
                handlers[source]()
            if any(reserve.state == "busy" for reserve in self._reserves):
                used = time.time()

    def _accept(self) -> None:
        connection, _ = self._listener.accept()
        with connection, suppress(OSError, msgspec.DecodeError):
            connection.settimeout(TIMEOUT_SECONDS)
            with connection.makefile("rb") as stream:
                question = msgspec.msgpack.decode(stream.read(int.from_bytes(stream.read(4), "big")), type=Question)
            self._answer(question, connection)

    def _answer(self, question: Question, connection: socket.socket) -> None:
        if question.action == "stop" or question.version != self._version:
            self._leaving = True
            self._path.unlink(missing_ok=True)
            self._last_caller.enter_context(connection.dup())
            connection.sendall(encode(Answer("outdated", os.getpid())))
            return
        if question.action == "borrow":
            self._follow(question.environ)
        # A command takes what is ready, and `dagtest daemon start` waits for all that is starting.
        preference = ["ready", "starting", "busy"] if question.action == "borrow" else ["starting", "busy", "ready"]
        offered = (each for each in self._reserves if each.service == (question.service or ENGINE))
        reserve = min(offered, key=lambda each: preference.index(each.state))
        answer = encode(Answer(reserve.state, os.getpid()))
        if question.action == "borrow" and reserve.state == "ready":
            reserve.lend(connection.dup(), answer)
        else:
            connection.sendall(answer)

    def _follow(self, environ: dict[bytes, bytes]) -> None:
        """Take on the command's environment, and start anew if that would give a worker another sandbox."""
        os.environb.clear()
        os.environb.update(environ)
        if (sandbox := sandbox_inputs(self._settings)) != self._sandbox:
            self._sandbox = sandbox
            for reserve in self._reserves:
                reserve.expire()


def _lock(file: Path, cleanup: ExitStack) -> None:
    """Wait a little, as an outdated daemon may be on its way out."""
    handle = cleanup.enter_context(file.open("w"))
    for _ in range(_LOCK_TRIES):
        with suppress(BlockingIOError):
            return fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        time.sleep(0.05)
    raise UsageError("another daemon for this repository is running, and does not answer")
