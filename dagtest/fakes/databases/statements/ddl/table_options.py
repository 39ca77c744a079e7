"""The options that follow a table's columns."""

from dataclasses import replace

from dagtest.fakes.databases.errors import Fault
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.ddl.partitions import with_partitions
from dagtest.fakes.databases.storage.tables import Field, Table
from dagtest.fakes.databases.translate.terms import StatementContext
from dagtest.fakes.databases.values.collation import collated

_MYSQL_OPTIONS = (
    "CHARSET", "CHARACTER SET", "COLLATE", "AUTO_INCREMENT", "ENGINE", "COMMENT", "ROW_FORMAT", "KEY_BLOCK_SIZE",
    "STATS_PERSISTENT", "STATS_AUTO_RECALC", "STATS_SAMPLE_PAGES", "TABLESPACE", "ENCRYPTION", "PACK_KEYS",
)  # fmt: skip
_REDSHIFT_OPTIONS = (
    "DISTSTYLE", "DISTKEY", "SORTKEY", "COMPOUND SORTKEY", "INTERLEAVED SORTKEY", "BACKUP", "ENCODE", "AUTO REFRESH",
)  # fmt: skip


def with_options(table: Table, reader: Reader, context: StatementContext) -> Table:
    if context.flavour is MYSQL:
        return _with_mysql_options(table, reader, context)
    if context.flavour is POSTGRES:
        return _with_postgres_options(table, reader)
    _read_redshift_options(table, reader)
    return table


def _with_mysql_options(table: Table, reader: Reader, context: StatementContext) -> Table:
    while reader.accept("DEFAULT", ",") or reader.sees(*_MYSQL_OPTIONS):
        option = reader.expect(*_MYSQL_OPTIONS)
        reader.accept("=")
        value = reader.take().text.lower()
        if option == "AUTO_INCREMENT":
            for sequence in table.sequences:
                context.session.store.advance_past(sequence, int(value) - 1)
        elif option == "COLLATE" or (option in ("CHARSET", "CHARACTER SET") and not table.collation):
            table = replace(table, collation=value)
    if reader.accept("PARTITION BY"):
        table = with_partitions(table, reader, context.session.loading_fixtures)
    return replace(table, fields=tuple(with_table_collation(field, table) for field in table.fields))


def with_table_collation(field: Field, table: Table) -> Field:
    if field.type.collation or field.type.binary or not table.collation:
        return field
    return replace(field, type=collated(field.type, table.collation))


def _with_postgres_options(table: Table, reader: Reader) -> Table:
    if reader.word(1) == "(" and reader.accept("WITH"):
        reader.skip()
    ending = reader.accept("ON COMMIT DROP", "ON COMMIT PRESERVE ROWS")
    if reader.accept("TABLESPACE"):
        reader.name()
    return replace(table, drop_on_commit=ending == "ON COMMIT DROP")


def _read_redshift_options(table: Table, reader: Reader) -> None:
    """They only place the data. Automatic refreshes come at no fixed time, so a task cannot count on one."""
    while option := reader.accept(*_REDSHIFT_OPTIONS):
        if not (option.endswith("KEY") and reader.sees("(")):
            reader.take()
            continue
        columns = reader.enclosed(reader.name)
        if option == "DISTKEY" and len(columns) > 1:
            raise Fault.SYNTAX("a DISTKEY is one column")
        if table.fields:
            table.positions(columns)
