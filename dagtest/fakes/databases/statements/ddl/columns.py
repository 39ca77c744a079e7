"""The changes that ALTER TABLE makes to columns, and to the rows that hold them."""

from dataclasses import replace

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.ddl.definition import Definition
from dagtest.fakes.databases.statements.ddl.views import refuse_if_viewed
from dagtest.fakes.databases.statements.dml.foreign_keys import children
from dagtest.fakes.databases.statements.dml.lenient import lenient_value
from dagtest.fakes.databases.statements.dml.writer import Writer
from dagtest.fakes.databases.storage.tables import Field, Table
from dagtest.fakes.databases.translate.coercion import check_assignable
from dagtest.fakes.databases.translate.scope import translate
from dagtest.fakes.databases.translate.terms import StatementContext

_ACTIONS = {
    MYSQL: ("SET DEFAULT", "DROP DEFAULT"),
    POSTGRES: ("SET DEFAULT", "DROP DEFAULT", "SET NOT NULL", "DROP NOT NULL", "TYPE", "SET DATA TYPE", "ADD"),
    REDSHIFT: ("TYPE", "ENCODE"),
}


class ColumnChanges(Definition):
    def __init__(self, table: Table, reader: Reader, context: StatementContext) -> None:
        super().__init__(table, reader, context)
        self.rows = list(table.rows.values())

    def add_column(self) -> None:
        reader, before = self.reader, self.table
        reader.accept("COLUMN")
        lenient = self.flavour is POSTGRES and reader.accept("IF NOT EXISTS")
        start, name = reader.position, reader.name()
        if before.find(name) is not None:
            if not lenient:
                raise Fault.DUPLICATE_COLUMN(name)
            reader.skip_to(",")
            return
        reader.seek(start)
        field = self.column()
        unfillable = field.required and not (field.default or field.sequence or field.computed)
        if self.flavour is REDSHIFT and (field.sequence or self.table is not before):
            raise Fault.BAD_DEFINITION("ALTER TABLE ADD COLUMN cannot add an identity column or a key")
        if self.flavour is REDSHIFT and unfillable:
            raise Fault.BAD_DEFINITION("a column that is added as NOT NULL must have a default")
        if self.flavour is MYSQL and unfillable:
            values = [(lenient_value(None, field.type),) for _ in self.rows]
        else:
            alone = Table(before.name, (replace(field, computed=None, required=False),))
            values = Writer(alone, self.context).completed([{} for _ in self.rows])
        self.rows = [row + value for row, value in zip(self.rows, values, strict=True)]
        self.table = replace(self.table, fields=(*self.table.fields, field))
        self._move(len(before.fields))

    def drop_column(self) -> None:
        reader, table = self.reader, self.table
        reader.accept("COLUMN")
        lenient, name = self.flavour is POSTGRES and reader.accept("IF EXISTS"), reader.name()
        reader.accept("CASCADE", "RESTRICT")
        if lenient and table.find(name) is None:
            return
        dropped = table.position(name, Fault.NO_COLUMN_TO_DROP)
        name = table.fields[dropped].name
        self._refuse_if_used(name)
        if len(table.fields) == 1:
            raise UnsupportedError("dropping a table's only column")
        if self.flavour is MYSQL and any(name in key.columns and len(key.columns) > 1 for key in table.keys):
            raise UnsupportedError("dropping one column of an index")
        self.table = replace(table, keys=tuple(key for key in table.keys if name not in key.columns))
        self._keep([at for at in range(len(table.fields)) if at != dropped])

    def rename_column(self) -> None:
        at = self._read_position()
        self.reader.expect("TO")
        self._replace(at, replace(self.table.fields[at], name=self.reader.name()))

    def redefine_column(self, *, renames: bool) -> None:
        """MySQL's MODIFY, and its CHANGE, which gives the old name before the new definition."""
        at = self._read_position()
        if not renames:
            self.reader.seek(self.reader.position - 1)
        field = self.column()
        self._replace(at, field)
        if field.sequence:
            self.context.session.store.advance_past(field.sequence, max((row[at] or 0 for row in self.rows), default=0))
        self._move(at)

    def alter_column(self) -> None:
        reader, at = self.reader, self._read_position()
        field = self.table.fields[at]
        match reader.expect(*_ACTIONS[self.flavour]):
            case "ADD":
                self._replace(at, self.identity(field))
            case "SET DEFAULT" | "DROP DEFAULT" as action:
                default = reader.operand() if action == "SET DEFAULT" else None
                sequence = None if field.serial else field.sequence
                self._replace(at, replace(field, default=default, sequence=sequence, serial=False))
            case "DROP NOT NULL" if field.name in self.table.primary_key:
                raise Fault.BAD_DEFINITION(f'column "{field.name}" is in a primary key')
            case "SET NOT NULL" | "DROP NOT NULL" as action:
                self._replace(at, replace(field, required=action == "SET NOT NULL"))
            case "ENCODE":
                reader.take()
            case _:
                self._change_type(at)

    def _change_type(self, at: int) -> None:
        old = self.table.fields[at]
        new = replace(old, type=self.type())
        if self.flavour is REDSHIFT:
            if old.type.kind != new.type.kind or old.type.kind != "text":
                raise Fault.MISMATCH("Redshift can change only the size of a VARCHAR column")
            self.context.session.require_no_transaction("ALTER TABLE ALTER COLUMN")
        self._replace(at, new, self.reader.expression() if self.reader.accept("USING") else None)

    def _read_position(self) -> int:
        self.reader.accept("COLUMN")
        return self.table.position(self.reader.name())

    def _move(self, at: int) -> None:
        if self.flavour is MYSQL and (word := self.reader.accept("FIRST", "AFTER")):
            order = [position for position in range(len(self.table.fields)) if position != at]
            order.insert(0 if word == "FIRST" else order.index(self.table.position(self.reader.name())) + 1, at)
            self._keep(order)

    def _keep(self, positions: list[int]) -> None:
        self.rows = [tuple(row[at] for at in positions) for row in self.rows]
        self.table = replace(self.table, fields=tuple(self.table.fields[at] for at in positions))

    def _replace(self, at: int, field: Field, using: exp.Expr | None = None) -> None:
        before, old = self.table, self.table.fields[at]
        self.table = before.with_field(at, field)
        if field.name != old.name:
            self._refuse_if_used(old.name)
            self._rename_in_keys(old.name, field.name)
        if field.type != old.type or using:
            refuse_if_viewed(before, old.name, self.context.session)
            self._convert(at, before, using or exp.column(old.name, quoted=True))

    def _rename_in_keys(self, old: str, new: str) -> None:
        keys = (
            replace(key, columns=tuple(new if name == old else name for name in key.columns)) for key in self.table.keys
        )
        self.table = replace(self.table, keys=tuple(keys))

    def _convert(self, at: int, before: Table, using: exp.Expr) -> None:
        source, target, field = Writer(before, self.context), Writer(self.table, self.context), self.table.fields[at]
        term = translate(using, source.row_scope())
        check_assignable(term.type, field.type, field.name, self.context)
        pairs = zip(self.rows, source.evaluate([term], self.rows), strict=True)
        self.rows = [(*row[:at], target.stored(value, term.type, at), *row[at + 1 :]) for row, (value,) in pairs]

    def _refuse_if_used(self, name: str) -> None:
        table, session = self.table, self.context.session
        refuse_if_viewed(table, name, session)
        nodes = [check.condition for check in table.checks]
        nodes += [field.computed for field in table.fields if field.computed]
        used = {column.name for node in nodes for column in node.find_all(exp.Column)}
        used.update(*(key.columns for key in table.foreign_keys))
        used.update(*(key.parent_columns for _, key in children(table.name, session)))
        if name in used:
            raise UnsupportedError(f"dropping or renaming {name}, which a constraint uses")
