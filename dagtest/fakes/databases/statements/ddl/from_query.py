"""Tables and views whose columns come from a query."""

from dataclasses import replace

from dagtest_sqlglot import exp

from dagtest.fakes.databases.errors import Fault
from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT
from dagtest.fakes.databases.statements.ddl.validation import validated
from dagtest.fakes.databases.statements.registry import Result
from dagtest.fakes.databases.storage.tables import Field, Table
from dagtest.fakes.databases.translate.sources import check_distinct_names
from dagtest.fakes.databases.translate.terms import Relation, StatementContext, Term
from dagtest.fakes.databases.values import types as t
from dagtest.fakes.databases.values.convert import store

_TEXT_COLUMNS = {MYSQL: t.SqlType("text", "varchar"), POSTGRES: t.TEXT, REDSHIFT: t.VARCHAR}
_MYSQL_NAMES = {
    "text": "varchar", "bytea": "varbinary", "integer": "int", "numeric": "decimal", "double precision": "double",
    t.TIMESTAMP.name: "datetime",
}  # fmt: skip
"""An expression's type has Postgres's name."""


def renamed(relation: Relation, names: list[str]) -> Relation:
    """A list of names may be shorter than the query's."""
    if len(names) > len(relation.names):
        raise Fault.SYNTAX("too many column names were specified")
    return replace(relation, names=names + relation.names[len(names) :])


def fields_of(relation: Relation, context: StatementContext) -> tuple[Field, ...]:
    check_distinct_names(relation.names, context)
    return tuple(_field(name, term, context) for name, term in zip(relation.names, relation.terms, strict=True))


def _field(name: str, term: Term, context: StatementContext) -> Field:
    """MySQL keeps the NOT NULL and the default of a column that is merely selected."""
    field, source = Field(name, _column_type(term.type, context)), term.origin and term.origin.field
    if not (context.mysql and source):
        return field
    default = exp.Literal.number(0) if source.sequence else source.default
    return replace(field, required=source.required, default=default, on_update=source.on_update)


def _column_type(type_: t.SqlType, context: StatementContext) -> t.SqlType:
    if context.mysql and type_.name in _MYSQL_NAMES and not (type_.kind == "text" and type_.size):
        type_ = replace(type_, name=_MYSQL_NAMES[type_.name])
    if type_.kind in t.UNTYPED or type_ == t.TEXT:
        return _TEXT_COLUMNS[context.flavour]
    if type_.kind == "decimal" and context.flavour is POSTGRES and type_.size is None:
        return type_ if type_.scale else t.NUMERIC
    if type_.kind == "decimal" and type_.scale is not None:
        return replace(type_, stored=type_.scale)
    return replace(t.INT, name="int") if type_.kind == "bool" and context.mysql else type_


def create_from_query(table: Table, relation: Relation, context: StatementContext, *, empty: bool = False) -> Result:
    if context.session.workspace.find(table.name):
        raise Fault.TABLE_EXISTS(table.name.table)
    return Result("SELECT", fill_from_query(table, relation, context, empty=empty))


def fill_from_query(table: Table, relation: Relation, context: StatementContext, *, empty: bool = False) -> int:
    fields, guessed = fields_of(relation, context), context.saw_guessed_types
    conversions = [(source, field.type) for source, field in zip(relation.types, fields, strict=True)]
    rows = [
        tuple(store(context.flavour, *types, value) for types, value in zip(conversions, row, strict=True))
        for row in ([] if empty else context.rows(relation))
    ]
    table = replace(table, fields=fields, guessed=guessed, any_case=context.mysql or guessed)
    context.session.write(validated(table, rows, context), "replace", added=len(rows))
    return len(rows)
