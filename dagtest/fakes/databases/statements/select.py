"""Queries."""

from sqlglot import exp

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.create import create_from_query
from dagtest.fakes.databases.statements.registry import Result, find_statement, statement
from dagtest.fakes.databases.storage.tables import Table
from dagtest.fakes.databases.translate.queries import common_tables, query
from dagtest.fakes.databases.translate.scope import Scope
from dagtest.fakes.databases.translate.sources import table_parts


@statement("SELECT, VALUES, (", "query")
def select(reader: Reader, scope: Scope) -> Result:
    node, context = reader.query(), scope.context
    variables = reader.several(lambda: reader.expect("@") and reader.name()) if reader.accept("INTO") else []
    reader.finish()
    if into := node.args.pop("into", None):
        if not context.mysql:
            name = context.session.new_name(table_parts(into.this, scope), bool(into.args.get("temporary")))
            return create_from_query(Table(name), query(node, scope), scope)
        if not isinstance(into.this.this, exp.Parameter):
            raise UnsupportedError("SELECT ... INTO a file")
        variables = [into.this.this.name]
    relation = query(node, scope)
    rows = context.rows(relation)
    if not variables:
        return Result("SELECT", len(rows), relation.names, relation.types, rows)
    if len(rows) > 1 or len(variables) != len(relation.types):
        raise UnsupportedError("SELECT ... INTO with this number of rows or columns")
    for row in rows:
        context.session.variables.update(
            zip(map(str.lower, variables), zip(row, relation.types, strict=True), strict=True)
        )
    return Result("SELECT", len(rows))


@statement("WITH", "query")
def with_common_tables(reader: Reader, scope: Scope) -> Result:
    with_ = reader.common_tables()
    if reader.sees_query():
        reader.seek(0)
        return select(reader, scope)
    run, _ = find_statement(reader)
    scope.context.strict = True
    scope.context.prefix = common_tables(with_, scope)
    return run(reader, scope.child())
