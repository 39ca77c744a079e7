"""ALTER TABLE APPEND, which moves one table's rows to another."""

from dataclasses import replace

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.dml.writer import Writer
from dagtest.fakes.databases.storage.tables import TEMPORARY, Table
from dagtest.fakes.databases.translate.terms import StatementContext


def append(target: Table, reader: Reader, context: StatementContext) -> None:
    context.session.require_no_transaction("ALTER TABLE APPEND")
    source = context.table(reader.dotted_name(), reading=True)
    option = reader.accept("IGNOREEXTRA", "FILLTARGET")
    if TEMPORARY in (source.name.schema, target.name.schema):
        raise Fault.OTHER("both tables of ALTER TABLE APPEND must be permanent")
    if source.query is not None:
        raise UnsupportedError("appending from a view")
    shared = _shared_columns(source, target)
    if len(shared) < len(source.fields) and option != "IGNOREEXTRA":
        raise Fault.OTHER(f"{source.name} has columns that {target.name} lacks; use IGNOREEXTRA")
    if len(shared) < len(target.fields) and option != "FILLTARGET":
        raise Fault.OTHER(f"{target.name} has columns that {source.name} lacks; use FILLTARGET")
    Writer(target, context).append([{to: row[at] for at, to in shared.items()} for row in source.rows.values()])
    context.session.write(replace(source.emptied(), unfilled=False), "replace", removed=len(source.rows))


def _shared_columns(source: Table, target: Table) -> dict[int, int]:
    """Positions in the target by those in the source."""
    shared = {}
    for at, field in enumerate(source.fields):
        if (to := target.find(field.name)) is not None:
            if field.type != target.fields[to].type or target.fields[to].always:
                raise Fault.MISMATCH(f'column "{field.name}" differs between the tables, or is an identity column')
            shared[at] = to
    return shared
