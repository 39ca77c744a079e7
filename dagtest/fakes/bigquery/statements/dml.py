"""INSERT, UPDATE, DELETE and TRUNCATE."""

from collections.abc import Iterable, Sequence

from dagtest.fakes.bigquery.queries.session import QueryOutcome, QuerySession
from dagtest.fakes.bigquery.rewrites.pruning import narrow_to_form
from dagtest.fakes.bigquery.statements.changes import ROW_NUMBER, Changes
from dagtest.fakes.bigquery.storage import schemas
from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.googlesql import SyntaxNode
from dagtest.sql.googlesql.edits import Pieces, fill, joined
from dagtest.sql.googlesql.scope import Row
from dagtest.sql.googlesql.types import type_sql


def insert(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    changes = Changes(session, statement)
    listed = statement.items("column_list")
    positions = [schemas.position(changes.columns, name.dotted) for name in listed]
    if None in positions or len(set(positions)) < len(positions):
        # The form below would hide these faults. The analyser names them.
        session.analyse(statement)
    given = changes.inserted_columns(listed)
    changes.insert(given, _new_rows(changes, given))
    return changes.commit("INSERT")


def _new_rows(changes: Changes, given: Sequence[Column]) -> Sequence[Row]:
    session, statement, query = changes.session, changes.statement, changes.statement.query
    # The evaluator's INSERT takes twice as long as its query, and is needed only to coerce values.
    if query and not query.query_expr.select_as and _types(session.analyse(query)) == _types(given):
        return session.query(statement, [query]).rows
    source = [query] if query else ["VALUES ", *_values(changes, given, statement.items("rows"))]
    return session.insertion(statement, ["INSERT _target ", *source], googlesql.CatalogTable(given))


def _types(columns: Sequence[Column]) -> list[str]:
    return [type_sql(column) for column in columns]


def _values(changes: Changes, given: Sequence[Column], rows: Sequence[SyntaxNode]) -> Pieces:
    def cells(row: SyntaxNode) -> Iterable[SyntaxNode | str]:
        for index, value in enumerate(row.children):
            yield changes.default(given[index]) if value.kind == "DefaultLiteral" and index < len(given) else value

    return joined(", ", (["(", *joined(", ", cells(row)), ")"] for row in rows))


def update(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    session.analyse(statement)
    changes = Changes(session, statement)
    paths, columns, values = changes.assignments(statement.items("update_item_list"))
    tables: list[str | SyntaxNode] = [f"_target AS {changes.alias}"]
    if statement.from_clause:
        # After a join the target comes last, so that it stays out of it.
        others = statement.from_clause.table_expression
        tables.insert(0 if others.kind == "Join" else 1, others)
    form = fill(
        "SELECT {number}, {values} FROM {tables} WHERE {where}",
        number=f"{changes.alias}.{ROW_NUMBER.name}",
        values=changes.struct(columns, values),
        tables=joined(", ", tables),
        where=statement.where,
    )
    for number, cells in _affected(changes, form):
        changes.update(paths, number, cells)
    return changes.commit("UPDATE")


def delete(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    changes = Changes(session, statement)
    form = [f"SELECT {ROW_NUMBER.name} FROM _target AS {changes.alias} WHERE ", statement.where]
    for (number,) in _affected(changes, form):
        changes.delete(number)
    return changes.commit("DELETE")


def _affected(changes: Changes, form: Pieces) -> Sequence[Row]:
    target = narrow_to_form(changes.scanned(), changes.alias, form)
    return changes.session.query(changes.statement, form, _target=target).rows


def truncate(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    session.analyse(statement)
    table = Changes(session, statement).table
    session.warehouse.overwrite(table.holding(()), table.rows)
    return QueryOutcome("TRUNCATE_TABLE", None, {"numDmlAffectedRows": str(len(table.rows))})
