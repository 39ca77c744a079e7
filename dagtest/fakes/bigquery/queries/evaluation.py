"""One statement's way through the analyser or the evaluator."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from dagtest.fakes.bigquery.queries.sources import source
from dagtest.fakes.bigquery.rewrites import rewriter
from dagtest.fakes.bigquery.rewrites.hoisting import MIN_ROWS, Hoister
from dagtest.fakes.bigquery.rewrites.pruning import ColumnUsage, left_to_right
from dagtest.fakes.bigquery.rewrites.windows import RunningAggregates
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.googlesql import (
    CatalogScope,
    CatalogTable,
    Refused,
    SyntaxNode,
    UnknownRoutine,
    UnknownTable,
    Unsupported,
)
from dagtest.sql.googlesql.edits import Pieces, Rewrite, first_of
from dagtest.sql.googlesql.errors import Failed
from dagtest.sql.googlesql.evaluator import Evaluator
from dagtest.sql.googlesql.names import INFORMATION_SCHEMA

if TYPE_CHECKING:
    from dagtest.fakes.bigquery.queries.session import QuerySession

T = TypeVar("T")


class Evaluation:
    def __init__(self, session: QuerySession, node: SyntaxNode) -> None:
        self._session, self._node = session, node
        self._contents: dict[str, CatalogTable | None] = {}

    def analyse(self, wanted: Column | None = None) -> list[Column]:
        session = self._session
        with self._explaining():
            scope = self._scope(
                lambda written: source(session, session.name(written), with_rows=False), session.routine
            )
            return googlesql.analyse(self._node, scope, wanted)

    def contents(self, written: str) -> CatalogTable | None:
        if written not in self._contents:
            with self._explaining():
                self._contents[written] = source(self._session, self._session.name(written), with_rows=True)
        return self._contents[written]

    def run(self, action: Callable[[Evaluator], T]) -> T:
        """Try the quickest form first. Only the analyser can tell a statement's fault from the evaluator's limit."""
        if shortcuts := self._shortcuts():
            with suppress(Refused, Unsupported):
                return self._attempt(action, *shortcuts)
        try:
            return self._attempt(action)
        except Unsupported:
            self.analyse()
            raise
        except Failed:
            with suppress(Unsupported):
                return self._attempt(action, left_to_right)
            raise

    def _shortcuts(self) -> list[Rewrite]:
        def run(form: Pieces) -> CatalogTable:
            return self._attempt(lambda evaluator: evaluator.query(self._node, form, {}), hoister, windows)

        hoister, windows = Hoister(self._node, self._session.variables, run), RunningAggregates(self._node, run)
        read = (path.dotted for path, role in googlesql.references(self._node) if role == "read")
        is_large = (table and len(table.rows) >= MIN_ROWS for table in map(self.contents, read))
        return [hoister, windows] if (hoister.candidates or windows.candidates) and any(is_large) else []

    def _attempt(self, action: Callable[[Evaluator], T], *extra: Rewrite) -> T:
        session = self._session
        usage = ColumnUsage(self._node, session.routine)
        rules = rewriter(session.callbacks), usage.prune, *extra

        def table(written: str) -> CatalogTable | None:
            contents = self.contents(written)
            return contents and usage.narrow(contents)

        def routine(written: str) -> SyntaxNode | None:
            definition = session.routine(written)
            return definition and session.callbacks.in_sql(definition)

        def evaluate() -> T:
            scope, zone = self._scope(table, routine), session.system["time_zone"]
            return action(Evaluator(scope, partial(first_of, rules), session.now, zone, session.seconds_left()))

        with self._explaining():
            return session.callbacks.settle(self._node, evaluate)

    def _scope(
        self, table: Callable[[str], CatalogTable | None], routine: Callable[[str], SyntaxNode | None]
    ) -> CatalogScope:
        return CatalogScope(table, routine, self._session.variables, self._session.parameters, self._session.system)

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        """Tell what nobody supplied from what is wrong."""
        session = self._session
        session.running.append(self._node)
        try:
            yield
        except UnknownTable as unknown:
            raise session.warehouse.missing("Table", session.name(unknown.name)) from None
        except UnknownRoutine as unknown:
            session.warehouse.missing("Function", session.name(unknown.name))
            raise
        except Refused as refusal:
            if refusal.kind == "unknown-name":
                self._doubt_unknown_name(refusal)
            if refusal.kind == "type":
                self._note_guesses()
            raise
        finally:
            session.running.pop()

    def _doubt_unknown_name(self, refusal: Refused) -> None:
        for path, _ in googlesql.references(self._node):
            if INFORMATION_SCHEMA in path.dotted.upper():
                raise Unsupported(f"{INFORMATION_SCHEMA} has only its most used columns here ({refusal.message})")
            if "_PARTITION" in refusal.message.upper():
                table = self._session.warehouse.find(self._session.name(path.dotted))
                if table and table.inferred:
                    raise table.unknown_partitioning()

    def _note_guesses(self) -> None:
        warehouse = self._session.warehouse
        for path, _ in googlesql.references(self._node):
            table = warehouse.find(self._session.name(path.dotted))
            if table and table.guessed:
                warehouse.stage.note(warehouse.guessed_types(table))
