"""MERGE."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES_FAMILY, REDSHIFT
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.dml.assignments import (
    Assignment,
    assigned_terms,
    given_values,
    read_assignments,
    value_or_default,
)
from dagtest.fakes.databases.statements.dml.update import sources_in, writer_for
from dagtest.fakes.databases.statements.dml.writer import Given, Writer
from dagtest.fakes.databases.statements.registry import Result, statement
from dagtest.fakes.databases.translate.predicates import condition
from dagtest.fakes.databases.translate.queries import query
from dagtest.fakes.databases.translate.scope import QueryScope, RowSource
from dagtest.fakes.databases.translate.sources import SourceTranslator


class _WhenClause(NamedTuple):
    matched: bool
    action: str
    assignments: list[Assignment]
    condition: exp.Expr | None = None


class _Change(NamedTuple):
    action: str
    row_id: int
    """None for a row of the source that matches nothing."""
    values: Given


@statement("MERGE INTO", "write", POSTGRES_FAMILY)
def merge(reader: Reader, scope: QueryScope) -> Result:
    target_sql = SourceTranslator(scope, query).joined(reader.tables(joins=False))
    (target,), width = sources_in(scope), len(scope.entries)
    writer = writer_for(target, scope)
    reader.expect("USING")
    source_sql = SourceTranslator(scope, query).joined(reader.tables(joins=False))
    source_only = replace(scope, entries=scope.entries[width:])
    reader.expect("ON")
    join = f"FROM {source_sql} LEFT JOIN {target_sql} ON {condition(reader.expression(), scope)}"
    simplified = reader.flavour is REDSHIFT and reader.accept("REMOVE DUPLICATES")
    clauses = _copying_clauses(writer, source_only) if simplified else _read_clauses(reader, writer)
    reader.finish()
    scoped = [(clause, scope if clause.matched else source_only) for clause in clauses]
    changes = list(_changes(scoped, join, target, writer))
    _apply(changes, writer, removes_duplicates=bool(simplified))
    return Result("MERGE", len(changes))


def _changes(
    clauses: list[tuple[_WhenClause, QueryScope]], join: str, target: RowSource, writer: Writer
) -> Iterator[_Change]:
    """Each joined row goes to the first clause that takes it."""
    whens = "".join(
        f" WHEN ({target.row_id.sql} IS NOT NULL) = {clause.matched} AND {condition(clause.condition, scope)}"
        f" THEN {number}"
        for number, (clause, scope) in enumerate(clauses)
    )
    for number, (clause, scope) in enumerate(clauses):
        if clause.action != "DO NOTHING":
            terms = assigned_terms(clause.assignments, writer, target, scope, in_order=False)
            for row in writer.context.select(
                [target.row_id, *terms.values()], f"{join} WHERE CASE{whens} END = {number}"
            ):
                yield _Change(clause.action, row[0], given_values(terms, row[1:], writer))


def _apply(changes: list[_Change], writer: Writer, *, removes_duplicates: bool) -> None:
    matched = [change.row_id for change in changes if change.action != "INSERT"]
    if len(set(matched)) < len(matched):
        raise Fault.ROW_TWICE("MERGE")
    for change in changes:
        if change.action == "DELETE":
            writer.editor.delete(change.row_id)
    updated = writer.update({change.row_id: change.values for change in changes if change.action == "UPDATE SET"})
    if removes_duplicates and len(set(updated)) < len(updated):
        raise UnsupportedError("REMOVE DUPLICATES on a table that holds duplicates")
    for row in writer.completed([change.values for change in changes if change.action == "INSERT"]):
        writer.editor.insert(row)
    writer.finish("modify")


def _read_clauses(reader: Reader, writer: Writer) -> list[_WhenClause]:
    clauses = [_read_clause(reader, writer)]
    while reader.sees("WHEN"):
        clause = _read_clause(reader, writer)
        if any(other.matched == clause.matched and other.condition is None for other in clauses):
            raise Fault.SYNTAX("unreachable WHEN clause specified after unconditional WHEN clause")
        clauses.append(clause)
    if reader.flavour is REDSHIFT and [clause.matched for clause in clauses] != [True, False]:
        raise UnsupportedError("a MERGE without exactly one WHEN MATCHED and one WHEN NOT MATCHED")
    return clauses


def _read_clause(reader: Reader, writer: Writer) -> _WhenClause:
    postgres = reader.flavour is not REDSHIFT
    matched = reader.expect("WHEN MATCHED", "WHEN NOT MATCHED") == "WHEN MATCHED"
    test = reader.expression() if postgres and reader.accept("AND") else None
    reader.expect("THEN")
    if postgres and reader.accept("DO NOTHING"):
        return _WhenClause(matched, "DO NOTHING", [], test)
    if not matched:
        return _WhenClause(matched, reader.expect("INSERT"), _read_insert(reader, writer), test)
    action = reader.expect("UPDATE SET", "DELETE")
    return _WhenClause(matched, action, read_assignments(reader) if action == "UPDATE SET" else [], test)


def _read_insert(reader: Reader, writer: Writer) -> list[Assignment]:
    names = reader.enclosed(reader.name) if reader.sees("(") else None
    reader.expect("VALUES")
    values = reader.enclosed(lambda: value_or_default(reader))
    names = names or [field.name for field in writer.table.fields][: len(values)]
    if len(names) != len(values):
        raise Fault.VALUE_COUNT()
    return [Assignment([name], value) for name, value in zip(names, values, strict=True) if value]


def _copying_clauses(writer: Writer, source: QueryScope) -> list[_WhenClause]:
    if len(source.entries) != len(writer.table.fields):
        raise Fault.VALUE_COUNT()
    assignments = [
        Assignment([field.name], exp.column(entry.name, entry.source.name if entry.source else None, quoted=True))
        for field, entry in zip(writer.table.fields, source.entries, strict=True)
    ]
    return [_WhenClause(True, "UPDATE SET", assignments), _WhenClause(False, "INSERT", assignments)]
