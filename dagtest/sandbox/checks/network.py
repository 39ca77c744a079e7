"""Connections and name look-ups made from Python."""

import socket
from typing import Any

from dagtest.sandbox.guard import Watch, audits

LOOPBACK = {"127.0.0.1", "::1", "localhost"}


def calls(host: object, port: object = None) -> str:
    """The sentence for a blocked connection."""
    return f"it connects to {host}" + (f":{port}" if port and port not in (80, 443) else "")


@audits("socket.connect", "socket.sendto", "socket.sendmsg")
def _connect(watch: Watch, connection: socket.socket, address: Any) -> None:
    if address is None:
        return
    if not isinstance(address, tuple):
        raise watch.block(calls(f"the Unix socket {address}"))
    if address[0] not in LOOPBACK or address[1] not in watch.ports:
        raise watch.block(calls(*address[:2]))


@audits("socket.getaddrinfo", "socket.gethostbyname")
def _resolve(watch: Watch, host: Any, port: Any = None, *_: Any) -> None:
    if host and host not in LOOPBACK and host != socket.gethostname():
        raise watch.block(calls(host, port))
