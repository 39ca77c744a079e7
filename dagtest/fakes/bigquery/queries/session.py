"""The setting in which a job's SQL runs: its defaults, parameters, variables and temporary tables."""

import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import replace
from typing import Any, NamedTuple

from dagtest.fakes.bigquery.errors import MAX_JOB_SECONDS, BigQueryError
from dagtest.fakes.bigquery.queries.evaluation import Evaluation
from dagtest.fakes.bigquery.queries.partition_filter import check_partition_filter
from dagtest.fakes.bigquery.queries.stand_ins import supply_tables
from dagtest.fakes.bigquery.rewrites.callbacks import Callbacks
from dagtest.fakes.bigquery.storage.tables import WarehouseTable
from dagtest.fakes.bigquery.storage.warehouse import HIDDEN, Contents, Warehouse
from dagtest.fakes.google.conventions import Json
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.googlesql import Refused, SyntaxNode, TableName, Unsupported, Value
from dagtest.sql.googlesql.analyser import coerced
from dagtest.sql.googlesql.edits import Pieces, fill
from dagtest.sql.googlesql.names import SESSION_PREFIX
from dagtest.sql.googlesql.scope import Row
from dagtest.sql.googlesql.types import type_sql


class QueryOutcome(NamedTuple):
    """What one statement gave."""

    statement_type: str
    result: googlesql.CatalogTable | None = None
    statistics: Json = {}


class QuerySession:
    def __init__(self, warehouse: Warehouse, project: str, dataset: str | None = None) -> None:
        self.warehouse, self.project = warehouse, project
        self.parameters: Mapping[str, Value] | Sequence[Value] = ()
        self.variables: dict[str, Value] = {}
        self.system: dict[str, Any] = {"project_id": project, "time_zone": "UTC", "location": "US"}
        self.use_dataset(dataset)
        self.temporary = TableName(project, f"{HIDDEN}_{uuid.uuid4().hex}", "")
        self.temporary_routines: dict[str, SyntaxNode] = {}
        self.before_transaction: Contents | None = None
        self.open_views: tuple[TableName, ...] = ()
        self.running: list[SyntaxNode] = []
        """The statement, and the queries of the views that it is reading."""
        self.callbacks = Callbacks()
        self.now = warehouse.now()
        """What CURRENT_TIMESTAMP gives. It stands still during a statement, and during a transaction."""
        self.start_job()

    def start_job(self) -> None:
        self._deadline: float | None = None
        self.referenced: dict[TableName, WarehouseTable] = {}

    def start_statement(self) -> None:
        self.seconds_left()
        if not self.before_transaction:
            self.now = self.warehouse.now()

    def seconds_left(self) -> float:
        """The job's time starts with its first statement, so that the one-off compile does not count."""
        self._deadline = self._deadline or time.perf_counter() + MAX_JOB_SECONDS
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

    @contextmanager
    def in_project(self, project: str) -> Iterator[None]:
        """Within a procedure, names are in the project that owns it."""
        outer = self.default_project
        self.system["dataset_project_id"] = project
        try:
            yield
        finally:
            if project != outer:
                self.system["dataset_project_id"] = outer

    def inside_routine(self) -> "QuerySession":
        inner = copy(self)
        inner.parameters, inner.variables = (), {}
        return inner

    def inside_view(self, name: TableName) -> "QuerySession":
        inner = self.inside_routine()
        inner.temporary_routines = {}
        inner.system = self.system | {"dataset_project_id": name.project, "dataset_id": None}
        inner.temporary, inner.open_views = name._replace(dataset=HIDDEN), (*self.open_views, name)
        return inner

    def name(self, written: str, temporary: bool = False) -> TableName:
        """A temporary table hides one of the default dataset."""
        local = self.temporary._replace(table=written.removeprefix(SESSION_PREFIX))
        if temporary and "." in local.table:
            raise Unsupported(f"a temporary table with the qualified name {written}")
        if temporary or written.startswith(SESSION_PREFIX) or self.exists(local):
            return local
        return self.permanent_name(written)

    def permanent_name(self, written: str) -> TableName:
        return googlesql.resolve_table(written, self.default_project, self.system["dataset_id"])

    @property
    def default_project(self) -> str:
        return self.system["dataset_project_id"] or self.project

    def is_temporary(self, written: str) -> bool:
        """A bare name that no default dataset completes can only mean a temporary table."""
        is_bare = "." not in written and not self.system["dataset_id"]
        return is_bare or self.name(written).dataset == self.temporary.dataset

    def exists(self, name: TableName) -> bool:
        return name in self.warehouse.contents.tables

    def define(self, table: WarehouseTable, replacing: bool) -> None:
        old = self.warehouse.find(table.name)
        if any(source.assumed for source in self.referenced.values()) and table.kind == "TABLE":
            # It may have taken all the columns of a table, of which only some are known.
            table = replace(table, assumed=True, inferred=True)
        self.warehouse.overwrite(table, old.rows if old else (), "replace" if replacing else "create")
        # Tables are kept in the order of their creation, which wildcards go by.
        tables = self.warehouse.contents.tables
        tables[table.name] = tables.pop(table.name)

    def routine(self, written: str) -> SyntaxNode | None:
        if "." not in written and (local := self.temporary_routines.get(written.lower())):
            return local
        try:
            return self.warehouse.contents.routines.get(self.permanent_name(written))
        except Refused:
            return None

    def reading(self, table: WarehouseTable, rows: int) -> None:
        self.warehouse.read(table, rows)
        self.scanning(table, *self.running)

    def scanning(self, table: WarehouseTable, *statements: SyntaxNode) -> None:
        self.referenced[table.name] = table
        check_partition_filter(table, statements)
        if any(field.get("collation") for field in table.fields):
            raise Unsupported(f"{table.name} has a column with a collation")

    def analyse(self, node: SyntaxNode) -> list[Column]:
        return Evaluation(self, node).analyse()

    def query(self, node: SyntaxNode, form: Pieces = (), **tables: googlesql.CatalogTable) -> googlesql.CatalogTable:
        """Run a query, or a form made of a statement's parts and of more tables."""
        result = Evaluation(self, node).run(lambda evaluator: evaluator.query(node, form or [node], tables))
        if not form and _may_be_value_table(result) and self.analyse(node) != result.columns:
            fields = result.columns[0].fields
            return googlesql.CatalogTable(fields, rows=[record or (None,) * len(fields) for (record,) in result.rows])
        return result

    def insertion(self, node: SyntaxNode, form: Pieces, target: googlesql.CatalogTable) -> list[Row]:
        """Run a form that inserts into `_target`, and give the new rows."""
        return Evaluation(self, node).run(lambda evaluator: evaluator.insert(node, form, "_target", target))

    def value(self, expression: SyntaxNode, wanted: Column | None = None) -> Value:
        """Evaluate an expression, coercing it as an assignment does."""
        if expression.kind == "StringLiteral" and (not wanted or type_sql(wanted) == "STRING"):
            return Value(Column("", "STRING"), expression.string_value)
        supply_tables(self, expression)
        form = fill("SELECT ({value})", value=coerced(expression, wanted) if wanted else expression)
        try:
            result = self.query(expression, form)
        except Unsupported:
            Evaluation(self, expression).analyse(wanted)
            raise
        return Value(wanted or result.columns[0], result.rows[0][0])


def _may_be_value_table(result: googlesql.CatalogTable) -> bool:
    """The evaluator gives SELECT AS STRUCT as one column, just as it gives SELECT STRUCT(...)."""
    first, *others = result.columns
    return not others and bool(first.fields) and first.mode != "REPEATED" and not first.name


def located(refusal: Refused, sql: str) -> BigQueryError:
    position = "" if refusal.offset is None else " at [{}:{}]".format(*googlesql.line_and_column(sql, refusal.offset))
    return BigQueryError(refusal.message + position, "invalidQuery")
