"""Processes that answer requests, and may hand them on to forks of themselves."""

import gc
import math
import os
import select
import signal
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection

from dagtest.model.errors import UsageError
from dagtest.workers.limits import ForkLimits
from dagtest.workers.processes import kill_tree
from dagtest.workers.protocol import (
    Begin,
    Broke,
    Crash,
    Done,
    Extend,
    Handler,
    JobRequest,
    UsageRefused,
    decode_reply,
    decode_request,
    encode,
)

_POLL_MILLISECONDS = 100


class _ParentGoneError(Exception):
    pass


class Parent:
    """This process's link to the one that started it. In a fork, the same object leads to the fork's parent."""

    def __init__(self, channel: Connection, limits: ForkLimits) -> None:
        self.channel, self.limits = channel, limits
        self.latest: Extend | None = None
        self._is_fork = False
        """The worker's first process has no limit, and tells the command only its answers to jobs."""
        self.channels: list[Connection] = []
        """Those that lead to this process's forks."""
        self.killed: list[int] = []
        """Forks that are not waited for at once, as freeing their memory takes a while."""

    def become_fork(self, channel: Connection) -> None:
        for inherited in (self.channel, *self.channels):
            inherited.close()
        self.channel, self.latest, self.channels, self.killed = channel, None, [], []
        self._is_fork = True

    def renew(self, extension: Extend) -> None:
        self.latest = extension
        if self._is_fork:
            self._send(extension)

    def serve(self, start: Callable[[], Handler]) -> None:
        """Answer requests until the parent is gone, or an answer is the last."""
        pid = os.getpid()
        try:
            handle = start()
            while True:
                request = self._next_request()
                reply = handle(request)
                if os.getpid() != pid:
                    os._exit(0)  # The user's code forked, and this is its copy.
                self.latest = None
                if self._is_fork or isinstance(request, JobRequest):
                    self._send(reply)
                if isinstance(reply, Done) and reply.last:
                    return
        except _ParentGoneError:
            return
        except BaseException as error:
            failure = UsageRefused(str(error)) if isinstance(error, UsageError) else Broke(traceback.format_exc())
            self._send(failure)

    def _next_request(self) -> Begin | JobRequest:
        try:
            return decode_request(self.channel.recv_bytes())
        except (EOFError, OSError):
            raise _ParentGoneError from None

    def _send(self, message: object) -> None:
        # If the parent is gone, the next wait for it says so.
        with suppress(ConnectionError):
            self.channel.send_bytes(encode(message))


class Fork:
    """A copy of this process, held to the limits while it works. A request starts one if none is running."""

    def __init__(self, parent: Parent, start: Callable[[], Handler]) -> None:
        """`start` is called in each new copy, within its first request's time."""
        self._parent, self._start = parent, start
        self._channel: Connection
        self._pid = 0
        self._code: int | None = None
        self.running = False

    def call(self, request: Begin | JobRequest, seconds: float) -> Done | Crash:
        # The time is the fork's to answer for.
        self._parent.renew(Extend(math.inf))
        if not self.running:
            self._fork()
        with suppress(ConnectionError):
            self._channel.send_bytes(encode(request))
        doing = None
        while isinstance(reply := self._receive(seconds), Extend):
            seconds, doing = reply.seconds, reply
        if isinstance(reply, Crash) and not self.running:
            reply.location, reply.doing = self._parent.limits.last_place(), doing
        if isinstance(reply, Done) and reply.last:
            reply.last = False
            self.close()
        return reply

    def close(self) -> None:
        """End a fork that has no request. Its own forks end when their channels close."""
        if self.running:
            self.running = False
            self._channel.close()
            self._parent.channels.remove(self._channel)
            if self._code is None:
                os.kill(self._pid, signal.SIGKILL)
                self._parent.killed.append(self._pid)

    def _fork(self) -> None:
        parent = self._parent
        parent.killed = [pid for pid in parent.killed if not os.waitpid(pid, os.WNOHANG)[0]]
        self._channel, theirs = Pipe()
        parent.channels.append(self._channel)
        # A collection would write to every object, and so copy every page.
        gc.freeze()
        self._pid, self._code, self.running = os.fork(), None, True
        if not self._pid:
            try:
                parent.become_fork(theirs)
                parent.serve(self._start)
            finally:
                os._exit(0)
        theirs.close()

    def _receive(self, seconds: float) -> Extend | Done | Crash:
        events, own = select.poll(), self._channel.fileno()
        events.register(own, select.POLLIN)
        events.register(self._parent.channel.fileno(), select.POLLHUP)
        passed_limit = self._parent.limits.watch(self._pid, seconds)
        while not (ready := dict(events.poll(_POLL_MILLISECONDS))):
            # A process that the fork started may keep the channel open.
            if self._reap(os.WNOHANG) is not None and not self._channel.poll():
                return self._crash()
            if cause := passed_limit():
                self._parent.limits.stop(self._pid)
                self.close()
                return Crash(cause)
        if own not in ready:
            kill_tree(self._pid)
            raise _ParentGoneError
        try:
            message = self._channel.recv_bytes()
        except (EOFError, OSError):
            return self._crash()
        return decode_reply(message)

    def _crash(self) -> Crash:
        if self._reap(os.WNOHANG) is None:
            # It is either on its way out, with its exit code set, or has closed its channel.
            os.kill(self._pid, signal.SIGKILL)
        code = self._reap(0) or 0
        self.close()
        if code == -signal.SIGKILL:
            return Crash("its process was killed, perhaps as the machine ran out of memory", by_system=True)
        if code < 0:
            return Crash(f"it crashes the interpreter ({signal.Signals(-code).name})")
        return Crash(f"it ends the interpreter, with exit code {code}")

    def _reap(self, options: int) -> int | None:
        if self._code is None:
            ended, status = os.waitpid(self._pid, options)
            self._code = os.waitstatus_to_exitcode(status) if ended else None
        return self._code


def collect_garbage() -> None:
    """Turn the collector on, in a process that does jobs. Imports and DAGs make many objects and little garbage."""
    gc.set_threshold(300_000, 5, 20)
    gc.enable()
