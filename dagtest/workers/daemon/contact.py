"""Where the daemon listens, and what is said there."""

import os
import stat
import sys
import tempfile
from pathlib import Path
from typing import Literal

from msgspec import Struct

from dagtest.model.settings import Settings
from dagtest.workers.inputs import digest
from dagtest.workers.installation import Installation
from dagtest.workers.protocol import encode
from dagtest.workers.surroundings import worker_settings

IDLE_MINUTES = 15
RETURNED = b"."
"""Sent by a command that is done with a worker, and has left it no job."""
TIMEOUT_SECONDS = 2
"""How long a command waits for a worker before it starts its own."""


class Question(Struct):
    action: Literal["borrow", "status", "stop"]
    version: str
    service: str = ""
    environ: dict[bytes, bytes] = {}
    """From these the daemon tells whether a worker of the command's own would have the same sandbox."""


class Answer(Struct):
    """A worker that is lent comes with it, as a file descriptor."""

    state: Literal["starting", "ready", "busy", "outdated"]
    pid: int


def socket_path(root: str) -> Path:
    """Not in the cache, to which tasks can write."""
    folder = Path(os.environ.get("XDG_RUNTIME_DIR") or tempfile.gettempdir(), f"dagtest-daemon-{os.getuid()}")
    return folder / digest(os.fsencode(f"{sys.prefix}\0{root}"))[:16]


def is_private(folder: Path) -> bool:
    status = folder.lstat()
    return stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid() and not status.st_mode & 0o077


def version_of(settings: Settings, installation: Installation) -> str:
    return digest(encode((installation.stamp, worker_settings(settings))))
