"""The start of a worker process."""

import gc
import os
import pkgutil
import shutil
import signal
import sys
from multiprocessing.connection import Connection

import msgspec

from dagtest.workers.forks import Parent
from dagtest.workers.limits import ForkLimits
from dagtest.workers.protocol import Setup


def main() -> None:
    """The argument is the channel. The worker and its forks end when that closes."""
    gc.disable()
    channel = Connection(int(sys.argv.pop()))
    os.set_inheritable(channel.fileno(), False)
    setup = msgspec.msgpack.decode(channel.recv_bytes(), type=Setup)
    parent = Parent(channel, ForkLimits(setup))
    parent.serve(lambda: pkgutil.resolve_name(setup.service)(setup, parent))
    shutil.rmtree(setup.scratch, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)
