"""MySQL's partitions. HASH and KEY only spread the rows, so they are read and forgotten."""

from dataclasses import replace

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.dml.writer import Writer
from dagtest.fakes.databases.storage.editor import rebuilt
from dagtest.fakes.databases.storage.tables import Table
from dagtest.fakes.databases.translate.terms import StatementContext


def with_partitions(table: Table, reader: Reader, is_fixture: bool) -> Table:
    if reader.accept("RANGE COLUMNS", "LIST COLUMNS", "RANGE", "LIST"):
        keys = reader.enclosed(reader.expression)
        if len(keys) == 1 and reader.sees("("):
            return _added(replace(table, partitioned_by=keys[0], has_all_partitions=not is_fixture), reader)
    reader.skip_to("AS", "SELECT")
    return table


def _added(table: Table, reader: Reader) -> Table:
    def read() -> tuple[str, exp.Expr]:
        assert table.partitioned_by is not None
        reader.expect("PARTITION")
        name, key = reader.name().lower(), table.partitioned_by.copy()
        if name in table.partitions:
            raise Fault.BAD_DEFINITION(f"the partition {name} exists already")
        if reader.accept("VALUES LESS THAN MAXVALUE", "VALUES LESS THAN ( MAXVALUE )"):
            test: exp.Expr = exp.true()
        elif reader.expect("VALUES LESS THAN", "VALUES IN") == "VALUES IN":
            test = exp.In(this=key, expressions=reader.enclosed(reader.expression))
        else:
            test = exp.or_(key.is_(exp.Null()), exp.LT(this=key, expression=reader.enclosed(reader.expression)[0]))
        reader.skip_to(",", ")")
        return name, test

    return replace(table, partitions={**table.partitions, **dict(reader.enclosed(read))})


def change_partitions(table: Table, reader: Reader, context: StatementContext) -> None:
    action = reader.expect("ADD PARTITION", "DROP PARTITION", "TRUNCATE PARTITION")
    if not table.partitions or (action == "ADD PARTITION" and exp.true() in table.partitions.values()):
        raise UnsupportedError(f"{action} with the partitions that it knows of {table.name}")
    if action == "ADD PARTITION":
        return context.session.write(_added(table, reader), "modify")
    names = set(table.partitions) if reader.accept("ALL") else {name.lower() for name in reader.several(reader.name)}
    if unknown := names - set(table.partitions):
        raise UnsupportedError(f"{action} {min(unknown)}, which the definition of {table.name} lacks")
    rows = list(table.rows.values())
    kept = [
        row for row, name in zip(rows, Writer(table, context).partitions_of(rows), strict=True) if name not in names
    ]
    if action == "DROP PARTITION":
        table = replace(table, partitions={name: test for name, test in table.partitions.items() if name not in names})
    return context.session.write(rebuilt(table, kept, context.flavour), "modify", removed=len(rows) - len(kept))
