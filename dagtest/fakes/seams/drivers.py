"""Database drivers: PyMySQL stands in for a missing mysqlclient, and the fake Redshift is reached without TLS."""

from __future__ import annotations

import importlib
import sys
from importlib.machinery import ModuleSpec
from importlib.util import find_spec
from types import ModuleType
from typing import TYPE_CHECKING, Any

from dagtest.fakes.seams.switch import patches

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes

_MYSQLCLIENT = "MySQLdb"
_MYSQLCLIENT_SPELLINGS = {"passwd": "password", "db": "database"}


@patches.wraps("redshift_connector:connect")
def _without_tls(fakes: Fakes, original: Any, _instance: Any, args: Any, kwargs: Any) -> Any:
    return original(*args, **kwargs | ({"ssl": False} if kwargs.get("port") == fakes.port("redshift") else {}))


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
