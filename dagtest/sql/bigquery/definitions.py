"""Statements that create, alter, drop, load or write tables and routines."""

import dataclasses
from collections.abc import Callable, Iterator
from functools import partial

from msgspec.structs import replace

from dagtest.model.names import why_unreadable
from dagtest.model.tables import Access, Mode
from dagtest.sql import googlesql
from dagtest.sql.bigquery.statements import Context, analyse, check_form, is_resolvable
from dagtest.sql.fault import SqlMistake
from dagtest.sql.googlesql import SyntaxNode
from dagtest.sql.googlesql.names import model_of, split_name
from dagtest.sql.schemas.known import Known

_WRITES: dict[str, Mode] = {
    "InsertStatement": "append",
    "UpdateStatement": "modify",
    "DeleteStatement": "modify",
    "MergeStatement": "modify",
    "TruncateStatement": "replace",
}
_RELATIONS = (None, "kTable", "kView", "kExternalTable", "kMaterializedView", "kSnapshotTable")


def _touch(path: SyntaxNode, mode: Mode, context: Context, metadata_only: bool = False) -> None:
    if is_resolvable(path, context):
        context.checker.touch(split_name(path.dotted), mode, path.start, metadata_only)


def _write(node: SyntaxNode, context: Context) -> None:
    if node.kind == "TruncateStatement":
        check_form(node, context)
    else:
        analyse(node, context)
    _touch(node.target_path, _WRITES[node.kind], context)


def _create(node: SyntaxNode, context: Context) -> None:
    checker, parts = context.checker, split_name(node.name.dotted)
    if original := model_of(node):
        if node.query:
            analyse(node, context)
        else:
            check_form(node, context)
        _touch(original, "read", context, metadata_only=bool(node.like_table_name))
        known = checker.table(split_name(original.dotted), original.start)
    elif node.kind == "CreateExternalTableStatement":
        check_form(node, context)
        _touch_files(node.options_list, "read", context, metadata_only=True)
        known = _listed(node, context)
        if known:
            checker.load(_csv_files(node.options_list), parts, known.names, node.name.start)
        known = _with_partition_keys(known, node)
    else:
        # A view outlives the script, so it cannot use the script's variables and temporary functions.
        is_view = node.kind.endswith("ViewStatement")
        known = analyse(node, dataclasses.replace(context, variables={}, temporary_routines={}) if is_view else context)
        if (known is None or not known.is_typed) and (node.table_element_list or node.column_with_options_list):
            known = _listed(node, context)
    checker.create(parts, known, temporary=node.scope == "TEMPORARY", if_missing=bool(node.is_if_not_exists))
    _touch(node.name, "replace" if node.is_or_replace else "create", context)


def _listed(node: SyntaxNode, context: Context) -> Known | None:
    definitions = [one for one in node.items("table_element_list") if one.kind == "ColumnDefinition"]
    columns = tuple(googlesql.declared_type(one.schema, one.name.dotted) for one in definitions)
    return Known(columns, context.checker.flow.origin) if columns else None


def _with_partition_keys(known: Known | None, node: SyntaxNode) -> Known | None:
    if not known or not node.with_partition_columns_clause:
        return known
    return replace(known, names_doubt=f"{known.origin} adds the columns that the files' paths name")


def _alter(node: SyntaxNode, context: Context) -> None:
    checker, parts = context.checker, split_name(node.path.dotted)
    check_form(node, context)
    _touch(node.path, "modify", context)
    for action in node.items("action_list"):
        if action.kind == "RenameToClause":
            parts = list(checker.shape.restore_name(parts))
            old, parts = parts, [*parts[:-1], split_name(action.new_name.dotted)[-1]]
            checker.rename(old, parts, action.start)
        else:
            checker.alter(parts, partial(_altered, action))


def _altered(action: SyntaxNode, known: Known) -> Known:
    if definition := action.column_definition:
        name = definition.name.dotted
        if action.is_if_not_exists and known.has(name):
            return known
        return known.with_column(name, googlesql.declared_type(definition.schema, name))
    if action.kind == "DropColumnAction":
        return known.with_column(action.column_name.dotted, None)
    if action.kind == "RenameColumnAction":
        return known.renamed(action.column_name.dotted, action.new_column_name.dotted)
    if action.kind == "AlterColumnTypeAction" and known.has(name := action.column_name.dotted):
        return known.with_column(name, googlesql.declared_type(action.schema, name))
    return known


def _drop(node: SyntaxNode, context: Context) -> None:
    if node.schema_object_kind in _RELATIONS:
        parts = split_name(node.name.dotted)
        # DROP TABLE IF EXISTS commonly clears a temporary table that this script has not made.
        if len(context.checker.name(parts).parts) > 1:
            _touch(node.name, "drop", context)
        context.checker.drop(parts)
    elif node.schema_object_kind == "kSchema" and node.drop_mode == "CASCADE":
        context.checker.touch([*split_name(node.name.dotted), "*"], "drop", node.name.start)


def _load(node: SyntaxNode, context: Context) -> None:
    checker, parts = context.checker, split_name(node.name.dotted)
    overwrites = node.insertion_mode == "OVERWRITE" and not node.load_data_partitions_clause
    known = _listed(node, context)
    if known:
        checker.load(_csv_files(node.from_files), parts, known.names, node.name.start)
    known = _with_partition_keys(known, node)
    if overwrites or node.is_temp_table:
        checker.put(parts, known, temporary=bool(node.is_temp_table))
    elif known and not checker.peek(parts):
        checker.put(parts, replace(known, names_doubt=f"{known.origin} loads into a table that may have more columns"))
    _touch(node.name, "replace" if overwrites else "append", context)
    _touch_files(node.from_files, "read", context)


def _export(node: SyntaxNode, context: Context) -> None:
    if check_form(node, context):
        result = analyse(node.query, context)
        for uri in _csv_files(node.options_list):
            context.checker.export(uri, result)
    _touch_files(node.options_list, "replace", context)


def _touch_files(options: SyntaxNode | None, mode: Mode, context: Context, metadata_only: bool = False) -> None:
    checker = context.checker
    for uri in _strings(options, "uri", "uris"):
        if reason := why_unreadable(uri.string_value):
            context.report(SqlMistake("invalid", uri.start, reason))
        elif uri.string_value.startswith("gs://"):
            checker.access(Access(uri.string_value, mode, checker.locate(uri.start), metadata_only=metadata_only))


def _csv_files(options: SyntaxNode | None) -> list[str]:
    """Those whose columns are matched by position."""
    words = [word.string_value.upper() for word in _strings(options, "format", "source_column_match")]
    return (
        [uri.string_value for uri in _strings(options, "uri", "uris")] if "CSV" in words and "NAME" not in words else []
    )


def _strings(options: SyntaxNode | None, *names: str) -> Iterator[SyntaxNode]:
    for option in options.walk("OptionsEntry") if options else ():
        if option.name.dotted.lower() in names and option.value.kind in ("StringLiteral", "ArrayConstructor"):
            yield from option.value.walk("StringLiteral")


def _define_function(node: SyntaxNode, context: Context) -> None:
    if node.sql_function_body or node.query:
        # A function's body cannot see the script's variables, and reads nothing until it is called.
        analyse(node, Context(context.checker.rehearsal(), {}, context.temporary_routines, context.is_caught))
    name = node.function_declaration.name.dotted
    if node.scope == "TEMPORARY":
        context.temporary_routines[name.lower()] = node
    else:
        context.checker.flow.define(context.checker.name(split_name(name)), node)


HANDLERS: dict[str, Callable[[SyntaxNode, Context], None]] = {
    **dict.fromkeys(_WRITES, _write),
    **{
        f"Create{kind}Statement": _create
        for kind in ("Table", "View", "MaterializedView", "ExternalTable", "SnapshotTable")
    },
    **{f"Drop{kind}Statement": _drop for kind in ("", "MaterializedView", "SnapshotTable")},
    "AlterTableStatement": _alter,
    "AuxLoadDataStatement": _load,
    "ExportDataStatement": _export,
    "CreateFunctionStatement": _define_function,
    "CreateTableFunctionStatement": _define_function,
}
