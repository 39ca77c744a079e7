"""Looks for a column that the run fills with NULL alone, though its source has values or the table always had."""

import re

from dagtest.model.runs import TableSample, TaskResult
from dagtest.run.probes.compare import Row
from dagtest.run.probes.statements import conjuncts, mentions, short_name, statements, trees
from dagtest.run.probes.trial import PASSED, Findings, Trial, evidence, fault, reads
from dagtest.run.tables import WHOLE_ROWS, contents, is_table

_MIN_ROWS = 2
_NULL_ON_PURPOSE = re.compile(r"\b(?<!IS )(?<!NOT )NULL\b|\b(NULLIF|CASE|LAG|LEAD)\b", re.IGNORECASE)


def probe(trial: Trial) -> Findings:
    if trial.writers:
        yield from trial.lack_of_data()
    suspects = [table for table in trial.sound_tables if any(None in row for row in table.rows)]
    read = (uri for table in suspects for uri in reads(trial.writers[table.uri]) if is_table(uri))
    inputs = contents(trial.fakes, read, WHOLE_ROWS)
    if trial.sound_tables:
        yield PASSED
    for table in suspects:
        writer = trial.writers[table.uri]
        empty = [name for index, name in enumerate(table.columns) if _nulls(table.rows, index) >= _MIN_ROWS]
        sql = "\n".join(text for text in statements(writer) if mentions(text, short_name(table.uri))) if empty else ""
        # A column that the SQL leaves out is filled by someone else.
        named = [name for name in empty if not sql or mentions(sql, name)]
        if not named or _NULL_ON_PURPOSE.search(sql) or trial.generated or _joins_only_some(writer):
            continue
        before = next((one for one in trial.supplied if (one.uri, one.columns) == (table.uri, table.columns)), None)
        old = set(map(repr, before.rows if before else ()))
        rows = [row for row in table.rows if repr(row) not in old]
        for name in named:
            index = table.columns.index(name)
            if len(rows) < _MIN_ROWS or _nulls(rows, index) < len(rows):
                continue
            source = _source_with_values([one for one in inputs if one.uri in reads(writer)], table, rows, name)
            if source or (before and before.rows and not _nulls(before.rows, index)):
                though = f"{source} has values for those rows" if source else "its earlier rows all have one"
                message = f"{name} is NULL in every row that it writes to {table.uri}, though {though}"
                yield fault(
                    "column-always-null", trial.first, writer.task, message, evidence("written", table.columns, rows)
                )


def _joins_only_some(writer: TaskResult) -> bool:
    """An outer join on more than equal keys is meant to find nothing for many rows."""
    from dagtest_sqlglot import exp

    joins = (join for tree in trees(writer) for join in tree.find_all(exp.Join) if join.side and join.args.get("on"))
    tests = (test for join in joins for test in conjuncts(join.args["on"]))
    return not all(type(one) is exp.EQ and one.this.find(exp.Column) and one.right.find(exp.Column) for one in tests)


def _nulls(rows: list[Row], index: int) -> int:
    return sum(row[index] is None for row in rows)


def _source_with_values(inputs: list[TableSample], table: TableSample, rows: list[Row], name: str) -> str | None:
    """A table that it read, which has this column filled in a row that agrees with each written row on the rest."""
    for source in (one for one in inputs if one.uri != table.uri):
        # A join that finds nothing leaves all of its columns NULL.
        written = (column for index, column in enumerate(table.columns) if _nulls(rows, index) < len(rows))
        shared = [column for column in written if column in source.columns]
        if name in source.columns and shared:
            filled = [row for row in source.rows if row[source.columns.index(name)] not in (None, "")]
            if _loosely(table, rows, shared) <= _loosely(source, filled, shared):
                return source.uri
    return None


def _loosely(table: TableSample, rows: list[Row], columns: list[str]) -> set[tuple[str, ...]]:
    """Without the letter case, spaces and leading zeros on which a join fails."""
    indexes = list(map(table.columns.index, columns))
    return {tuple(str(row[index]).strip().lower().lstrip("0") for index in indexes) for row in rows}
