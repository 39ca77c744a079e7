"""Queries, and WITH before any statement."""

import re
from itertools import pairwise

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES, REDSHIFT
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.ddl.from_query import create_from_query
from dagtest.fakes.databases.statements.files.outfile import into_file
from dagtest.fakes.databases.statements.registry import Result, find_statement, statement
from dagtest.fakes.databases.storage.tables import Table
from dagtest.fakes.databases.translate.queries import common_tables, query
from dagtest.fakes.databases.translate.scope import QueryScope
from dagtest.fakes.databases.translate.sources import given_rows, table_parts
from dagtest.fakes.databases.translate.terms import Relation, column


@statement("SELECT, VALUES, (", "query")
def select(reader: Reader, scope: QueryScope) -> Result:
    if (
        scope.context.mysql
        and re.search(r"(?i)\bINTO\s+OUTFILE\b", reader.text)
        and (result := into_file(reader, scope))
    ):
        return result
    node, context = reader.query(), scope.context
    into = node.args.pop("into", None)
    variables = _read_variables(into, reader) if context.mysql else []
    reader.finish()
    if into and not context.mysql:
        name = context.session.new_name(table_parts(into.this, scope), bool(into.args.get("temporary")))
        return create_from_query(Table(name), query(node, scope), context)
    relation = query(node, scope)
    rows = context.rows(relation)
    context.session.last_results["found_rows"] = len(rows)
    if any(hint.name == "SQL_CALC_FOUND_ROWS" for hint in node.args.get("operation_modifiers") or ()):
        node.args["limit"] = node.args["offset"] = None
        context.session.last_results["found_rows"] = len(context.rows(query(node, scope)))
    if not variables:
        origins = [term.origin for term in relation.terms]
        return Result("SELECT", len(rows), relation.names, relation.types, rows, origins=origins)
    if len(rows) > 1 or len(variables) != len(relation.types):
        raise UnsupportedError("SELECT ... INTO with this number of rows or columns")
    for row in rows:
        for variable, value, type_ in zip(variables, row, relation.types, strict=True):
            context.session.assign(variable, value, type_)
    return Result("SELECT", len(rows))


def _read_variables(into: exp.Expr | None, reader: Reader) -> list[str]:
    """MySQL's INTO may come before FROM, where sqlglot reads it, or at the end."""
    if into is None:
        return reader.several(lambda: reader.expect("@") and reader.name()) if reader.accept("INTO") else []
    if not isinstance(into.this.this, exp.Parameter):
        raise UnsupportedError("SELECT ... INTO a file")
    return [into.this.this.name]


@statement("WITH", "query")
def with_common_tables(reader: Reader, scope: QueryScope) -> Result:
    if reader.flavour is POSTGRES and _has_writing_part(reader):
        reader.expect("WITH")
        reader.several(lambda: _run_common_table(reader, scope))
    else:
        with_ = reader.common_tables()
        if reader.sees_query():
            reader.seek(0)
            return select(reader, scope)
        if reader.flavour is REDSHIFT and reader.sees("MERGE", "INSERT"):
            raise UnsupportedError(f"WITH before {reader.word()}, which Redshift may refuse")
        scope.context.strict = True
        scope.context.prefix = common_tables(with_, scope)
    run, _ = find_statement(reader)
    return run(reader, scope.child())


def _has_writing_part(reader: Reader) -> bool:
    words = (reader.word(at) for at in range(len(reader.tokens)))
    return any(first == "(" and second in ("INSERT", "UPDATE", "DELETE") for first, second in pairwise(words))


def _run_common_table(reader: Reader, scope: QueryScope) -> None:
    """When one part of a WITH writes, each part is run once, in order, and its rows are kept."""
    name = reader.name()
    reader.expect("AS")
    start = reader.position
    reader.skip()
    inner = Reader(reader.since(start)[1:-1], reader.flavour)
    run, _ = find_statement(inner)
    result = run(inner, scope.child())
    columns = ", ".join(f"c{at}" for at in range(len(result.types)))
    sql = f"SELECT {columns} FROM {given_rows(result.types, result.rows, 'r')}"
    scope.common_tables[name] = Relation(sql, result.names, [column("", type_) for type_ in result.types])
