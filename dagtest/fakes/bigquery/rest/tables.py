"""The `tables` methods."""

from dataclasses import replace

from dagtest.fakes.bigquery.errors import BigQueryError, already_exists, label
from dagtest.fakes.bigquery.files.external import external_table
from dagtest.fakes.bigquery.jobs.legacy import is_legacy
from dagtest.fakes.bigquery.queries.session import Session
from dagtest.fakes.bigquery.rest.common import changes_in, page, patched, tagged, writable
from dagtest.fakes.bigquery.statements.script import statements_of
from dagtest.fakes.bigquery.storage import schemas
from dagtest.fakes.bigquery.storage.results import storable
from dagtest.fakes.bigquery.storage.schemas import Json
from dagtest.fakes.bigquery.storage.tables import Table, split_decorator, table_name, table_reference
from dagtest.fakes.bigquery.storage.warehouse import Warehouse
from dagtest.fakes.web.messages import Request
from dagtest.sql.googlesql import TableName, Unsupported, check_storable

_KINDS = {"view": "VIEW", "materializedView": "MATERIALIZED_VIEW"}


def get(warehouse: Warehouse, _: Request, name: TableName) -> Json:
    table = warehouse.partition(name)
    derived = {"kind": "bigquery#table", "id": label(name), "tableReference": table_reference(name), "type": table.kind}
    sizes = {"numRows": str(len(table.rows)), "numBytes": str(table.size)}
    location = warehouse.contents.datasets.get(name._replace(table=""), {}).get("location", "US")
    return tagged(table.resource | derived | sizes | {"location": location})


def list_all(warehouse: Warehouse, request: Request, dataset: TableName) -> Json:
    warehouse.dataset(dataset)
    names, more = page(warehouse.names(dataset), request.query)
    tables = [get(warehouse, request, name) for name in names]
    return {"kind": "bigquery#tableList", "tables": tables, "totalItems": len(warehouse.names(dataset))} | more


def insert(warehouse: Warehouse, request: Request, dataset: TableName) -> Json:
    body = request.json()
    name = table_name({"datasetId": dataset.dataset} | (body.get("tableReference") or {}), dataset.project)
    if name in warehouse.contents.tables:
        raise already_exists("Table", name)
    warehouse.ensure_dataset(name)
    warehouse.store(_defined(warehouse, Table(name, patched({}, writable(body)))), "create")
    return get(warehouse, request, name)


def patch(warehouse: Warehouse, request: Request, name: TableName) -> Json:
    old, changes = warehouse.table(name), changes_in(request, get(warehouse, request, name))
    table = replace(old, resource=patched(old.resource, changes))
    if old.kind != "TABLE" or changes.keys() & {"schema", *_KINDS}:
        table = _defined(warehouse, table).require(old.kind)
    if old.kind == "TABLE":
        rules = schemas.Evolution(schemas.mismatch_with(label(name)), may_add=True, may_relax=True, is_restated=True)
        rules.merge(old.fields, table.fields)
        table = table.holding(old.with_fields(table.fields).rows)
    if table.partition_column != old.partition_column and not old.inferred:
        raise BigQueryError("Cannot change partitioning spec for a table")
    warehouse.store(table, "modify")
    return get(warehouse, request, name)


def delete(warehouse: Warehouse, _: Request, decorated: TableName) -> None:
    name, partition = split_decorator(decorated)
    if partition is None:
        warehouse.drop(name)
        return
    table = warehouse.table(name)
    table.check_decorator(partition)
    warehouse.overwrite(
        table.holding(row for row in table.rows if table.partition_id(row) != partition), table.rows, "modify"
    )


def _defined(warehouse: Warehouse, table: Table) -> Table:
    """Check a resource that a client sent, and derive the schema of a view or of files."""
    fields = schemas.accept_fields(table.resource.get("schema"))
    if config := table.resource.get("externalDataConfiguration"):
        fields = fields or schemas.accept_fields(config.get("schema"))
        return table.having(**external_table(warehouse, table.name, config, fields).resource)
    if key := next((key for key in _KINDS if table.resource.get(key)), None):
        return table.having(type=_KINDS[key], schema={"fields": _view_fields(warehouse, table, key)})
    table = table.having(schema={"fields": fields})
    table.check_definition()
    return table


def _view_fields(warehouse: Warehouse, view: Table, key: str) -> list[Json]:
    sql = view.view_query or ""
    if key == "view" and is_legacy(sql, view.resource[key].get("useLegacySql")):
        raise Unsupported("the view is in legacy SQL (set useLegacySql to false if it is GoogleSQL)")
    query, *others = statements_of(sql)
    if others or query.kind != "QueryStatement":
        raise BigQueryError("Only SELECT statements are allowed in view queries")
    columns = storable(Session(warehouse, view.name.project).inside_view(view.name).analyse(query))
    check_storable(columns)
    return schemas.to_fields(columns)
