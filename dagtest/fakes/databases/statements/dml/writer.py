"""Writing rows: conversions, defaults, generated columns and constraints."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, RefusedError, SqlError, UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.statements.dml.foreign_keys import enforce_foreign_keys
from dagtest.fakes.databases.statements.dml.lenient import lenient_value
from dagtest.fakes.databases.statements.registry import Result
from dagtest.fakes.databases.storage.editor import Editor
from dagtest.fakes.databases.storage.tables import Field, Row, Table
from dagtest.fakes.databases.translate.coercion import as_condition, check_assignable
from dagtest.fakes.databases.translate.scope import Entry, QueryScope, RowSource, translate
from dagtest.fakes.databases.translate.select import projections
from dagtest.fakes.databases.translate.sources import given_rows, table_entries
from dagtest.fakes.databases.translate.terms import StatementContext, Term, column
from dagtest.fakes.databases.values.convert import store
from dagtest.fakes.databases.values.types import BIGINT, NUMERIC, SqlType
from dagtest.fakes.databases.values.zones import convert_zone
from dagtest.model.tables import Mode

Given = dict[int, Any]
"""Values by the position of their column. The other columns get their defaults."""


def row_scope(table: Table, context: StatementContext, alias: str = "") -> QueryScope:
    """The columns of one row, as a constraint or an assignment sees them."""
    return QueryScope(context, entries=table_entries(table, RowSource(alias or table.name.table, "w"), context))


class Writer:
    def __init__(
        self, table: Table, context: StatementContext, *, lenient: bool = False, in_place: bool = False
    ) -> None:
        if table.query is not None:
            raise UnsupportedError("writing to a view")
        if table.unwritable and not context.session.loading_fixtures:
            raise UnsupportedError(table.unwritable)
        self.table, self.context = table, context
        self.lenient = lenient or not (context.session.is_strict or context.session.loading_fixtures)
        """MySQL's IGNORE, or no strict mode: a value that does not fit is replaced by the nearest that does."""
        self.refuses_nulls = False
        """Even without strict mode, an INSERT of one row does."""
        self.overriding = False
        """OVERRIDING SYSTEM VALUE: an identity column takes what it is given."""
        self.editor = Editor(table, context.flavour, in_place)
        self.generated_ids: list[int] = []

    def stored(self, value: Any, source: SqlType, at: int) -> Any:
        field = self.table.fields[at]
        is_fraction = source.kind in ("decimal", "float") and value and value % 1
        if is_fraction and self.table.guessed and field.type.kind == "int":
            raise UnsupportedError(
                f"a fraction in {field.name}, guessed to hold integers; add its CREATE TABLE to the fixtures"
            )
        try:
            if value is None and self.lenient and field.required and not (field.sequence or self.refuses_nulls):
                raise Fault.NOT_NULL(field.name, self.table.name.table)
            result = store(self.context.flavour, source, field.type, value)
            self._refuse_to_round(value, source, result, field)
            zone = field.type.name == "timestamp" and result and self.context.session.zone
            return convert_zone(result, zone, "UTC", offsets=True) if zone else result
        except RefusedError as error:
            if self.lenient:
                return lenient_value(value, field.type)
            raise error.at(f"column '{field.name}'") from None

    def _refuse_to_round(self, value: Any, source: SqlType, result: Any, field: Field) -> None:
        """A NUMERIC that a query made has the scale of that query here, and none in Postgres."""
        is_open = field.type.kind == "decimal" and field.type.size is None and field.type.scale is not None
        if is_open and self.context.flavour is POSTGRES and result != store(POSTGRES, source, NUMERIC, value):
            raise UnsupportedError(f"more digits in {field.name} than it first held; give it a precision and a scale")

    def check_source(self, source: SqlType, at: int) -> None:
        field = self.table.fields[at]
        # MariaDB's dumps have the values of generated columns.
        computed = field.computed and not self.context.session.loading_fixtures
        if computed or (field.always and not self.overriding):
            raise Fault.GENERATED(field.name)
        check_assignable(source, field.type, field.name, self.context)

    def completed(self, rows: Sequence[Given]) -> list[Row]:
        """Whole rows that pass the table's checks."""
        filled = [dict(row) for row in rows]
        for at, field in enumerate(self.table.fields):
            if field.sequence:
                self._number(filled, at, field.sequence)
            elif lacking := [row for row in filled if at not in row]:
                for row, value in zip(lacking, self._defaults(at, len(lacking)), strict=True):
                    row[at] = value
        return self.checked([tuple(row[at] for at in range(len(self.table.fields))) for row in filled])

    def _number(self, rows: list[Given], at: int, sequence: str) -> None:
        session, mysql = self.context.session, self.context.mysql
        for row in rows:
            # A dump keeps an id of 0; otherwise MySQL takes it as a request for the next one.
            if at not in row or (mysql and (row[at] is None or (row[at] == 0 and not session.loading_fixtures))):
                row[at] = self.stored(session.store.next_value(sequence), self.table.fields[at].type, at)
                self.generated_ids.append(row[at])
            elif (mysql or session.loading_fixtures) and row[at] is not None:
                session.store.advance_past(sequence, row[at])

    def _defaults(self, at: int, count: int) -> list[Any]:
        field = self.table.fields[at]
        if field.default is None:
            if not (self.context.mysql and field.required) or field.computed:
                return [None] * count
            if not (self.lenient or field.type.labels):
                raise Fault.NO_DEFAULT(field.name)
            return [field.type.labels[0] if field.type.labels else lenient_value(None, field.type)] * count
        term = translate(field.default, QueryScope(self.context))
        if term.constant:
            return [self.stored(term.value, term.type, at)] * count
        return [self.stored(value, term.type, at) for (value,) in self.context.select([term], f"FROM range({count})")]

    def checked(self, rows: list[Row]) -> list[Row]:
        """Compute the generated columns, and apply the CHECK constraints."""
        for at, field in enumerate(self.table.fields):
            if field.computed and rows:
                term = translate(field.computed, self.row_scope())
                pairs = zip(rows, self.evaluate([term], rows), strict=True)
                rows = [(*row[:at], self.stored(value, term.type, at), *row[at + 1 :]) for row, (value,) in pairs]
        if self.table.has_all_partitions and None in self.partitions_of(rows):
            raise Fault.NO_PARTITION()
        if self.table.checks and rows:
            terms = [
                as_condition(translate(check.condition, self.row_scope()), self.context) for check in self.table.checks
            ]
            for outcomes in self.evaluate(terms, rows):
                if False in outcomes:
                    raise Fault.CHECK(self.table.checks[outcomes.index(False)].name)
        return rows

    def partitions_of(self, rows: Sequence[Row]) -> list[str | None]:
        branches = [
            exp.If(this=test.copy(), true=exp.Literal.string(name)) for name, test in self.table.partitions.items()
        ]
        return [name for (name,) in self.evaluate([translate(exp.Case(ifs=branches), self.row_scope())], rows)]

    def row_scope(self, name: str = "") -> QueryScope:
        """For terms that `evaluate` will compute."""
        return row_scope(self.table, self.context, name)

    def evaluate(self, terms: Sequence[Term], rows: Sequence[Row], extra: Sequence[SqlType] = ()) -> list[Row]:
        types = [*(field.type for field in self.table.fields), *extra]
        return self.context.select(terms, f"FROM {given_rows(types, rows, 'w')} ORDER BY w.id") if rows else []

    def refuse_second_change(self, row_id: int) -> None:
        """Which of two parts of a WITH gets to change a row depends on Postgres's plan."""
        before = self.context.written.get(self.table.name, self.table)
        if not self.context.mysql and before.rows.get(row_id) is not self.table.rows.get(row_id):
            raise UnsupportedError("changing one row twice in one statement")

    def update(self, changes: dict[int, Given]) -> list[Row]:
        """Apply new values to rows by their ids, and give the new rows."""
        rows = []
        for row_id, given in changes.items():
            self.refuse_second_change(row_id)
            old = self.editor.rows[row_id]
            if any(old[at] != value for at, value in given.items()):
                given = self._on_update() | given
            rows.append(tuple(given.get(at, value) for at, value in enumerate(old)))
        rows = self.checked(rows)
        for row_id, row in zip(changes, rows, strict=True):
            self.editor.update(row_id, row)
        return rows

    def _on_update(self) -> Given:
        fields = enumerate(self.table.fields)
        terms = {at: translate(field.on_update, QueryScope(self.context)) for at, field in fields if field.on_update}
        return {at: self.stored(term.value, term.type, at) for at, term in terms.items()}

    def returned(self, returning: Sequence[exp.Expr], rows: list[Row], alias: str, xmax: bool = False) -> Result:
        """The answer to RETURNING. With `xmax`, the value of that system column follows each row's own."""
        if not returning:
            return Result("")
        scope, system = self.row_scope(alias), [BIGINT] * xmax
        if xmax:
            term = column(f"w.c{len(self.table.fields)}", BIGINT)
            scope.entries.append(Entry("xmax", term, scope.entries[0].source, starred=False))
        names, terms = projections(returning, scope)
        return Result("", None, names, [term.type for term in terms], self.evaluate(terms, rows, system))

    def append(self, rows: Sequence[Given]) -> None:
        for row in self.completed(rows):
            self.editor.insert(row)
        self.finish("append")

    def finish(self, mode: Mode) -> None:
        editor, session = self.editor, self.context.session
        self.context.written.setdefault(self.table.name, self.table)
        unfilled = self.table.unfilled and session.loading_fixtures and not editor.rows
        table = replace(editor.finish(), unfilled=True) if unfilled else editor.finish()
        session.write(table, mode, added=len(editor.added), changed=len(editor.changed), removed=len(editor.removed))
        if session.checks_foreign_keys:
            try:
                enforce_foreign_keys(editor, session)
            except SqlError:
                if self.lenient:
                    raise UnsupportedError("ignoring rows that break a foreign key") from None
                raise
