"""What an INSERT does with a row whose key is taken."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES
from dagtest.fakes.databases.functions.system import INSERTED
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.dml.assignments import (
    Assignment,
    assigned_terms,
    given_values,
    read_assignments,
)
from dagtest.fakes.databases.statements.dml.auto_increment import AutoIncrement
from dagtest.fakes.databases.statements.dml.writer import Writer
from dagtest.fakes.databases.storage.tables import Key, Row, Table
from dagtest.fakes.databases.translate.coercion import as_condition
from dagtest.fakes.databases.translate.queries import query_in
from dagtest.fakes.databases.translate.scope import Entry, QueryScope, RowSource, translate
from dagtest.fakes.databases.translate.terms import Term, column


@dataclass
class OnConflict:
    keys: list[Key]
    """The keys that it handles. A conflict on any other is an error."""
    replaces: bool = False
    assignments: list[Assignment] = field(default_factory=list)
    condition: exp.Expr | None = None
    row_alias: str = ""
    carried: list[tuple[exp.Column, Term]] = field(default_factory=list)
    """Columns of the SELECT's own tables that MySQL's assignments use. Their values follow each new row."""


def unique_keys(table: Table) -> list[Key]:
    keys = [key for key in table.keys if key.unique]
    if table.undeclared and not keys:
        raise UnsupportedError(
            f"an upsert into {table.name}, whose keys it does not know; add its CREATE TABLE to the fixtures"
        )
    return keys


def read_on_conflict(reader: Reader, table: Table) -> OnConflict | None:
    if reader.flavour is MYSQL:
        alias = reader.name() if reader.accept("AS") else ""
        if not reader.accept("ON DUPLICATE KEY UPDATE"):
            return None
        return OnConflict(unique_keys(table), assignments=read_assignments(reader), row_alias=alias)
    if reader.flavour is not POSTGRES or not reader.accept("ON CONFLICT"):
        return None
    if table.unwritable:
        raise UnsupportedError(table.unwritable)
    return _read_postgres_conflict(reader, table)


def _read_postgres_conflict(reader: Reader, table: Table) -> OnConflict:
    keys, targeted = unique_keys(table), not reader.sees("DO")
    if reader.accept("ON CONSTRAINT"):
        name = reader.name()
        keys = [key for key in keys if key.name == name and not key.index_only]
    elif targeted:
        positions = set(table.positions(reader.enclosed(reader.name)))
        keys = [key for key in keys if set(table.positions(key.columns)) == positions]
        # The predicate admits partial indexes too, of which the fake has none.
        if reader.accept("WHERE"):
            reader.expression()
    action = reader.expect("DO NOTHING", "DO UPDATE SET")
    if targeted and not keys:
        raise Fault.NO_ARBITER()
    if action == "DO NOTHING":
        return OnConflict(keys)
    if not targeted:
        raise Fault.SYNTAX("ON CONFLICT DO UPDATE requires inference specification or constraint name")
    assignments = read_assignments(reader)
    condition = reader.expression() if reader.accept("WHERE") else None
    return OnConflict(keys, assignments=assignments, condition=condition, row_alias="excluded")


class Upsert:
    """Rows go in one by one. Their updates are computed in batches, as long as no batch holds one row twice."""

    def __init__(self, writer: Writer, conflict: OnConflict, alias: str, outer: QueryScope) -> None:
        self.writer, self.conflict, self.mysql = writer, conflict, writer.context.mysql
        self.count, self.ids = 0, AutoIncrement(writer)
        self._written: dict[int, Row] = {}
        self._arrivals: dict[int, int] = {}
        """The place in the statement of each pending row."""
        self._numbers = itertools.count()
        self._pending: dict[int, Row] = {}
        self._touched: set[int] = set()
        self._terms: dict[int, Any] = {}
        if not conflict.assignments:
            return
        scope = replace(writer.row_scope(alias), parent=outer)
        source = RowSource(alias or writer.table.name.table, "w")
        scope.entries += self._new_row_entries()
        self._terms = assigned_terms(conflict.assignments, writer, source, scope, in_order=self.mysql)
        self._condition = as_condition(translate(conflict.condition or exp.true(), scope), writer.context)
        key_positions = {at for key in writer.table.keys if key.unique for at in writer.table.positions(key.columns)}
        self._moves_keys = bool(key_positions & set(self._terms))

    def _new_row_entries(self) -> list[Entry]:
        table, entries = self.writer.table, []
        width = len(table.fields)
        for name in filter(None, (self.conflict.row_alias, INSERTED if self.mysql else "")):
            for at, own in enumerate(table.fields, width):
                entries.append(
                    Entry(own.name, column(f"w.c{at}", own.type), RowSource(name, "w"), table.any_case, self.mysql)
                )
        for at, (node, term) in enumerate(self.conflict.carried, 2 * width):
            entries.append(
                Entry(node.name, column(f"w.c{at}", term.type), RowSource(node.table, "w"), True, bool(node.table))
            )
        return entries

    @property
    def written(self) -> list[Row]:
        """The inserted and updated rows, in the statement's order."""
        return [row for _, row in sorted(self._written.items())]

    def add_all(self, rows: Iterable[tuple[Row, Row]], *, in_bulk: bool) -> None:
        """Each row comes with its carried values. `in_bulk` means that a query or a file gives them."""
        try:
            for row, carried in rows:
                self._add(self.ids.numbered(row) if self.mysql else row, carried)
            self._flush()
        finally:
            if in_bulk and self.mysql:
                self.ids.reserve_in_bulk()

    def _add(self, row: Row, carried: Row) -> None:
        editor, number = self.writer.editor, next(self._numbers)
        editor.check_required(row)
        taken = self._taken(row) if self.conflict.keys else []
        if self._pending and (self._pending.keys() & taken or (self._moves_keys and len(self.conflict.keys) > 1)):
            self._flush()
            taken = self._taken(row)
        if self.conflict.replaces:
            for row_id in taken:
                editor.delete(row_id)
            self.count += len(taken)
        if not taken or self.conflict.replaces:
            self._touched.add(editor.insert(row))
            self.ids.note_inserted(row)
            self._written[number] = row
            self.count += 1
        elif self._terms:
            if taken[0] in self._touched and not self.mysql:
                raise Fault.ROW_TWICE("ON CONFLICT DO UPDATE")
            self._pending[taken[0]] = (*editor.rows[taken[0]], *row, *carried)
            self._arrivals[taken[0]] = number

    def _taken(self, row: Row) -> list[int]:
        conflicts = self.writer.editor.conflicts(row)
        keys = sorted(self.conflict.keys, key=lambda key: not key.primary)
        return list(dict.fromkeys(conflicts[key] for key in keys if key in conflicts))

    def _flush(self) -> None:
        if not self._pending:
            return
        writer, editor = self.writer, self.writer.editor
        extra = [*(own.type for own in writer.table.fields), *(term.type for _, term in self.conflict.carried)]
        computed = writer.evaluate([self._condition, *self._terms.values()], list(self._pending.values()), extra)
        pairs = zip(self._pending, computed, strict=True)
        changes = {row_id: given_values(self._terms, values[1:], writer) for row_id, values in pairs if values[0]}
        before = len(editor.changed)
        self._written.update(zip((self._arrivals[row_id] for row_id in changes), writer.update(changes), strict=True))
        changed = len(editor.changed) - before
        self.count += _mysql_count(len(changes), changed, writer.context.session) if self.mysql else len(changes)
        self._touched.update(changes)
        self._pending.clear()


def _mysql_count(found: int, changed: int, session: DatabaseSession) -> int:
    """A row that changed counts twice, and one that did not counts only if the client asked for that."""
    return 2 * changed + (found - changed if session.counts_found_rows else 0)


def carry_columns(conflict: OnConflict, select: exp.Expr, table: Table, scope: QueryScope) -> list[exp.Column]:
    """Add to the SELECT the columns that the assignments take from its tables."""
    named = [node for node in _columns_used(conflict) if node.table != table.name.table]
    if not named:
        return []
    inner = scope.child()
    query_in(select.copy(), inner)
    visible = isinstance(select, exp.Select) and not (inner.group_keys or inner.aggregated)
    used = {}
    for node in named:
        if node.table or table.find(node.name) is None:
            used[node.table, node.name.lower()] = node
        elif visible and inner.find(node.name):
            raise Fault.AMBIGUOUS(node.name)
    if used and (not visible or select.args.get("distinct")):
        raise UnsupportedError("ON DUPLICATE KEY UPDATE with columns of a grouped or combined query")
    for node in used.values():
        select.append("expressions", node.copy())
    return list(used.values())


def _columns_used(conflict: OnConflict) -> list[exp.Column]:
    """Those outside subqueries and VALUES()."""
    values = (assignment.value for assignment in conflict.assignments if assignment.value)
    nodes = (node for value in values for node in value.walk(prune=_has_own_columns))
    return [node for node in nodes if isinstance(node, exp.Column)]


def _has_own_columns(node: exp.Expr) -> bool:
    return isinstance(node, exp.Select) or (isinstance(node, exp.Anonymous) and node.name.lower() == "values")
