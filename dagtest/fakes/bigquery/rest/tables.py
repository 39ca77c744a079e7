"""The `tables` methods."""

from dataclasses import replace

from dagtest.fakes.bigquery.errors import BigQueryError, already_exists, label
from dagtest.fakes.bigquery.fields import refuse_options
from dagtest.fakes.bigquery.files.external import external_table
from dagtest.fakes.bigquery.jobs.legacy import from_legacy, is_legacy
from dagtest.fakes.bigquery.queries.session import QuerySession
from dagtest.fakes.bigquery.rest.common import body_of, page, tagged, updated, writable
from dagtest.fakes.bigquery.statements.script import statements_of
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.results import storable
from dagtest.fakes.bigquery.storage.tables import WarehouseTable, split_decorator, table_name, table_reference
from dagtest.fakes.bigquery.storage.warehouse import DEFAULT_LOCATION, Warehouse, dataset_of
from dagtest.fakes.bigquery.storage.writes import evolved
from dagtest.fakes.google.conventions import Json, flag, patched, without_nulls
from dagtest.fakes.web.messages import Request
from dagtest.sql.googlesql import TableName, Unsupported, check_storable

_VIEWS = {"view": "VIEW", "materializedView": "MATERIALIZED_VIEW"}


def get(warehouse: Warehouse, request: Request, name: TableName) -> Json:
    table = warehouse.partition(name)
    derived = {
        "kind": "bigquery#table",
        "id": label(name),
        "selfLink": "https://bigquery.googleapis.com/bigquery/v2/projects/{}/datasets/{}/tables/{}".format(*name),
        "tableReference": table_reference(name),
        "type": table.kind,
        "location": warehouse.contents.datasets.get(dataset_of(name), {}).get("location", DEFAULT_LOCATION),
        "numRows": str(len(table.rows)),
        **dict.fromkeys(("numBytes", "numTotalLogicalBytes", "numActiveLogicalBytes"), str(table.size)),
        **dict.fromkeys(("numLongTermBytes", "numLongTermLogicalBytes"), "0"),
    }
    if table.partition_column:
        derived["numPartitions"] = str(len(set(map(table.partition_id, table.rows))))
    untagged = {
        "schema": {"fields": schemas.selected(table.fields, request.query.get("selectedFields"))},
        "streamingBuffer": table.streaming_buffer(warehouse.milliseconds()),
    }
    return without_nulls(tagged(table.resource | derived) | untagged)


def list_all(warehouse: Warehouse, request: Request, dataset: TableName) -> Json:
    warehouse.dataset(dataset)
    names, more = page(warehouse.names(dataset), request.query)
    tables = [get(warehouse, request, name) for name in names]
    return {"kind": "bigquery#tableList", "tables": tables, "totalItems": len(warehouse.names(dataset))} | more


def insert(warehouse: Warehouse, request: Request, dataset: TableName) -> Json:
    reference = {"datasetId": dataset.dataset} | (body_of(request).get("tableReference") or {})
    name = table_name(reference, dataset.project)
    if name in warehouse.contents.tables:
        raise already_exists("Table", name)
    warehouse.ensure_dataset(name)
    warehouse.store(_defined(warehouse, WarehouseTable(name, patched({}, writable(request)))), "create")
    return get(warehouse, request, name)


def patch(warehouse: Warehouse, request: Request, name: TableName) -> Json:
    old = warehouse.table(name)
    table = replace(old, resource=updated(old.resource, request, get(warehouse, request, name)["etag"]))
    if old.kind == "EXTERNAL" and flag(request.query, "autodetect_schema"):
        table = table.having(schema=None)
    if any(
        table.resource.get(key) != old.resource.get(key) for key in ("schema", "externalDataConfiguration", *_VIEWS)
    ):
        table = _defined(warehouse, table).require(old.kind)
    if old.kind == "TABLE":
        table.check_definition()
        rules = schemas.Evolution(schemas.mismatch_with(label(name)), may_add=True, may_relax=True, is_restated=True)
        evolved(warehouse, old, table.fields, rules)
        table = table.holding(old.with_fields(table.fields).rows)
    if table.partition_column != old.partition_column and not old.inferred:
        raise BigQueryError("Cannot change partitioning spec for a table")
    if table.pseudo_columns != old.pseudo_columns:
        raise old.unknown_partitioning()
    warehouse.store(table, "modify")
    return get(warehouse, request, name)


def delete(warehouse: Warehouse, _: Request, decorated: TableName) -> None:
    name, partition = split_decorator(decorated)
    if partition is None:
        warehouse.drop(name)
        return
    table = warehouse.table(name)
    table.check_decorator(partition)
    others = table.holding(row for row in table.rows if table.partition_id(row) != partition)
    warehouse.overwrite(others, table.rows, "modify")


def _defined(warehouse: Warehouse, table: WarehouseTable) -> WarehouseTable:
    """Check a resource that a client sent, and derive the schema of a view or of files."""
    fields = schemas.accept_fields(table.resource.get("schema"))
    if config := table.resource.get("externalDataConfiguration"):
        fields = fields or schemas.accept_fields(config.get("schema"))
        external = external_table(warehouse, table.name, config, fields)
        return replace(table.having(**external.resource), assumed=external.assumed)
    for key, kind in _VIEWS.items():
        if table.resource.get(key):
            # A client may restate a view's columns in order to describe them.
            derived = _view_fields(warehouse, table, key)
            if table.resource[key].get("useExplicitColumnNames"):
                derived = _renamed(derived, fields)
            described = [(schemas.find(fields, field["name"]) or {}) | field for field in derived]
            return table.having(type=kind, schema={"fields": described})
    table = table.having(schema={"fields": fields})
    table.check_definition()
    return table


def _renamed(derived: list[Json], stated: list[Json]) -> list[Json]:
    if len(derived) != len(stated):
        raise BigQueryError(f"The view names {len(stated)} columns, and its query has {len(derived)}")
    return [field | {"name": given["name"]} for field, given in zip(derived, stated, strict=True)]


def _view_fields(warehouse: Warehouse, view: WarehouseTable, key: str) -> list[Json]:
    sql = view.view_query or ""
    refuse_options(view.resource[key], "privacyPolicy", "userDefinedFunctionResources")
    if key == "view" and is_legacy(sql, view.resource[key].get("useLegacySql")):
        from_legacy(sql)
        raise Unsupported("the view is in legacy SQL (set useLegacySql to false if it is GoogleSQL)")
    query, *others = statements_of(sql)
    if others or query.kind != "QueryStatement":
        raise BigQueryError("Only SELECT statements are allowed in view queries")
    columns = storable(QuerySession(warehouse, view.name.project).inside_view(view.name).analyse(query))
    check_storable(columns)
    return schemas.to_fields(columns)
