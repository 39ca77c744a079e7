"""Clients that open their sockets in C, out of the audit hook's sight. They are stopped one level up, by name."""

import os
from collections.abc import Mapping
from typing import Any

from dagtest.sandbox.checks.network import check_address, connects_to
from dagtest.sandbox.guard import Watch, patches

_SHAPES = ("UnaryUnary", "UnaryStream", "StreamUnary", "StreamStream")
_GRPC_CALLS = [
    *(f"grpc._channel:_{shape}MultiCallable.__call__" for shape in _SHAPES),
    *(
        f"grpc._channel:_{kind}UnaryMultiCallable.{call}"
        for kind in ("Unary", "Stream")
        for call in ("with_call", "future")
    ),
    *(f"grpc.aio._channel:{shape}MultiCallable.__call__" for shape in _SHAPES),
    "grpc._channel:_SingleThreadedUnaryStreamMultiCallable.__call__",
    "grpc._channel:Channel.subscribe",
    "grpc.aio._channel:Channel.channel_ready",
]


@patches.wraps(*_GRPC_CALLS)
def _grpc(watch: Watch, _original: Any, caller: Any, *_: Any) -> None:
    """Making a channel connects to nothing, so clients may be built while a DAG file is imported."""
    target = getattr(caller._channel, "target", b"a server")
    host = (target() if callable(target) else target).decode().removeprefix("dns:///").removesuffix(":443")
    raise watch.block(f"{connects_to(host)} over gRPC")


@patches.wraps("psycopg2:_connect")
def _psycopg2(watch: Watch, original: Any, _instance: None, args: Any, kwargs: Any) -> Any:
    from psycopg2.extensions import parse_dsn

    _check_postgres(watch, parse_dsn(args[0]))
    return original(*args, **kwargs)


@patches.wraps("psycopg.connection:Connection.connect", "psycopg.connection_async:AsyncConnection.connect")
def _psycopg(watch: Watch, original: Any, _class: Any, args: Any, kwargs: Any) -> Any:
    from psycopg.conninfo import conninfo_to_dict

    _check_postgres(watch, conninfo_to_dict(args[0] if args else kwargs.get("conninfo", "")) | kwargs)
    return original(*args, **kwargs)


def _check_postgres(watch: Watch, options: Mapping[str, Any]) -> None:
    host = options.get("hostaddr") or options.get("host") or os.environ.get("PGHOST") or "/var/run/postgresql"
    port = str(options.get("port") or os.environ.get("PGPORT") or 5432)
    check_address(watch, host if host.startswith("/") else (host, int(port) if port.isdigit() else port))


@patches.wraps("MySQLdb.connections:Connection.__init__", "mysql.connector.connection_cext:CMySQLConnection.connect")
def _mysql(watch: Watch, original: Any, _connection: Any, args: Any, kwargs: Any) -> Any:
    host = args[0] if args else kwargs.get("host", "localhost")
    if args or kwargs:
        check_address(watch, kwargs.get("unix_socket") or (host, int(kwargs.get("port") or 3306)))
    return original(*args, **kwargs)
