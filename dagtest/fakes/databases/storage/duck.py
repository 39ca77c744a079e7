"""The one module that touches DuckDB: it mirrors tables, hosts Python functions and runs queries."""

from __future__ import annotations

import inspect
import itertools
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from dagtest.fakes.databases import limits
from dagtest.fakes.databases.errors import Fault, SqlError, StrictModeError, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, Flavour
from dagtest.fakes.databases.storage.physical import encoded, exported_type, imported, physical, rows_query
from dagtest.fakes.databases.storage.tables import Name, Row, Table
from dagtest.fakes.databases.values.collation import DUCKDB_COLLATION
from dagtest.fakes.databases.values.types import SqlType

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_MAX_MIRRORS = 256
_CONFIG: dict[str, Any] = {
    "threads": 1,
    "memory_limit": limits.MAX_MEMORY,
    "temp_directory": "",
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
}
_SHARED_FAULTS = {
    r"More than one row returned by a subquery": Fault.SUBQUERY_ROWS,
    r"out of range for the destination type INT(16|32)\b|Overflow in \w+ of INT64": Fault.OVERFLOW,
}
"""The DuckDB errors that the real servers also raise. Any other is the fake's shortcoming."""


@dataclass(frozen=True)
class PythonFunction:
    """Called as `body(*bound, *arguments)`."""

    body: Callable[..., Any]
    bound: tuple[Any, ...]
    parameters: tuple[SqlType, ...]
    returns: SqlType
    takes_nulls: bool = False
    volatile: bool = False

    def __call__(self, arguments: Sequence[Any], strict: bool) -> Any:
        if not self.takes_nulls and None in arguments:
            return None
        try:
            return self.body(*self.bound, *arguments)
        except StrictModeError as error:
            if strict:
                raise
            return error.fallback
        except (ArithmeticError, ValueError, re.error) as error:
            raise UnsupportedError(f"{self.body.__name__.strip('_')} of {arguments!r:.80} ({error})") from None


class Duck:
    """DuckDB is imported at the first query that needs it; many tasks have none."""

    def __init__(self, flavour: Flavour) -> None:
        self._flavour = flavour
        self._functions: dict[PythonFunction, str] = {}
        self._mirrors: dict[tuple[Name, tuple[str, ...]], tuple[str, Mapping[int, Row]]] = {}
        self._numbers = itertools.count()
        self._strict = False
        self._failure: SqlError | None = None

    @cached_property
    def _connection(self) -> DuckDBPyConnection:
        import duckdb

        connection = duckdb.connect(config=_CONFIG)
        # Set afterwards, as it would also forbid turning the temporary directory off.
        connection.execute("SET enable_external_access = false; SET enable_progress_bar = false")
        if self._flavour is MYSQL:
            connection.execute(f"SET default_collation = '{DUCKDB_COLLATION}'")
        return connection

    def close(self) -> None:
        if "_connection" in vars(self):
            self._connection.close()

    def trim(self) -> None:
        """Forget the oldest mirrors. Call it between statements only."""
        for key in list(self._mirrors)[:-_MAX_MIRRORS]:
            self._connection.execute(f"DROP TABLE {self._mirrors.pop(key)[0]}")

    def mirror(self, table: Table) -> str:
        """The name of a DuckDB table that now holds these rows. Only the difference is sent."""
        types = [field.type for field in table.fields]
        key = table.name, tuple(map(physical, types))
        if key not in self._mirrors:
            name = f"m{next(self._numbers)}"
            columns = "".join(f", c{at} {type_}" for at, type_ in enumerate(key[1]))
            self._execute(f"CREATE TABLE {name} (id BIGINT{columns})")
            self._mirrors[key] = name, {}
        name, old = self._mirrors.pop(key)
        if old is not table.rows:
            if stale := [row_id for row_id, row in old.items() if table.rows.get(row_id) is not row]:
                ids = f"""SELECT unnest(from_json('{stale}', '["BIGINT"]'))"""
                self._execute(f"DELETE FROM {name} WHERE id IN ({ids})")
            if fresh := [(row_id, row) for row_id, row in table.rows.items() if old.get(row_id) is not row]:
                self._execute(f"INSERT INTO {name} {rows_query(fresh, types)}")
        self._mirrors[key] = name, table.rows
        return name

    def function(self, function: PythonFunction) -> str:
        """The name by which queries call it."""
        if function not in self._functions:
            name = f"py{next(self._numbers)}"
            options: dict[str, Any] = {"null_handling": "special", "side_effects": function.volatile}
            types: list[Any] = [exported_type(type_) for type_ in (function.returns, *function.parameters)]
            self._connection.create_function(name, self._adapted(function), types[1:], types[0], **options)
            self._functions[function] = name
        return self._functions[function]

    def _adapted(self, function: PythonFunction) -> Callable[..., Any]:
        def call(*values: Any) -> Any:
            try:
                result = function(imported(values, function.parameters), self._strict)
            except SqlError as error:
                self._failure = error
                raise
            # DuckDB reads a large Python int as a double, and a Decimal with an exponent wrongly.
            as_text = function.returns.kind in ("interval", "decimal") or physical(function.returns) == "HUGEINT"
            return encoded(result, function.returns) if as_text else result

        kind = inspect.Parameter.POSITIONAL_ONLY
        parameters = [inspect.Parameter(f"p{at}", kind) for at in range(len(function.parameters))]
        call.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        return call

    def rows(self, sql: str, types: Sequence[SqlType], strict: bool) -> list[Row]:
        self._strict = strict
        try:
            rows = self._execute(sql)
        except SqlError as error:
            if error is not self._failure:
                raise
            # The optimiser may have tried a cast or division on rows that the query guards against.
            self._connection.execute("PRAGMA disable_optimizer")
            try:
                rows = self._execute(sql)
            finally:
                self._connection.execute("PRAGMA enable_optimizer")
        if any(type_.kind == "interval" for type_ in types):
            return [imported(row, types) for row in rows]
        return rows

    def _execute(self, sql: str) -> list[Row]:
        import duckdb

        self._failure = None
        timer = threading.Timer(limits.MAX_QUERY_SECONDS, self._connection.interrupt)
        timer.daemon = True
        timer.start()
        try:
            rows = self._connection.execute(sql).fetchmany(limits.MAX_ROWS + 1)
        except duckdb.InterruptException:
            raise UnsupportedError(f"queries that run for more than {limits.MAX_QUERY_SECONDS:g} seconds") from None
        except duckdb.Error as error:
            raise self._failure or _explained(str(error)) from None
        finally:
            timer.cancel()
        if len(rows) > limits.MAX_ROWS:
            raise UnsupportedError(f"results of more than {limits.MAX_ROWS:,} rows")
        return rows


def _explained(message: str) -> SqlError:
    for pattern, fault in _SHARED_FAULTS.items():
        if re.search(pattern, message):
            return fault("integer")
    return UnsupportedError(f"this statement ({message.splitlines()[0][:200]})")
