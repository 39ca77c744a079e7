"""Landlock: limits on files, TCP ports and signals, for one thread and its descendants."""

import os
import stat
import struct
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from dagtest.sandbox.syscalls import forgo_privileges, libc

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_RULE, _PORT_RULE = 1, 2

_WRITE_FILE, _READ_FILE, _REFER, _TRUNCATE = 1 << 1, 1 << 2, 1 << 13, 1 << 14
_MAKE_AND_REMOVE = sum(1 << bit for bit in range(4, 13))
_CONNECT_TCP = 1 << 1
_SCOPE_SIGNALS = 1 << 1

FILES_ABI = 2
"""Version 1 refuses every move between folders, which ordinary tasks need."""
TRUNCATE_ABI = 3
NETWORK_ABI = 4
SIGNALS_ABI = 6


@cache
def abi() -> int:
    """The kernel's version of Landlock, or 0."""
    try:
        return libc("syscall", _CREATE_RULESET, None, 0, 1)
    except OSError:
        return 0


def restrict(writable: Iterable[Path], hidden: Collection[Path], ports: Iterable[int] | None, *, signals: bool) -> None:
    """Allow reading all but `hidden`, and connecting to `ports`; None leaves the network alone."""
    files = _READ_FILE | _WRITE_FILE | _MAKE_AND_REMOVE | _REFER | (_TRUNCATE if abi() >= TRUNCATE_ABI else 0)
    network = _CONNECT_TCP if ports is not None else 0
    attributes = struct.pack("QQQ", files, network, _SCOPE_SIGNALS if signals and abi() >= SIGNALS_ABI else 0)
    ruleset = libc("syscall", _CREATE_RULESET, attributes, len(attributes), 0)
    try:
        for path in _around(Path("/"), hidden):
            _allow(ruleset, path, _READ_FILE)
        for path in writable:
            _allow(ruleset, path, files)
        for port in ports or ():
            libc("syscall", _ADD_RULE, ruleset, _PORT_RULE, struct.pack("QQ", _CONNECT_TCP, port), 0)
        forgo_privileges()
        libc("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _around(folder: Path, hidden: Collection[Path]) -> Iterator[Path]:
    """Cover a folder except for the hidden paths in it: Landlock has rules that allow, and none that deny."""
    inside = [path for path in hidden if folder in path.parents]
    if not inside:
        yield folder
        return
    with suppress(OSError):
        for child in folder.iterdir():
            if child not in inside:
                yield from _around(child, inside)


def _allow(ruleset: int, path: Path, access: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH | os.O_NOFOLLOW)
    except OSError:
        return
    try:
        if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
            access &= _READ_FILE | _WRITE_FILE | _TRUNCATE
        libc("syscall", _ADD_RULE, ruleset, _PATH_RULE, struct.pack("=Qi", access, descriptor), 0)
    finally:
        os.close(descriptor)
