"""The `datasets` methods."""

from dagtest.fakes.bigquery.errors import BigQueryError, label
from dagtest.fakes.bigquery.fields import flag
from dagtest.fakes.bigquery.rest.common import changes_in, page, patched, tagged, writable
from dagtest.fakes.bigquery.storage.schemas import Json
from dagtest.fakes.bigquery.storage.warehouse import Warehouse
from dagtest.fakes.web.messages import Request
from dagtest.sql.googlesql import TableName


def get(warehouse: Warehouse, _: Request, name: TableName) -> Json:
    reference = {"projectId": name.project, "datasetId": name.dataset}
    derived = {"kind": "bigquery#dataset", "id": label(name), "datasetReference": reference, "type": "DEFAULT"}
    return tagged(derived | {"access": [], "maxTimeTravelHours": "168"} | warehouse.dataset(name))


def list_all(warehouse: Warehouse, request: Request, project: TableName) -> Json:
    names, more = page(
        sorted(name for name in warehouse.contents.datasets if name.project == project.project), request.query
    )
    return {"kind": "bigquery#datasetList", "datasets": [get(warehouse, request, name) for name in names]} | more


def insert(warehouse: Warehouse, request: Request, project: TableName) -> Json:
    body = request.json()
    if not (dataset := (body.get("datasetReference") or {}).get("datasetId")):
        raise BigQueryError("Required parameter is missing: datasetId", "required")
    name = project._replace(dataset=dataset)
    warehouse.create_dataset(name, patched({}, writable(body)))
    return get(warehouse, request, name)


def patch(warehouse: Warehouse, request: Request, name: TableName) -> Json:
    warehouse.ensure_dataset(name)
    changes = changes_in(request, get(warehouse, request, name))
    warehouse.contents.datasets[name] = patched(warehouse.dataset(name), changes)
    return get(warehouse, request, name)


def delete(warehouse: Warehouse, request: Request, name: TableName) -> None:
    warehouse.drop_dataset(name, flag(request.query, "deleteContents"))
