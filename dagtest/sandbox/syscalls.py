"""Linux system calls that Python's standard library does not offer."""

import ctypes
import os
from functools import cache

_PRCTL_NO_NEW_PRIVILEGES = 38


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def libc(function: str, *arguments: int | bytes | None) -> int:
    """Call a C function, with structures packed as bytes, and raise OSError if it fails."""
    result = getattr(_libc(), function)(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        code = ctypes.get_errno()
        raise OSError(code, f"{function}: {os.strerror(code)}")
    return result


def forgo_privileges() -> None:
    """The kernel lets an unprivileged thread restrict itself only after this."""
    libc("prctl", _PRCTL_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
