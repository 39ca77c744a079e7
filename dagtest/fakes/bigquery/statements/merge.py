"""MERGE, as up to three queries: the rows that match, the source's other rows, and the target's other rows."""

from collections.abc import Callable, Sequence
from functools import partial

from dagtest.fakes.bigquery.queries.evaluation import Evaluation
from dagtest.fakes.bigquery.queries.session import Outcome, Session
from dagtest.fakes.bigquery.statements.changes import ROW_NUMBER, Changes, numbered
from dagtest.fakes.bigquery.storage.results import storable
from dagtest.sql import googlesql
from dagtest.sql.googlesql import Node
from dagtest.sql.googlesql.edits import Pieces, fill, joined
from dagtest.sql.googlesql.scope import Row
from dagtest.sql.googlesql.syntax import quote

Action = Callable[[int, Row], None]
"""Takes the number of a row of the target, and the values that its clause computed."""


def merge(session: Session, statement: Node) -> Outcome:
    session.analyse(statement)
    changes, using = Changes(session, statement), statement.table_expression
    source = _source(session, statement)
    named = using.alias or (using.path_expr and using.path_expr.children[-1])
    if using.unnest_expr and named and source.columns[0].name == named.dotted:
        # The alias of an array of plain values names the value, and not a row.
        named = None
    aliases = {"t": changes.alias, "s": quote(named.dotted) if named else "_source", "row": ROW_NUMBER.name}

    def run(match_type: str, template: str, **tables: googlesql.Table) -> Sequence[Row]:
        """Each row of the result starts with the numbers of its target and source rows."""
        clauses = [clause for clause in statement.items("when_clauses") if clause.match_type == match_type]
        if not all(table.rows for table in tables.values()) or not (clauses or match_type == "MATCHED"):
            return []
        actions, choice = _choice(changes, clauses, source)
        rows = session.query(
            statement, fill(template, choice=choice, on=statement.merge_condition, **aliases), **tables
        ).rows
        for number, _, chosen in rows:
            for action, values in zip(actions, chosen or (), strict=False):
                if values is not None:
                    action(number, values)
        return rows

    pairs = run(
        "MATCHED",
        "SELECT {t}.{row}, {s}.{row}, {choice} FROM _target AS {t} JOIN _source AS {s} ON {on}",
        _target=changes.scanned(),
        _source=numbered(source),
    )
    lone_targets = sorted(set(range(len(changes.table.rows))) - {pair[0] for pair in pairs})
    lone_sources = sorted(set(range(len(source.rows))) - {pair[1] for pair in pairs})
    run("NOT_MATCHED_BY_TARGET", "SELECT 0, 0, {choice} FROM _source AS {s}", _source=numbered(source, lone_sources))
    run(
        "NOT_MATCHED_BY_SOURCE",
        "SELECT {t}.{row}, 0, {choice} FROM _target AS {t}",
        _target=changes.scanned(lone_targets),
    )
    return changes.commit("MERGE")


def _source(session: Session, statement: Node) -> googlesql.Table:
    using = statement.table_expression
    if using.path_expr and (table := Evaluation(session, statement).contents(using.path_expr.dotted)):
        return table
    source = session.query(statement, ["SELECT * FROM ", using])
    return source._replace(columns=storable(source.columns))


def _choice(changes: Changes, clauses: Sequence[Node], source: googlesql.Table) -> tuple[list[Action], Pieces]:
    """A CASE that gives a struct with a field for each clause, where only the first that applies is not NULL."""
    steps = [_action(changes, clause.action, source) for clause in clauses]
    branches: list[str | Node] = []
    for index, (clause, (_, values)) in enumerate(zip(clauses, steps, strict=True)):
        # IF(FALSE, x, NULL) is a NULL of the type of x.
        cells = (
            values if other == index else ["IF(FALSE, ", *steps[other][1], ", NULL)"] for other in range(len(steps))
        )
        branches += fill(
            "WHEN {test} THEN STRUCT({cells}) ", test=clause.search_condition or "TRUE", cells=joined(", ", cells)
        )
    return [action for action, _ in steps], ["CASE ", *branches, "END"] if branches else ["NULL"]


def _action(changes: Changes, action: Node, source: googlesql.Table) -> tuple[Action, Pieces]:
    if action.action_type == "DELETE":
        return lambda number, _: changes.delete(number), ["STRUCT(TRUE)"]
    if action.action_type == "UPDATE":
        paths, values = changes.assignments(action.items("update_item_list"))
        return partial(changes.update, paths), values
    given = [changes.path([name.dotted])[1] for name in action.items("insert_column_list")] or changes.table.columns
    whole_row = [quote(column.name) for column in source.columns]
    return lambda _, row: changes.insert(given, [row]), changes.struct(given, action.items("insert_row") or whole_row)
