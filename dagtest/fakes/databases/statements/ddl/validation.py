"""What must hold of a table's definition, and of the rows that it already has."""

from contextlib import suppress
from dataclasses import replace

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import POSTGRES, REDSHIFT
from dagtest.fakes.databases.statements.ddl.mysql_validation import check_mysql_columns, check_mysql_reference
from dagtest.fakes.databases.statements.dml.foreign_keys import check_parents
from dagtest.fakes.databases.statements.dml.writer import Writer, row_scope
from dagtest.fakes.databases.storage.editor import rebuilt
from dagtest.fakes.databases.storage.tables import Field, ForeignKey, Row, Table
from dagtest.fakes.databases.translate.coercion import cast, check_assignable, common_type
from dagtest.fakes.databases.translate.scope import QueryScope, translate
from dagtest.fakes.databases.translate.sources import check_distinct_names
from dagtest.fakes.databases.translate.terms import StatementContext


def validated(table: Table, rows: list[Row], context: StatementContext) -> Table:
    """The table with these rows, and with its keys spelt as its columns are."""
    session = context.session
    check_distinct_names([field.name for field in table.fields], context)

    def spelt(columns: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(table.fields[table.position(column, Fault.NO_KEY_COLUMN)].name for column in columns)

    table = replace(
        table,
        keys=tuple(replace(key, columns=spelt(key.columns)) for key in table.keys),
        foreign_keys=tuple(replace(key, columns=spelt(key.columns)) for key in table.foreign_keys),
    )
    fields = (replace(field, required=True) if field.name in table.primary_key else field for field in table.fields)
    table = replace(table.emptied(), fields=tuple(fields))
    if context.mysql and not table.guessed:
        check_mysql_columns(table, context)
    _check_expressions(table, context)
    checked = Writer(replace(table, query=None), context).checked(rows)
    table = replace(rebuilt(table, checked, context.flavour), unfilled=table.unfilled)
    if session.checks_foreign_keys and context.flavour is not REDSHIFT:
        for key in table.foreign_keys:
            _check_foreign_key(table, key, context)
            if key.parent != table.name:
                check_parents(table, key, rows, session)
    return table


def check_expression(node: exp.Expr, table: Table, context: StatementContext) -> None:
    """A fixture's expressions wait until they are used, as they may call what the fake lacks."""
    if not context.session.loading_fixtures:
        translate(node, row_scope(table, context))


def _check_expressions(table: Table, context: StatementContext) -> None:
    for node in [*(check.condition for check in table.checks), *(field.computed for field in table.fields)]:
        if node:
            check_expression(node, table, context)
    if context.flavour is POSTGRES and not context.session.loading_fixtures:
        for field in table.fields:
            _check_default(field, context)


def _check_default(field: Field, context: StatementContext) -> None:
    # What the fake cannot compute matters only when a row needs it.
    with suppress(UnsupportedError):
        term = translate(field.default or exp.Null(), QueryScope(context))
        check_assignable(term.type, field.type, field.name, context)
        if term.kind == "unknown":
            cast(term, field.type, context)


def _check_foreign_key(table: Table, key: ForeignKey, context: StatementContext) -> None:
    parent = table if key.parent == table.name else context.session.table(key.parent)
    columns = key.parent_columns or parent.primary_key
    positions = parent.positions(columns)
    if parent.undeclared and not columns:
        raise UnsupportedError(f"a reference to {parent.name}, whose keys it does not know; add its CREATE TABLE")
    if parent.undeclared:
        return
    if context.mysql:
        check_mysql_reference(table, key, parent)
        return
    if not any(own.unique and set(own.columns) == set(columns) for own in parent.keys):
        raise Fault.BAD_FOREIGN_KEY(f'there is no unique constraint matching given keys for "{parent.name.table}"')
    if len(columns) != len(key.columns):
        raise Fault.BAD_FOREIGN_KEY("number of referencing and referenced columns for foreign key disagree")
    for own, other in zip(table.positions(key.columns), positions, strict=True):
        if common_type([table.fields[own].type, parent.fields[other].type], context) is None:
            raise Fault.MISMATCH(f'foreign key constraint "{key.name}" cannot be implemented: the types differ')
