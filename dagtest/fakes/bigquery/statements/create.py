"""CREATE statements for tables, views and datasets."""

from collections.abc import Callable
from dataclasses import replace

from dagtest.fakes.bigquery.errors import already_exists, invalid_query
from dagtest.fakes.bigquery.files.external import external_table
from dagtest.fakes.bigquery.queries.session import QueryOutcome, QuerySession
from dagtest.fakes.bigquery.statements import options
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.constraints import conform
from dagtest.fakes.bigquery.storage.results import storable
from dagtest.fakes.bigquery.storage.tables import WarehouseTable, table_reference
from dagtest.sql import googlesql
from dagtest.sql.googlesql import Refused, SyntaxNode, TableName, Unsupported
from dagtest.sql.googlesql.names import split_name

Builder = Callable[[QuerySession, SyntaxNode, TableName], WarehouseTable]


def create(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    statement_type, build = _BUILDERS[statement.kind]
    if statement.kind == "CreateTableStatement" and statement.query:
        statement_type += "_AS_SELECT"
    written = statement.name.dotted
    name = session.name(written, temporary=True) if statement.scope == "TEMPORARY" else session.permanent_name(written)
    old = session.warehouse.find(name) if session.exists(name) else None
    if statement.is_or_replace and statement.is_if_not_exists:
        raise Refused("CREATE cannot have both OR REPLACE and IF NOT EXISTS", statement.start)
    if old and not statement.is_or_replace:
        if not statement.is_if_not_exists:
            raise already_exists("Table", name)
        session.analyse(statement)
    else:
        table = build(session, statement, name)
        table = replace(table, resource=options.properties(session, statement.items("options_list"), table.resource))
        table.check_definition()
        if old:
            _check_replacement(old, table)
        session.define(table, replacing=bool(statement.is_or_replace))
    operation = "REPLACE" if statement.is_or_replace else "SKIP"
    statistics = {"ddlOperationPerformed": operation if old else "CREATE", "ddlTargetTable": table_reference(name)}
    return QueryOutcome(statement_type, None, statistics)


def _check_replacement(old: WarehouseTable, new: WarehouseTable) -> None:
    if old.inferred:
        return
    old.require(new.kind)
    if old.kind == "TABLE" and old.layout != new.layout:
        raise invalid_query(
            "Cannot replace a table with a different partitioning spec. Instead, DROP the table, and then recreate it. "
            f"New partitioning spec is {new.layout} and existing spec is {old.layout}"
        )


def _table(session: QuerySession, statement: SyntaxNode, name: TableName) -> WarehouseTable:
    if origin := statement.copy_data_source or statement.clone_data_source:
        return _copied(session, origin, name)
    if statement.like_table_name:
        model = session.warehouse.table(session.name(statement.like_table_name.dotted))
        table = replace(model.having(creationTime=None, type=None, view=None), name=name, rows=())
    else:
        columns = session.analyse(statement)
        fields = options.declared_fields(session, statement.items("table_element_list"))
        table = WarehouseTable(name, {"schema": {"fields": fields or schemas.to_fields(storable(columns))}})
    table = table.having(**options.layout(statement, table.columns))
    for element in statement.items("table_element_list"):
        table = with_primary_key(table, element)
    if statement.collate:
        collation = {"collation": statement.collate.collation_name.string_value}
        table = table.with_fields([collation | one if one["type"] == "STRING" else one for one in table.fields])
    if not statement.query:
        return table
    if statement.table_element_list or statement.like_table_name:
        rows = session.insertion(statement, ["INSERT _target ", statement.query], googlesql.CatalogTable(table.columns))
    else:
        rows = list(session.query(statement.query).rows)
    pseudo = table.pseudo_cells(session.warehouse.now())
    return table.holding(conform((row + pseudo for row in rows), table.fields))


def with_primary_key(table: WarehouseTable, clause: SyntaxNode) -> WarehouseTable:
    """Keep the key that a column's definition or a constraint declares, if any. BigQuery does not enforce it."""
    if clause.kind == "ColumnDefinition" and any(clause.walk("PrimaryKeyColumnAttribute")):
        columns = [clause.name.dotted]
    else:
        columns = [name.dotted for key in clause.walk("PrimaryKeyElement") for name in key.walk("Identifier")]
    return table.having(tableConstraints={"primaryKey": {"columns": columns}}) if columns else table


def _copied(session: QuerySession, origin: SyntaxNode, name: TableName) -> WarehouseTable:
    if origin.for_system_time:
        raise Unsupported("FOR SYSTEM_TIME AS OF needs a table's history")
    table = session.warehouse.table(session.name(origin.path_expr.dotted)).require("TABLE", "SNAPSHOT")
    session.warehouse.read(table, len(table.rows))
    return replace(table.having(creationTime=None, type=None), name=name)


def _snapshot(session: QuerySession, statement: SyntaxNode, name: TableName) -> WarehouseTable:
    return _copied(session, statement.clone_data_source, name).having(type="SNAPSHOT")


def _view(session: QuerySession, statement: SyntaxNode, name: TableName) -> WarehouseTable:
    if not statement.query:
        raise Unsupported("replicas of materialized views")
    fields = schemas.to_fields(storable(session.inside_view(name).analyse(statement)))
    resource = {"schema": {"fields": fields}}
    if statement.kind == "CreateMaterializedViewStatement":
        return WarehouseTable(
            name, resource | {"type": "MATERIALIZED_VIEW", "materializedView": {"query": statement.query.text}}
        )
    view = {"query": statement.query.text, "useLegacySql": False}
    if statement.column_with_options_list:
        view["useExplicitColumnNames"] = True
    return WarehouseTable(name, resource | {"type": "VIEW", "view": view})


def _external(session: QuerySession, statement: SyntaxNode, name: TableName) -> WarehouseTable:
    config = options.file_config(options.option_values(session, statement.items("options_list")))
    fields = options.declared_fields(session, statement.items("table_element_list"))
    if clause := statement.with_partition_columns_clause:
        keys = options.declared_fields(session, clause.items("table_element_list"))
        config.setdefault("hivePartitioningOptions", {})["declared"] = keys
    return external_table(session.warehouse, name, config | {"autodetect": not fields}, fields)


def dataset_name(session: QuerySession, path: SyntaxNode) -> TableName:
    *project, dataset = split_name(path.dotted)
    return TableName(".".join(project) or session.default_project, dataset, "")


def create_schema(session: QuerySession, statement: SyntaxNode) -> QueryOutcome:
    name, contents = dataset_name(session, statement.name), session.warehouse.contents
    skip = statement.is_if_not_exists and name in contents.datasets
    if statement.collate:
        raise Unsupported("a dataset with a default collation")
    if not skip:
        session.warehouse.create_dataset(name, options.properties(session, statement.items("options_list"), {}))
    return QueryOutcome("CREATE_SCHEMA", None, {"ddlOperationPerformed": "SKIP" if skip else "CREATE"})


_BUILDERS: dict[str, tuple[str, Builder]] = {
    "CreateTableStatement": ("CREATE_TABLE", _table),
    "CreateViewStatement": ("CREATE_VIEW", _view),
    "CreateMaterializedViewStatement": ("CREATE_MATERIALIZED_VIEW", _view),
    "CreateExternalTableStatement": ("CREATE_EXTERNAL_TABLE", _external),
    "CreateSnapshotTableStatement": ("CREATE_SNAPSHOT_TABLE", _snapshot),
}
CREATED_KINDS = tuple(_BUILDERS)
