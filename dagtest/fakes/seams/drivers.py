"""Database drivers: a dry run's own connections lead to the fakes, and PyMySQL stands in for a missing mysqlclient."""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from dagtest.fakes.bound_dates import note_bound_dates
from dagtest.fakes.listeners import HOST
from dagtest.fakes.seams.switch import patches

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes

_REDSHIFT_PORT = "5439"
_MYSQLCLIENT = "MySQLdb"
_MYSQLCLIENT_SPELLINGS = {"passwd": "password", "db": "database"}


def _redirection(fakes: Fakes, service: str, host: object, port: object) -> dict[str, Any]:
    """The address of the fake, if a connection that did not come from Airflow's may be led there."""
    if not fakes.stage.may_assume or str(port) in map(str, fakes.ports):
        return {}
    if service == "postgres" and (".redshift" in str(host) or str(port) == _REDSHIFT_PORT):
        service = "redshift"
    fakes.stage.note(f"its connection to {host or 'localhost'} was led to {service}://")
    return {"host": HOST, "port": fakes.port(service)}


# The sandbox checks the address one level below each of these functions.
@patches.wraps("psycopg2:connect", "psycopg:connect")
def _libpq(fakes: Fakes, original: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    """Keywords win over the connection string."""
    text = (args[0] if args else kwargs.get("dsn") or kwargs.get("conninfo")) or ""
    if original.__module__ == "psycopg2":
        from psycopg2.extensions import parse_dsn as parse
    else:
        from psycopg import Connection
        from psycopg.conninfo import conninfo_to_dict as parse

        # psycopg.connect is bound at import, perhaps before the sandbox wrapped this.
        original = Connection.connect
    given = (parse(text) if fakes.stage.may_assume else {}) | kwargs
    if address := _redirection(fakes, "postgres", given.get("host") or given.get("hostaddr"), given.get("port")):
        kwargs = kwargs | address | {"hostaddr": HOST, "sslmode": "disable", "gssencmode": "disable"}
    return original(*args, **kwargs)


@patches.wraps("asyncpg:connect", "asyncpg.connection:connect")
def _asyncpg(fakes: Fakes, original: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    """Keywords win over the URL."""
    host, _, port = urlsplit((args[0] if args else kwargs.get("dsn")) or "").netloc.rpartition("@")[2].partition(":")
    if address := _redirection(fakes, "postgres", kwargs.get("host") or host, kwargs.get("port") or port):
        kwargs = kwargs | address | {"ssl": False}
    return original(*args, **kwargs)


@patches.wraps("pymysql.connections:Connection.__init__", "MySQLdb:connect", "mysql.connector:connect")
def _mysql(fakes: Fakes, original: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    if not args and (address := _redirection(fakes, "mysql", kwargs.get("host"), kwargs.get("port"))):
        kwargs = {name: value for name, value in kwargs.items() if not name.startswith(("ssl", "unix"))} | address
    return original(*args, **kwargs)


@patches.wraps("redshift_connector:connect")
def _redshift(fakes: Fakes, original: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    if not kwargs.get("iam"):
        kwargs = kwargs | _redirection(fakes, "redshift", kwargs.get("host"), kwargs.get("port"))
    return original(*args, **kwargs | ({"ssl": False} if kwargs.get("port") == fakes.port("redshift") else {}))


@patches.wraps("psycopg:Cursor.execute", "redshift_connector.cursor:Cursor.execute")
def _with_parameters(fakes: Fakes, original: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    if args and (values := args[1] if len(args) > 1 else kwargs.get("params", kwargs.get("args"))) is not None:
        note_bound_dates(fakes.stage, args[0], values)
    return original(*args, **kwargs)


@patches.wraps("mysql.connector:connect")
def _without_c_extension(_fakes: Fakes, original: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    """Before version 9.3 it waits for the server while it holds the GIL, which the fake server's thread needs."""
    is_old = sys.modules["mysql.connector"].__version_info__ < (9, 3)
    return original(*args, **kwargs | ({"use_pure": True} if is_old else {}))


def _connect_as_mysqlclient(*args: Any, multi_statements: bool = True, **options: Any) -> Any:
    import pymysql
    from pymysql.constants.CLIENT import MULTI_STATEMENTS

    options = {_MYSQLCLIENT_SPELLINGS.get(name, name): value for name, value in options.items() if name != "ssl_mode"}
    options["client_flag"] = options.get("client_flag", 0) | MULTI_STATEMENTS * multi_statements
    return pymysql.connect(*args, **options)


class _MysqlclientStandIn:
    """The last finder, so it is asked only when mysqlclient, which needs a compiler, is not installed.

    Unlike `pymysql.install_as_MySQLdb`, it imports nothing early, and leaves PyMySQL's own defaults alone.
    """

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        package, _, rest = name.partition(".")
        if package != _MYSQLCLIENT or patches.state is None or find_spec("pymysql") is None:
            return None
        original = "pymysql.err" if rest == "_exceptions" else name.replace(_MYSQLCLIENT, "pymysql", 1)
        loader: Any = self
        return find_spec(original) and ModuleSpec(name, loader, loader_state=original, is_package=True)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__ is not None
        original = vars(importlib.import_module(module.__spec__.loader_state))
        vars(module).update({name: value for name, value in original.items() if name not in vars(module)})
        if module.__name__ == _MYSQLCLIENT:
            vars(module).update(connect=_connect_as_mysqlclient, Connect=_connect_as_mysqlclient)


sys.meta_path.append(_MysqlclientStandIn())
