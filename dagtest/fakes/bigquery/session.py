"""The setting in which a job's SQL runs: its defaults, parameters, variables and temporary tables."""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from typing import Any, NamedTuple, TypeVar

from dagtest.fakes.bigquery.callbacks import Callbacks
from dagtest.fakes.bigquery.errors import MAX_JOB_SECONDS, BigQueryError
from dagtest.fakes.bigquery.partition_filter import check_partition_filter
from dagtest.fakes.bigquery.pruning import Usage, left_to_right
from dagtest.fakes.bigquery.rewrites import rewriter
from dagtest.fakes.bigquery.schemas import Json
from dagtest.fakes.bigquery.sources import source
from dagtest.fakes.bigquery.tables import Table
from dagtest.fakes.bigquery.warehouse import HIDDEN, Contents, Warehouse
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.googlesql import Node, Refused, Scope, TableName, UnknownRoutine, UnknownTable, Unsupported, Value
from dagtest.sql.googlesql.edits import Pieces, Rewrite
from dagtest.sql.googlesql.errors import Failed
from dagtest.sql.googlesql.evaluator import Evaluator
from dagtest.sql.googlesql.names import INFORMATION_SCHEMA
from dagtest.sql.googlesql.scope import Row
from dagtest.sql.googlesql.types import type_sql

T = TypeVar("T")


class Outcome(NamedTuple):
    """What one statement gave."""

    statement_type: str
    result: googlesql.Table | None = None
    statistics: Json = {}


class Session:
    def __init__(self, warehouse: Warehouse, project: str, dataset: str | None = None) -> None:
        self.warehouse, self.project = warehouse, project
        self.parameters: Mapping[str, Value] | Sequence[Value] = ()
        self.variables: dict[str, Value] = {}
        self.system: dict[str, Any] = {"project_id": project, "time_zone": "UTC", "location": "US"}
        self.use_dataset(dataset)
        self.temporary = TableName(project, f"{HIDDEN}_{uuid.uuid4().hex}", "")
        self.temporary_routines: dict[str, Node] = {}
        self.before_transaction: Contents | None = None
        self.referenced: dict[TableName, Table] = {}
        self.open_views: tuple[TableName, ...] = ()
        self._running: list[Node] = []
        """The statement, and the queries of the views that it is reading."""
        self._callbacks = Callbacks()
        self.start_job()

    def start_job(self) -> None:
        self._deadline = time.perf_counter() + MAX_JOB_SECONDS
        self.referenced = {}

    def seconds_left(self) -> float:
        if (left := self._deadline - time.perf_counter()) <= 0:
            raise TimeoutError
        return left

    def roll_back(self) -> None:
        if self.before_transaction:
            self.warehouse.contents, self.before_transaction = self.before_transaction, None

    def close(self) -> None:
        """A transaction that is still open is rolled back."""
        self.roll_back()
        for name in self.warehouse.names(self.temporary):
            del self.warehouse.contents.tables[name]

    def use_dataset(self, dataset: str | None) -> None:
        project, _, name = (dataset or "").rpartition(".")
        self.system |= {"dataset_project_id": project or self.project, "dataset_id": name or None}

    def inside_routine(self) -> "Session":
        inner = copy(self)
        inner.parameters, inner.variables = (), {}
        return inner

    def inside_view(self, name: TableName) -> "Session":
        inner = self.inside_routine()
        inner.temporary_routines = {}
        inner.system = self.system | {"dataset_project_id": name.project, "dataset_id": None}
        inner.temporary, inner.open_views = name._replace(dataset=HIDDEN), (*self.open_views, name)
        return inner

    def name(self, written: str, temporary: bool = False) -> TableName:
        local = self.temporary._replace(table=written.removeprefix("_SESSION."))
        if temporary and "." in local.table:
            raise Refused("Temporary tables may not be qualified")
        if temporary or local.table != written or local in self.warehouse.contents.tables:
            return local
        return googlesql.resolve_table(written, self.system["dataset_project_id"], self.system["dataset_id"])

    def exists(self, name: TableName) -> bool:
        return name in self.warehouse.contents.tables

    def define(self, table: Table, replacing: bool) -> None:
        old = self.warehouse.find(table.name)
        self.warehouse.overwrite(table, old.rows if old else (), "replace" if replacing else "create")

    def routine(self, written: str) -> Node | None:
        if "." not in written and (local := self.temporary_routines.get(written.lower())):
            return local
        try:
            return self.warehouse.contents.routines.get(self.name(written))
        except Refused:
            return None

    def reading(self, table: Table, rows: int) -> None:
        self.warehouse.read(table, rows)
        self.scanning(table, *self._running)

    def scanning(self, table: Table, *statements: Node) -> None:
        self.referenced[table.name] = table
        check_partition_filter(table, statements)
        if any(field.get("collation") for field in table.fields):
            raise Unsupported(f"{table.name} has a column with a collation")

    def contents(self, statement: Node, written: str) -> googlesql.Table | None:
        with self._explaining(statement):
            return source(self, self.name(written), with_rows=True)

    def analyse(self, node: Node) -> list[Column]:
        with self._explaining(node):
            return googlesql.analyse(node, self._scope(None))

    def query(self, node: Node, form: Pieces = (), **tables: googlesql.Table) -> googlesql.Table:
        """Run a query, or a form made of a statement's parts and of more tables."""
        result = self._evaluate(node, lambda evaluator: evaluator.query(node, form or [node], tables))
        only = result.columns[0]
        is_struct = len(result.columns) == 1 and only.fields and not only.name and only.mode != "REPEATED"
        if not form and is_struct and self.analyse(node) != result.columns:
            blank = (None,) * len(only.fields)
            return googlesql.Table(only.fields, rows=[row[0] or blank for row in result.rows])
        return result

    def insertion(self, node: Node, form: Pieces, target: googlesql.Table) -> list[Row]:
        """Run a form that inserts into `_target`, and give the new rows."""
        return self._evaluate(node, lambda evaluator: evaluator.insert(node, form, "_target", target))

    def value(self, expression: Node, wanted: Column | None = None) -> Value:
        """Evaluate an expression, coercing it as an assignment does."""
        if expression.kind == "StringLiteral" and (not wanted or type_sql(wanted) == "STRING"):
            return Value(Column("", "STRING"), expression.string_value)
        if not wanted:
            result = self.query(expression, ["SELECT (", expression, ")"])
            return Value(result.columns[0], result.rows[0][0])
        try:
            result = self.query(expression, [f"SELECT STRUCT<{type_sql(wanted)}>((", expression, "))"])
        except Unsupported as error:
            if "does not coerce" not in str(error) and "Could not cast" not in str(error):
                raise
            message = f"Cannot coerce expression {expression.text} to type {type_sql(wanted, quoted=False)}"
            raise Refused(message, expression.start, "type") from None
        return Value(wanted, result.rows[0][0][0])

    def _evaluate(self, node: Node, run: Callable[[Evaluator], T]) -> T:
        def attempt(*rules: Rewrite) -> T:
            with self._explaining(node):
                return self._callbacks.settle(node, lambda: run(self._evaluator(node, rules)))

        try:
            return attempt()
        except Unsupported:
            self.analyse(node)
            raise
        except Failed:
            with suppress(Unsupported):
                return attempt(left_to_right)
            raise

    def _evaluator(self, node: Node, extra: Sequence[Rewrite]) -> Evaluator:
        usage = Usage(node, self.routine)
        rules = rewriter(self._callbacks), usage.prune, *extra

        def rewrite(part: Node) -> Pieces | None:
            return next(filter(None, (rule(part) for rule in rules)), None)

        now, zone = self.warehouse.now(), self.system["time_zone"]
        return Evaluator(self._scope(usage), rewrite, now, zone, self.seconds_left())

    def _scope(self, usage: Usage | None) -> Scope:
        """With no usage, tables come without their rows."""
        found: dict[str, googlesql.Table | None] = {}

        def table(written: str) -> googlesql.Table | None:
            if written not in found:
                found[written] = source(self, self.name(written), with_rows=bool(usage))
            contents = found[written]
            return usage.narrow(contents) if usage and contents else contents

        def routine(written: str) -> Node | None:
            definition = self.routine(written)
            return self._callbacks.in_sql(definition) if definition and usage else definition

        return Scope(table, routine, self.variables, self.parameters, self.system)

    @contextmanager
    def _explaining(self, node: Node) -> Iterator[None]:
        """Tell what nobody supplied from what is wrong."""
        self._running.append(node)
        try:
            yield
        except UnknownTable as unknown:
            raise self.warehouse.missing("Table", self.name(unknown.name)) from None
        except UnknownRoutine as unknown:
            self.warehouse.missing("Function", self.name(unknown.name))
            raise
        except Refused as refusal:
            if refusal.kind == "unknown-name" and self._reads_metadata(node):
                raise Unsupported(
                    f"INFORMATION_SCHEMA has only its most used columns here ({refusal.message})"
                ) from None
            if "_PARTITION" in refusal.message.upper() and (table := self._inferred_table(node)):
                raise table.unknown_partitioning() from None
            raise
        finally:
            self._running.pop()

    def _reads_metadata(self, node: Node) -> bool:
        return any(INFORMATION_SCHEMA in path.dotted.upper() for path, _ in googlesql.references(node))

    def _inferred_table(self, node: Node) -> Table | None:
        tables = (self.warehouse.find(self.name(path.dotted)) for path, _ in googlesql.references(node))
        return next((table for table in tables if table and table.inferred), None)


def located(refusal: Refused, sql: str) -> BigQueryError:
    position = "" if refusal.offset is None else " at [{}:{}]".format(*googlesql.line_and_column(sql, refusal.offset))
    return BigQueryError(refusal.message + position, "invalidQuery")
