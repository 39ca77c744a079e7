"""Lets the Python process of a virtualenv task reach the supervisor, over a socket that it inherits."""

import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import msgspec
from airflow.sdk.execution_time import comms
from pydantic import TypeAdapter

from dagtest.airflow.patches import Patches
from dagtest.verdict.events import NotRun

_STDERR = 2


def open_bridge(send: Callable[[Any], Any], patches: Patches) -> None:
    ours, theirs = socket.socketpair()
    theirs.set_inheritable(True)
    patches.enter_context(theirs)
    patches.environ({"__AIRFLOW_SUPERVISOR_FD": str(theirs.fileno())})
    threading.Thread(target=_serve, args=[ours, send], name="dagtest supervisor", daemon=True).start()


def _serve(connection: socket.socket, send: Callable[[Any], Any]) -> None:
    """Each frame is a four-byte length and that much msgpack."""
    parse = TypeAdapter(comms.ToSupervisor).validate_python
    with connection, connection.makefile("rb") as stream, suppress(OSError):
        while header := stream.read(4):
            request = msgspec.msgpack.decode(stream.read(int.from_bytes(header, "big")), type=comms._RequestFrame)
            message = parse(request.body)
            if isinstance(message, comms.ResendLoggingFD):
                socket.send_fds(connection, [_frame(request.id, comms.SentFDs(fds=[_STDERR]))], [_STDERR])
                continue
            try:
                answer = send(message)
            except (Exception, NotRun) as error:
                answer = comms.ErrorResponse(detail={"message": str(error)})
            connection.sendall(_frame(request.id, answer))


def _frame(request_id: int, answer: Any) -> bytes:
    part = "error" if isinstance(answer, comms.ErrorResponse) else "body"
    return comms._ResponseFrame(id=request_id, **{part: answer and answer.model_dump()}).as_bytes()
