"""UPDATE and DELETE: a query finds the rows and their new values."""

from collections.abc import Sequence
from dataclasses import replace

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import MYSQL, REDSHIFT
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.dml.assignments import (
    Assignment,
    assigned_terms,
    given_values,
    read_assignments,
)
from dagtest.fakes.databases.statements.dml.insert import read_returning
from dagtest.fakes.databases.statements.dml.writer import Given, Writer
from dagtest.fakes.databases.statements.registry import Result, statement
from dagtest.fakes.databases.storage.tables import Row
from dagtest.fakes.databases.translate.ordering import order_by, row_count
from dagtest.fakes.databases.translate.predicates import condition
from dagtest.fakes.databases.translate.queries import query
from dagtest.fakes.databases.translate.scope import QueryScope, RowSource
from dagtest.fakes.databases.translate.select import projections
from dagtest.fakes.databases.translate.sources import SourceTranslator, table_parts
from dagtest.fakes.databases.translate.terms import Term


def writer_for(source: RowSource, scope: QueryScope) -> Writer:
    if source.table is None:
        raise UnsupportedError("changing rows through a view or a subquery")
    return Writer(scope.context.table(source.table.name), scope.context)


def sources_in(scope: QueryScope) -> list[RowSource]:
    return list(dict.fromkeys(entry.source for entry in scope.entries if entry.source))


def _from(nodes: Sequence[exp.Expr], scope: QueryScope) -> str:
    return "FROM " + ", ".join(SourceTranslator(scope, query).joined(node) for node in nodes)


def _read_filter(reader: Reader, scope: QueryScope, values: Sequence[exp.Expr | None] = ()) -> str:
    where = reader.expression() if reader.accept("WHERE") else None
    sql = f" WHERE {condition(where, scope)}" if where else ""
    if not scope.context.mysql:
        if reader.sees("ORDER BY", "LIMIT"):
            raise Fault.SYNTAX("UPDATE and DELETE cannot have ORDER BY or LIMIT")
        return sql
    single = len(sources_in(scope)) == 1
    if single:
        _refuse_target_in_subquery([node for node in (where, *values) if node], sources_in(scope)[0], scope)
    elif reader.sees("ORDER BY", "LIMIT"):
        raise Fault.SYNTAX("a statement on several tables cannot have ORDER BY or LIMIT")
    sql += order_by(reader.ordering(), scope)
    return sql + (f" LIMIT {row_count(reader.expression(), scope)}" if reader.accept("LIMIT") else "")


def _refuse_target_in_subquery(nodes: Sequence[exp.Expr], target: RowSource, scope: QueryScope) -> None:
    """MySQL allows it only inside a derived table."""
    for table in (table for node in nodes for table in node.find_all(exp.Table)):
        derived = table.parent_select and table.parent_select.find_ancestor(exp.From, exp.Join, exp.CTE)
        name = scope.context.session.resolve(table_parts(table, scope))
        if not derived and target.table and name == target.table.name:
            raise Fault.TARGET_IN_SUBQUERY(table.name)


@statement("UPDATE", "write")
def update(reader: Reader, scope: QueryScope) -> Result:
    context = scope.context
    reader.accept("LOW_PRIORITY")
    if reader.sees("IGNORE"):
        raise UnsupportedError("UPDATE IGNORE")
    tables = [reader.tables(joins=context.mysql)]
    reader.expect("SET")
    assignments = read_assignments(reader)
    if reader.accept("FROM"):
        if context.mysql:
            raise Fault.SYNTAX("MySQL has no UPDATE ... FROM; write the JOIN before SET")
        tables.append(reader.tables())
    rest = _from(tables, scope) + _read_filter(reader, scope, [assignment.value for assignment in assignments])
    if context.flavour is REDSHIFT:
        _refuse_unlinked_target(rest, scope)
    returning = _read_returning(reader, scope)
    reader.finish()
    plans = []
    for source, own in _by_target(assignments, scope).items():
        writer = writer_for(source, scope)
        terms = assigned_terms(own, writer, source, scope, in_order=context.mysql and len(sources_in(scope)) == 1)
        plans.append((source, writer, terms, context.select([source.row_id, *terms.values()], rest)))
    if len({writer.table.name for _, writer, _, _ in plans}) < len(plans):
        raise UnsupportedError("updating one table under two aliases")
    result, total = Result(""), 0
    for source, writer, terms, found in plans:
        rows = writer.update(_changes(found, terms, writer))
        writer.finish("modify")
        count = len(writer.editor.changed) if context.mysql and not context.session.counts_found_rows else len(rows)
        total += count
        result = writer.returned(returning, rows, source.name)
    return replace(result, tag="UPDATE", count=total)


def _changes(found: list[Row], terms: dict[int, Term], writer: Writer) -> dict[int, Given]:
    """Of several matches for one row, the first counts."""
    changes: dict[int, Given] = {}
    for row_id, *values in found:
        if row_id is not None and row_id not in changes:
            changes[row_id] = given_values(terms, tuple(values), writer)
    if writer.context.flavour is REDSHIFT and len(changes) < len(set(map(repr, found))):
        raise UnsupportedError("an UPDATE whose join gives one row several different values")
    return changes


def _read_returning(reader: Reader, scope: QueryScope) -> list[exp.Expr]:
    """It is computed from the target's rows alone."""
    returning = read_returning(reader)
    with scope.with_(bare=[]):
        projections(returning, scope)
        if any(entry.source != sources_in(scope)[0] for entry in scope.bare):
            raise UnsupportedError("RETURNING a column of another table")
    return returning


def _refuse_unlinked_target(sql: str, scope: QueryScope) -> None:
    """Redshift can take the target's alias in FROM for the target itself, where Postgres sees a second table."""
    target, *others = sources_in(scope)
    if any(other.table is target.table for other in others) and f"{target.alias}.c" not in sql:
        raise UnsupportedError("an UPDATE that joins its target only under an alias in FROM")


def _by_target(assignments: list[Assignment], scope: QueryScope) -> dict[RowSource, list[Assignment]]:
    if not scope.context.mysql:
        return {sources_in(scope)[0]: assignments}
    targets: dict[RowSource, list[Assignment]] = {}
    for assignment in assignments:
        *qualifier, name = assignment.target
        entry = scope.find(name, qualifier[-1] if qualifier else None)
        if entry is None:
            raise Fault.NO_COLUMN(".".join(assignment.target))
        targets.setdefault(entry.source or sources_in(scope)[0], []).append(assignment)
    return targets


@statement("DELETE", "write")
def delete(reader: Reader, scope: QueryScope) -> Result:
    context = scope.context
    names, tables = _read_delete_targets(reader)
    rest = _from(tables, scope) + _read_filter(reader, scope)
    returning = _read_returning(reader, scope)
    reader.finish()
    sources = sources_in(scope)
    targets = [source for source in sources if source.name in names] if names else sources[:1]
    if len(targets) < len(names):
        raise Fault.NO_TABLE_TO_DROP(", ".join(names))
    for source in targets:
        writer_for(source, scope)
    found = context.select([source.row_id for source in targets], rest)
    result, total = Result(""), 0
    for at, source in enumerate(targets):
        writer = writer_for(source, scope)
        for key in dict.fromkeys(row[at] for row in found):
            writer.refuse_second_change(key)
            if key in writer.editor.rows:
                writer.editor.delete(key)
        writer.finish("modify")
        total += len(writer.editor.removed)
        result = writer.returned(returning, writer.editor.removed, source.name)
    return replace(result, tag="DELETE", count=total)


def _read_delete_targets(reader: Reader) -> tuple[list[str], list[exp.Expr]]:
    """The names of the tables to delete from, or none for the first; and all the tables to read."""
    if reader.flavour is MYSQL:
        reader.accept("LOW_PRIORITY")
        reader.accept("QUICK")
        if reader.sees("IGNORE"):
            raise UnsupportedError("DELETE IGNORE")
    if reader.flavour is MYSQL and not reader.sees("FROM"):
        names = reader.several(lambda: reader.dotted_name()[-1])
        reader.expect("FROM")
        return names, [reader.tables()]
    if not reader.accept("FROM") and reader.flavour is not REDSHIFT:
        raise Fault.SYNTAX("DELETE needs FROM")
    first = reader.tables(joins=False)
    if not reader.accept("USING"):
        return [], [first]
    return ([first.name], [reader.tables()]) if reader.flavour is MYSQL else ([], [first, reader.tables()])
