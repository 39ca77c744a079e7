"""Connections and name look-ups made from Python."""

import os
import socket
from contextlib import suppress
from functools import cache
from typing import Any

from dagtest.sandbox.guard import Watch, audits, patches

_LOOPBACK = {"127.0.0.1", "::1", "localhost", "localhost."}
_ANY_ADDRESS = {"", "0.0.0.0", "::"}
_INTERNET = (socket.AF_INET, socket.AF_INET6)


def connects_to(host: object, port: object = None) -> str:
    """The sentence for a blocked connection."""
    return f"it connects to {host}" + (f":{port}" if port and str(port) not in ("80", "443") else "")


@audits("socket.connect", "socket.sendto", "socket.sendmsg")
def _connect(watch: Watch, _socket: socket.socket, address: Any) -> None:
    if address is not None:
        check_address(watch, address)


def check_address(watch: Watch, address: Any) -> None:
    """Refuse a `(host, port)` that is no fake's, and any Unix socket's path."""
    if not isinstance(address, tuple):
        raise watch.block(connects_to(f"the Unix socket {os.fsdecode(address).replace(chr(0), '@')}"))
    host, port = address[:2]
    if host not in _LOOPBACK or not (port in watch.ports or port in _own_ports(watch)):
        raise watch.block(connects_to(host, port))


@audits("socket.bind")
def _bind(watch: Watch, listener: socket.socket, _address: Any) -> None:
    if listener.family in _INTERNET:
        watch.listeners.add(listener)
    elif listener.family == socket.AF_UNIX and watch.protections.seccomp:
        raise watch.block("it listens on a Unix socket")


def _own_ports(watch: Watch) -> set[int]:
    """A server that the task started is no outside service, but Landlock's list of ports is closed."""
    if watch.protections.limits_ports:
        return set()
    ports = set()
    for listener in list(watch.listeners):
        with suppress(OSError):
            ports.add(listener.getsockname()[1])
    return ports


# These resolve a host name before they raise their audit event.
@patches.wraps("socket:socket.connect", "socket:socket.connect_ex", "socket:socket.sendto")
def _before_resolving(watch: Watch, original: Any, _socket: socket.socket, args: Any, kwargs: Any) -> Any:
    check_address(watch, args[-1])
    return original(*args, **kwargs)


@patches.wraps("socket:socket.__init__")
def _create(_watch: Watch, original: Any, _socket: socket.socket, args: Any, kwargs: Any) -> None:
    """Where the kernel refuses a kind of socket, hand out a dead one, so that only its use fails, with a name."""
    try:
        original(*args, **kwargs)
    except PermissionError:
        kind = dict(zip(("family", "type", "proto"), args, strict=False)) | kwargs
        dead, other_end = socket.socketpair()
        other_end.close()
        original(kind.get("family", socket.AF_INET), kind.get("type", socket.SOCK_STREAM), 0, dead.detach())


@patches.wraps("socket:getaddrinfo", "socket:gethostbyname", "socket:gethostbyname_ex", "socket:gethostbyaddr")
def _resolve_locally(_watch: Watch, original: Any, _instance: None, args: Any, kwargs: Any) -> Any:
    """Libraries look up this machine's own name, which may take a DNS query."""
    if args and args[0] == _hostname():
        if original.__name__ == "gethostbyaddr":
            return args[0], [], ["127.0.0.1"]
        args = ("127.0.0.1", *args[1:])
        if original.__name__ == "getaddrinfo":
            return [(*found[:3], found[3] and _hostname(), found[4]) for found in original(*args, **kwargs)]
    return original(*args, **kwargs)


@audits("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")
def _resolve(watch: Watch, host: str | bytes | None, port: Any = None, *_: Any) -> None:
    name = os.fsdecode(host or "")
    if name not in _LOOPBACK and name not in _ANY_ADDRESS:
        raise watch.block(connects_to(name, port))


@cache
def _hostname() -> str:
    return socket.gethostname()
