"""A seccomp filter for the sockets that Landlock does not govern: UDP (and so DNS), Unix, raw, MPTCP and SCTP."""

import ctypes
import errno
import os
import socket
import struct
from functools import cache
from typing import NamedTuple

from dagtest.sandbox.syscalls import forgo_privileges, libc


class _Machine(NamedTuple):
    audit_arch: int
    socket: int


_MACHINES = {"x86_64": _Machine(0xC000003E, 41), "aarch64": _Machine(0xC00000B7, 198)}
_IO_URING_SETUP = 425
_SET_SECCOMP, _FILTER_MODE = 22, 2

_LOAD, _AND, _JUMP_IF_EQUAL, _RETURN = 0x20, 0x54, 0x15, 0x06
_NUMBER, _ARCH, _FAMILY, _TYPE, _PROTOCOL = 0, 4, 16, 24, 32
_TYPE_WITHOUT_FLAGS = 0xF
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.EACCES


class _Instruction(NamedTuple):
    code: int
    operand: int
    then: str | None = None
    otherwise: str | None = None
    label: str | None = None


@cache
def available() -> bool:
    if os.uname().machine not in _MACHINES or struct.calcsize("P") != 8:
        return False
    try:
        libc("prctl", _SET_SECCOMP, _FILTER_MODE, None, 0, 0)
    except OSError as error:
        return error.errno == errno.EFAULT  # The kernel got as far as reading the filter.
    return False


def restrict(*, allow_udp: bool) -> None:
    """Let the calling thread and its descendants create only TCP sockets, socket pairs and perhaps UDP sockets."""
    machine = _MACHINES[os.uname().machine]
    steps = [
        _Instruction(_LOAD, _ARCH),
        _Instruction(_JUMP_IF_EQUAL, machine.audit_arch, otherwise="refuse"),
        _Instruction(_LOAD, _NUMBER),
        _Instruction(_JUMP_IF_EQUAL, _IO_URING_SETUP, then="refuse"),
        _Instruction(_JUMP_IF_EQUAL, machine.socket, otherwise="allow"),
        _Instruction(_LOAD, _FAMILY),
        # The C library lists this machine's own interfaces over netlink.
        _Instruction(_JUMP_IF_EQUAL, socket.AF_NETLINK, then="allow"),
        _Instruction(_JUMP_IF_EQUAL, socket.AF_INET, then="internet"),
        _Instruction(_JUMP_IF_EQUAL, socket.AF_INET6, otherwise="refuse"),
        _Instruction(_LOAD, _TYPE, label="internet"),
        _Instruction(_AND, _TYPE_WITHOUT_FLAGS),
        _Instruction(_JUMP_IF_EQUAL, socket.SOCK_DGRAM, then="allow" if allow_udp else "refuse"),
        _Instruction(_JUMP_IF_EQUAL, socket.SOCK_STREAM, otherwise="refuse"),
        _Instruction(_LOAD, _PROTOCOL),
        _Instruction(_JUMP_IF_EQUAL, socket.IPPROTO_IP, then="allow"),
        _Instruction(_JUMP_IF_EQUAL, socket.IPPROTO_TCP, then="allow"),
        _Instruction(_RETURN, _REFUSE, label="refuse"),
        _Instruction(_RETURN, _ALLOW, label="allow"),
    ]
    program = ctypes.create_string_buffer(_assemble(steps))
    forgo_privileges()
    libc("prctl", _SET_SECCOMP, _FILTER_MODE, struct.pack("HP", len(steps), ctypes.addressof(program)), 0, 0)


def _assemble(steps: list[_Instruction]) -> bytes:
    labels = {step.label: index for index, step in enumerate(steps)}

    def jump(index: int, label: str | None) -> int:
        return labels[label] - index - 1 if label else 0

    return b"".join(
        struct.pack("HBBI", step.code, jump(index, step.then), jump(index, step.otherwise), step.operand)
        for index, step in enumerate(steps)
    )
