"""INSERT, UPDATE, DELETE and TRUNCATE."""

from collections.abc import Iterable, Sequence

from dagtest.fakes.bigquery.queries.session import Outcome, Session
from dagtest.fakes.bigquery.statements.changes import ROW_NUMBER, Changes
from dagtest.fakes.bigquery.storage import schemas
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.googlesql import Node, Refused
from dagtest.sql.googlesql.edits import Pieces, fill, joined


def insert(session: Session, statement: Node) -> Outcome:
    changes = Changes(session, statement)
    table, listed = changes.table, statement.items("column_list")
    if table.pseudo_columns and not listed:
        message = f"Omitting INSERT target column list is unsupported for ingestion-time partitioned table {table.name}"
        raise Refused(message, statement.start)
    positions = [schemas.position(changes.columns, name.dotted) for name in listed]
    if None in positions or len(set(positions)) < len(positions):
        session.analyse(statement)
    given = [changes.path([name.dotted])[1] for name in listed] or table.columns
    source: Pieces = (
        [statement.query] if statement.query else ["VALUES ", *_values(changes, given, statement.items("rows"))]
    )
    changes.insert(given, session.insertion(statement, ["INSERT _target ", *source], googlesql.Table(given)))
    return changes.commit("INSERT")


def _values(changes: Changes, given: Sequence[Column], rows: Sequence[Node]) -> Pieces:
    def cells(row: Node) -> Iterable[Node | str]:
        for index, value in enumerate(row.children):
            yield changes.default(given[index]) if value.kind == "DefaultLiteral" and index < len(given) else value

    return joined(", ", (["(", *joined(", ", cells(row)), ")"] for row in rows))


def update(session: Session, statement: Node) -> Outcome:
    session.analyse(statement)
    changes = Changes(session, statement)
    paths, values = changes.assignments(statement.items("update_item_list"))
    tables: list[str | Node] = [f"_target AS {changes.alias}"]
    if statement.from_clause:
        # After a join the target comes last, so that it stays out of it.
        others = statement.from_clause.table_expression
        tables.insert(0 if others.kind == "Join" else 1, others)
    form = fill(
        "SELECT {number}, {values} FROM {tables} WHERE {where}",
        number=f"{changes.alias}.{ROW_NUMBER.name}",
        values=values,
        tables=joined(", ", tables),
        where=statement.where,
    )
    for number, cells in session.query(statement, form, _target=changes.scanned()).rows:
        changes.update(paths, number, cells)
    return changes.commit("UPDATE")


def delete(session: Session, statement: Node) -> Outcome:
    if not statement.where:
        raise Refused("DELETE must have a WHERE clause", statement.start)
    changes = Changes(session, statement)
    form = [f"SELECT {ROW_NUMBER.name} FROM _target AS {changes.alias} WHERE ", statement.where]
    for (number,) in session.query(statement, form, _target=changes.scanned()).rows:
        changes.delete(number)
    return changes.commit("DELETE")


def truncate(session: Session, statement: Node) -> Outcome:
    session.analyse(statement)
    table = Changes(session, statement).table
    session.warehouse.overwrite(table.holding(()), table.rows)
    return Outcome("TRUNCATE_TABLE", None, {"numDmlAffectedRows": str(len(table.rows))})
