"""The SET list of an UPDATE, an upsert or a MERGE."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.dml.writer import Given, Writer
from dagtest.fakes.databases.storage.tables import Row
from dagtest.fakes.databases.translate.scope import QueryScope, RowSource, translate
from dagtest.fakes.databases.translate.terms import Term
from dagtest.fakes.databases.values.convert import store


@dataclass
class Assignment:
    target: list[str]
    value: exp.Expr | None
    """None for DEFAULT."""


def value_or_default(reader: Reader) -> exp.Expr | None:
    return None if reader.word(1) != "(" and reader.accept("DEFAULT") else reader.expression()


def read_assignments(reader: Reader) -> list[Assignment]:
    return [assignment for group in reader.several(lambda: _read_group(reader)) for assignment in group]


def _read_group(reader: Reader) -> list[Assignment]:
    """`a = 1`, or `(a, b) = (1, 2)`."""
    if reader.flavour is not POSTGRES or not reader.sees("("):
        target = reader.dotted_name()
        reader.expect("=", ":=")
        return [Assignment(target, value_or_default(reader))]
    targets = reader.enclosed(reader.dotted_name)
    reader.expect("=")
    reader.accept("ROW")
    if reader.sees_query():
        values = _one_query_a_column(reader.expression())
    else:
        values = reader.enclosed(lambda: value_or_default(reader))
    if len(values) != len(targets):
        raise Fault.SYNTAX("number of columns does not match number of values")
    return list(map(Assignment, targets, values))


def _one_query_a_column(subquery: exp.Expr) -> list[exp.Expr | None]:
    select = subquery.unnest()
    if not isinstance(select, exp.Select) or select.is_star:
        raise UnsupportedError("assigning this subquery to several columns")
    names = [f"c{at}" for at in range(len(select.expressions))]
    rows = exp.alias_(select.subquery(), "assigned", table=names)
    return [exp.select(exp.column(name)).from_(rows.copy()).subquery() for name in names]


def assigned_terms(
    assignments: Sequence[Assignment], writer: Writer, source: RowSource, scope: QueryScope, *, in_order: bool
) -> dict[int, Term]:
    """New values by column position. `in_order` is MySQL's way: each expression sees the assignments before it."""
    context, terms = scope.context, {}
    scope = replace(scope, entries=list(scope.entries))
    for number, assignment in enumerate(assignments):
        if len(assignment.target) > 1 and not context.mysql:
            raise Fault.NO_COLUMN(assignment.target[0])
        at = writer.table.position(assignment.target[-1])
        field = writer.table.fields[at]
        if at in terms and not context.mysql:
            raise Fault.SYNTAX(f'multiple assignments to same column "{field.name}"')
        if assignment.value is None and field.sequence:
            raise UnsupportedError("setting a numbered column to DEFAULT")
        term = terms[at] = translate(assignment.value or field.default or exp.Null(), scope)
        if assignment.value:
            writer.check_source(term.type, at)
        if in_order and _mentions(assignments[number + 1 :], field.name):
            stored = context.call(store, [term], field.type, context.flavour, term.type, field.type)
            scope.entries = [
                replace(entry, term=stored) if (entry.source, entry.name) == (source, field.name) else entry
                for entry in scope.entries
            ]
    return terms


def _mentions(assignments: Sequence[Assignment], name: str) -> bool:
    values = (assignment.value for assignment in assignments if assignment.value)
    return any(used.name.lower() == name.lower() for value in values for used in value.find_all(exp.Column))


def given_values(terms: dict[int, Term], values: Row, writer: Writer) -> Given:
    return {at: writer.stored(value, term.type, at) for (at, term), value in zip(terms.items(), values, strict=True)}
