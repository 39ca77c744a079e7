"""Linux namespaces: a network with nothing on it, a read-only file system and a private /tmp."""

import fcntl
import os
import socket
import struct
from functools import cache
from pathlib import Path

from dagtest.sandbox.layout import TMP, Layout
from dagtest.sandbox.syscalls import libc

_NEW_MOUNTS, _NEW_USERS, _NEW_NETWORK = 0x20000, 0x10000000, 0x40000000
_MOUNT_READ_ONLY, _BIND, _RECURSIVE, _PRIVATE = 1, 0x1000, 0x4000, 0x40000
_MOUNT_SETATTR, _CURRENT_FOLDER, _SUBMOUNTS_TOO = 442, -100, 0x8000
_SET_INTERFACE_FLAGS, _UP_AND_RUNNING = 0x8914, 0x41
_SHARED_MEMORY = Path("/dev/shm")


@cache
def available() -> bool:
    """Try in a child: under Ubuntu's AppArmor rule, `unshare` succeeds and leaves a process that can do nothing."""
    child = os.fork()
    if child == 0:
        status = 1
        try:
            _unshare()
            _set_read_only(Path("/"), read_only=True)
            status = 0
        finally:
            os._exit(status)
    return os.waitpid(child, 0)[1] == 0


def enter(layout: Layout) -> None:
    """Move this process, which must have one thread, into namespaces of its own."""
    _unshare()
    _replace_tmp(layout)
    for path in layout.writable:
        _bind(path, path)
    _set_read_only(Path("/"), read_only=True)
    for path in (*layout.writable, TMP):
        _set_read_only(path, read_only=False)
    if _SHARED_MEMORY.is_dir() and not layout.holds_needed(_SHARED_MEMORY):
        libc("mount", b"tmpfs", bytes(_SHARED_MEMORY), b"tmpfs", 0, None)
    for path in layout.hidden:
        _cover(path)
    # The old working directory would still lead to the mounts that have just been covered.
    os.chdir(layout.workdir)


def _unshare() -> None:
    user, group = os.geteuid(), os.getegid()
    try:
        # Root needs no user namespace, and in one would lose sight of other users' files.
        libc("unshare", _NEW_MOUNTS | _NEW_NETWORK)
    except PermissionError:
        libc("unshare", _NEW_USERS | _NEW_MOUNTS | _NEW_NETWORK)
        Path("/proc/self/setgroups").write_text("deny")
        Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
        Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
    libc("mount", None, b"/", None, _RECURSIVE | _PRIVATE, None)
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))


def _replace_tmp(layout: Layout) -> None:
    """Put the scratch area's folder over /tmp, keeping the repository and the environment if they lie there."""
    real = os.open(TMP, os.O_PATH)
    libc("mount", bytes(layout.tmp), bytes(TMP), None, _BIND, None)
    for name in layout.kept_in_tmp:
        source, target = Path(f"/proc/self/fd/{real}", name), TMP / name
        target.mkdir(exist_ok=True) if source.is_dir() else target.touch()
        _bind(source, target)
    os.close(real)


def _cover(path: Path) -> None:
    if path.is_dir():
        libc("mount", b"tmpfs", bytes(path), b"tmpfs", _MOUNT_READ_ONLY, None)
    elif path.exists():
        _bind(Path(os.devnull), path)


def _bind(source: Path, target: Path) -> None:
    libc("mount", bytes(source), bytes(target), None, _BIND | _RECURSIVE, None)


def _set_read_only(path: Path, *, read_only: bool) -> None:
    attributes = struct.pack("QQQQ", read_only, not read_only, 0, 0)
    flags = _SUBMOUNTS_TOO if read_only else 0
    libc("syscall", _MOUNT_SETATTR, _CURRENT_FOLDER, bytes(path), flags, attributes, len(attributes))
