"""CREATE TABLE."""

from contextlib import suppress
from dataclasses import replace

from dagtest.fakes.databases.errors import Fault, SqlError, UnsupportedError
from dagtest.fakes.databases.flavour import REDSHIFT
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.statements.ddl.definition import Definition
from dagtest.fakes.databases.statements.ddl.from_query import create_from_query, renamed
from dagtest.fakes.databases.statements.ddl.table_options import with_options
from dagtest.fakes.databases.statements.ddl.validation import validated
from dagtest.fakes.databases.statements.dml.writer import Writer
from dagtest.fakes.databases.statements.registry import Result
from dagtest.fakes.databases.storage.tables import TEMPORARY, Field, Table
from dagtest.fakes.databases.translate.queries import query
from dagtest.fakes.databases.translate.scope import QueryScope
from dagtest.fakes.databases.translate.terms import StatementContext

_LIKE_PARTS = frozenset({"DEFAULTS", "CONSTRAINTS", "INDEXES", "IDENTITY", "GENERATED", "COMMENTS", "STORAGE"})


def create_table(reader: Reader, scope: QueryScope, temporary: bool) -> Result:
    context, session = scope.context, scope.context.session
    lenient = reader.accept("IF NOT EXISTS")
    parts = reader.dotted_name()
    if temporary and not context.mysql and parts[:-1] not in ([], [TEMPORARY]):
        raise Fault.BAD_DEFINITION("cannot create temporary relation in non-temporary schema")
    name = session.new_name(parts, temporary)
    existing = session.workspace.find(name)
    if existing and not lenient:
        raise Fault.TABLE_EXISTS(name.table)
    has_columns = reader.sees("(") and not reader.sees_query()
    if existing:
        session.write_nothing(name)
        if not (existing.undeclared and has_columns):
            return Result("CREATE TABLE")
    definition, names = Definition(Table(name, any_case=context.mysql), reader, context), []
    if has_columns and reader.word(2) in (",", ")") and not context.mysql:
        names = reader.enclosed(reader.name)
    elif has_columns:
        reader.enclosed(lambda: _read_element(definition))
    elif context.mysql and reader.sees("LIKE"):
        _read_element(definition)
    table = with_options(definition.table, reader, context)
    if reader.accept("AS") or (context.mysql and reader.sees_query()):
        return _create_as(table, names, reader, scope)
    reader.finish()
    if not table.fields:
        raise Fault.SYNTAX("a table needs columns, each with a type")
    table = validated(replace(table, unfilled=session.loading_fixtures), [], context)
    if existing:
        _adopt(table, session.table(name), context)
    else:
        session.write(table, "create")
    return Result("CREATE TABLE")


def _create_as(table: Table, names: list[str], reader: Reader, scope: QueryScope) -> Result:
    if table.fields:
        raise UnsupportedError("CREATE TABLE with both column definitions and a query")
    relation = renamed(query(reader.query(), scope), names)
    empty = reader.accept("WITH NO DATA", "WITH DATA") == "WITH NO DATA"
    reader.finish()
    return create_from_query(table, relation, scope.context, empty=empty)


def _adopt(defined: Table, guessed: Table, context: StatementContext) -> None:
    """CREATE TABLE IF NOT EXISTS tells the true types and keys of a table that a test gave only rows for.

    Rows that do not fit it stay as they were, as the table in production need not match the statement.
    """
    lookup, writer = replace(defined, any_case=True), Writer(defined, context)
    with suppress(SqlError):
        columns = [(lookup.position(field.name), field.type) for field in guessed.fields]
        given = [
            {at: writer.stored(value, type_, at) for (at, type_), value in zip(columns, row, strict=True)}
            for row in guessed.rows.values()
        ]
        for at, _ in columns:
            if sequence := defined.fields[at].sequence:
                context.session.store.advance_past(sequence, max((row[at] or 0 for row in given), default=0))
        context.session.workspace.put(defined.name, validated(defined, writer.completed(given), context))


def _read_element(definition: Definition) -> None:
    if definition.reader.accept("LIKE"):
        _copy_definition(definition)
    elif definition.sees_constraint():
        definition.constraint()
    else:
        field = definition.column()
        definition.table = replace(definition.table, fields=(*definition.table.fields, field))


def _copy_definition(definition: Definition) -> None:
    reader, context, own = definition.reader, definition.context, definition.table
    source = context.table(reader.dotted_name())
    included = _LIKE_PARTS if context.mysql else _read_included(reader)
    definition.table = replace(
        own,
        fields=(*own.fields, *(_copied(field, included, definition) for field in source.fields)),
        checks=(*own.checks, *source.checks) if "CONSTRAINTS" in included else own.checks,
        any_case=source.any_case,
        collation=source.collation,
        guessed=source.guessed,
        undeclared=source.undeclared and "INDEXES" in included,
    )
    if "INDEXES" in included:
        for key in source.keys:
            definition.add_key(key if context.mysql else replace(key, name=""))


def _read_included(reader: Reader) -> frozenset[str]:
    included = frozenset[str]()
    while word := reader.accept("INCLUDING", "EXCLUDING"):
        part = reader.expect("ALL", *_LIKE_PARTS)
        parts = _LIKE_PARTS if part == "ALL" else {part}
        included = included | parts if word == "INCLUDING" else included - parts
    return included


def _copied(field: Field, included: frozenset[str], definition: Definition) -> Field:
    """A SERIAL is a default, so its copy shares the sequence. An identity column gets one of its own."""
    if field.sequence and not field.serial:
        if ("DEFAULTS" if definition.flavour is REDSHIFT else "IDENTITY") in included:
            counter = definition.context.session.store.state.counters[field.sequence]
            return definition.numbered(field, counter.restarted())
        return replace(field, sequence=None, always=False)
    if "DEFAULTS" not in included:
        field = replace(field, default=None, sequence=None, serial=False)
    return field if "GENERATED" in included else replace(field, computed=None)
