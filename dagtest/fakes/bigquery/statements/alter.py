"""ALTER and DROP."""

from collections.abc import Callable
from dataclasses import replace
from decimal import Decimal
from typing import Any

from dagtest.fakes.bigquery.errors import already_exists, invalid_query, label
from dagtest.fakes.bigquery.queries.session import QueryOutcome, QuerySession
from dagtest.fakes.bigquery.statements import options
from dagtest.fakes.bigquery.statements.create import dataset_name, with_primary_key
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.tables import WarehouseTable, table_reference
from dagtest.fakes.google.conventions import Json
from dagtest.sql.googlesql import Refused, SyntaxNode, Unsupported
from dagtest.sql.googlesql.scope import Row

_WIDER_TYPES = {
    "INTEGER": ("NUMERIC", "BIGNUMERIC", "FLOAT"),
    "NUMERIC": ("BIGNUMERIC", "FLOAT"),
    "BIGNUMERIC": ("FLOAT",),
}
_SIZES = ("maxLength", "precision", "scale")
_DROPPED_KINDS = {
    "kTable": ("DROP_TABLE", "TABLE", "EXTERNAL"),
    "kExternalTable": ("DROP_EXTERNAL_TABLE", "EXTERNAL"),
    "kView": ("DROP_VIEW", "VIEW"),
    "DropMaterializedViewStatement": ("DROP_MATERIALIZED_VIEW", "MATERIALIZED_VIEW"),
    "DropSnapshotTableStatement": ("DROP_SNAPSHOT_TABLE", "SNAPSHOT"),
}


def drop(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    warehouse, kind = session.warehouse, statement.schema_object_kind or statement.kind
    if kind == "kSchema":
        dataset = dataset_name(session, statement.name)
        if dataset in warehouse.contents.datasets or not statement.is_if_exists:
            warehouse.drop_dataset(dataset, with_contents=statement.drop_mode == "CASCADE")
        return QueryOutcome("DROP_SCHEMA")
    if kind not in _DROPPED_KINDS:
        raise Unsupported(f"DROP {kind[1:].upper()}")
    statement_type, *kinds = _DROPPED_KINDS[kind]
    written = statement.name.dotted
    name = session.name(written, temporary=bool(statement.is_if_exists) and session.is_temporary(written))
    skip = statement.is_if_exists and not session.exists(name)
    if skip:
        warehouse.contents.dropped.add(name)
    else:
        if not (table := warehouse.table(name)).inferred:
            table.require(*kinds)
        warehouse.drop(name)
    statistics = {"ddlOperationPerformed": "SKIP" if skip else "DROP", "ddlTargetTable": table_reference(name)}
    return QueryOutcome(statement_type, None, statistics)


def alter_schema(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    name, datasets = dataset_name(session, statement.path), session.warehouse.contents.datasets
    if name in datasets or not statement.is_if_exists:
        session.warehouse.ensure_dataset(name)
        for action in statement.items("action_list"):
            if action.kind != "SetOptionsAction":
                raise Unsupported(f"ALTER SCHEMA {action.text}")
            datasets[name] = options.properties(session, action.items("options_list"), datasets[name])
    return QueryOutcome("ALTER_SCHEMA")


def alter_table(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    name, warehouse = session.name(statement.path.dotted), session.warehouse
    outcome = QueryOutcome("ALTER_TABLE" if statement.kind == "AlterTableStatement" else "ALTER_VIEW")
    if statement.is_if_exists and not session.exists(name):
        return outcome
    table = warehouse.table(name)
    for action in statement.items("action_list"):
        if action.kind in _ACTIONS:
            table = _ACTIONS[action.kind](session, table, action)
        elif action.kind in _COLUMN_ACTIONS:
            table = _alter_column(session, table, action)
        elif action.kind == "AddConstraintAction":
            table = with_primary_key(table, action)
        elif action.kind == "DropPrimaryKeyAction":
            table = table.having(tableConstraints=None)
        elif action.kind != "DropConstraintAction":
            raise Unsupported(f"ALTER TABLE {action.text}")
    if table.name != name:
        warehouse.drop(name)
    warehouse.store(table, "modify")
    return outcome


def _set_options(session: QuerySession, table: WarehouseTable, action: SyntaxNode) -> WarehouseTable:
    return replace(table, resource=options.properties(session, action.items("options_list"), table.resource))


def _rename(session: QuerySession, table: WarehouseTable, action: SyntaxNode) -> WarehouseTable:
    *qualifiers, new = action.new_name.dotted.split(".")
    name = table.name._replace(table=new)
    if qualifiers and session.name(action.new_name.dotted) != name:
        raise Refused("ALTER TABLE RENAME TO cannot move a table to another dataset", action.start)
    if session.exists(name):
        raise already_exists("Table", name)
    return replace(table, name=name)


def _add_column(session: QuerySession, table: WarehouseTable, action: SyntaxNode) -> WarehouseTable:
    (field,) = options.declared_fields(session, [action.column_definition])
    if schemas.find(table.require("TABLE").fields, field["name"]):
        if action.is_if_not_exists:
            return table
        raise Refused(f"Column already exists: {field['name']}", action.start)
    return table.with_fields(schemas.accept_fields({"fields": [*table.fields, field]}))


def _alter_column(session: QuerySession, table: WarehouseTable, action: SyntaxNode) -> WarehouseTable:
    name = action.column_name.dotted
    if action.kind != "AlterColumnOptionsAction":
        table.require("TABLE")
    if not (field := schemas.find(table.fields, name)):
        if action.is_if_exists:
            return table
        raise Refused(f"Column not found: {name}", action.column_name.start)
    laid_out = [table.partition_column or "", *table.resource.get("clustering", {}).get("fields", ())]
    if action.kind in ("DropColumnAction", "RenameColumnAction") and name.lower() in map(str.lower, laid_out):
        raise invalid_query(f"Column {name} of {label(table.name)} partitions or clusters it, and cannot be changed")
    changed = _COLUMN_ACTIONS[action.kind](session, field, action)
    if not changed:
        if len(table.fields) == 1:
            raise invalid_query(f"Cannot drop the last column of table {label(table.name)}")
        return table.with_fields([other for other in table.fields if other is not field])
    fields = schemas.accept_fields({"fields": [changed if other is field else other for other in table.fields]})
    if changed["type"] != field["type"]:
        table = _widened(table, table.fields.index(field), float if changed["type"] == "FLOAT" else Decimal)
    return table.having(schema={"fields": fields})


def _widened(table: WarehouseTable, position: int, widen: Callable[[Any], object]) -> WarehouseTable:
    def converted(row: Row) -> Row:
        cell = None if row[position] is None else widen(row[position])
        return (*row[:position], cell, *row[position + 1 :])

    return table.holding(map(converted, table.rows))


def _set_type(session: QuerySession, field: Json, action: SyntaxNode) -> Json:
    new = options.declared_field(session, field["name"], action.schema)
    if field["type"] == "RECORD" or field["mode"] == "REPEATED":
        raise Unsupported("changing the type of a STRUCT or ARRAY column")
    if new["type"] not in (field["type"], *_WIDER_TYPES.get(field["type"], ())):
        raise Refused(
            f"ALTER TABLE ALTER COLUMN SET DATA TYPE requires that the existing column type ({field['type']}) "
            f"is assignable to the new type ({new['type']})",
            action.start,
        )
    if any(int(new[size]) < int(field[size]) for size in _SIZES if new.get(size) and field.get(size)):
        raise Refused(f"The new type of column {field['name']} cannot be narrower than its existing type", action.start)
    return field | dict.fromkeys(_SIZES) | new | {"mode": field["mode"]}


def _set_default(session: QuerySession, field: Json, action: SyntaxNode) -> Json:
    # Evaluating it shows whether it fits the column.
    session.value(action.default_expression, schemas.to_columns([field])[0])
    return field | {"defaultValueExpression": action.default_expression.text}


def _set_column_options(session: QuerySession, field: Json, action: SyntaxNode) -> Json:
    return options.properties(session, action.items("options_list"), field)


def _drop_not_null(_: QuerySession, field: Json, action: SyntaxNode) -> Json:
    if field["mode"] != "REQUIRED":
        raise Refused(f"Column {field['name']} does not have a NOT NULL constraint", action.start)
    return field | {"mode": "NULLABLE"}


_ACTIONS: dict[str, Callable[[QuerySession, WarehouseTable, SyntaxNode], WarehouseTable]] = {
    "SetOptionsAction": _set_options,
    "RenameToClause": _rename,
    "AddColumnAction": _add_column,
}
_COLUMN_ACTIONS: dict[str, Callable[[QuerySession, Json, SyntaxNode], Json | None]] = {
    "DropColumnAction": lambda *_: None,
    "RenameColumnAction": lambda _, field, action: field | {"name": action.new_column_name.dotted},
    "AlterColumnTypeAction": _set_type,
    "AlterColumnDropNotNullAction": _drop_not_null,
    "AlterColumnOptionsAction": _set_column_options,
    "AlterColumnSetDefaultAction": _set_default,
    "AlterColumnDropDefaultAction": lambda _, field, __: field | {"defaultValueExpression": None},
}
