"""The `datasets` methods."""

from dagtest.fakes.bigquery.errors import BigQueryError, label
from dagtest.fakes.bigquery.rest.common import body_of, page, tagged, updated, writable
from dagtest.fakes.bigquery.storage.warehouse import Warehouse
from dagtest.fakes.google.conventions import Json, flag, patched
from dagtest.fakes.web.messages import Request
from dagtest.model.obstacles import Obstacle
from dagtest.sql.googlesql import TableName


def get(warehouse: Warehouse, _: Request, name: TableName) -> Json:
    reference = {"projectId": name.project, "datasetId": name.dataset}
    derived = {"kind": "bigquery#dataset", "id": label(name), "datasetReference": reference, "type": "DEFAULT"}
    return tagged(derived | {"access": [], "maxTimeTravelHours": "168"} | warehouse.dataset(name))


def list_all(warehouse: Warehouse, request: Request, project: TableName) -> Json:
    found = [
        name
        for name, dataset in warehouse.contents.datasets.items()
        if name.project == project.project
        and (flag(request.query, "all") or not name.dataset.startswith("_"))
        and _has_labels(dataset, request.query.get("filter", ""))
    ]
    if not any(name.project == project.project for name in warehouse.contents.datasets):
        warehouse.stage.gap(Obstacle("missing", f"it lists the datasets of {project.project}, and nobody supplied any"))
    names, more = page(sorted(found), request.query)
    return {"kind": "bigquery#datasetList", "datasets": [get(warehouse, request, name) for name in names]} | more


def insert(warehouse: Warehouse, request: Request, project: TableName) -> Json:
    body = body_of(request)
    if not (dataset := (body.get("datasetReference") or {}).get("datasetId")):
        raise BigQueryError("Required parameter is missing: datasetId", "required")
    name = project._replace(dataset=dataset)
    warehouse.create_dataset(name, patched({"location": body.get("location")}, writable(request)))
    return get(warehouse, request, name)


def patch(warehouse: Warehouse, request: Request, name: TableName) -> Json:
    warehouse.ensure_dataset(name)
    old = warehouse.dataset(name)
    dataset = updated(old, request, get(warehouse, request, name)["etag"])
    if request.query.get("updateMode") == "UPDATE_ACL":
        dataset = old | {"access": dataset.get("access", [])}
    elif request.query.get("updateMode") == "UPDATE_METADATA":
        dataset |= {"access": old.get("access", [])}
    warehouse.contents.datasets[name] = dataset | {"lastModifiedTime": warehouse.milliseconds()}
    return get(warehouse, request, name)


def delete(warehouse: Warehouse, request: Request, name: TableName) -> None:
    warehouse.drop_dataset(name, flag(request.query, "deleteContents"))


def _has_labels(dataset: Json, wanted: str) -> bool:
    """A filter is written as `labels.team:data labels.active`."""
    labels = dataset.get("labels", {})
    terms = (term.removeprefix("labels.").partition(":") for term in wanted.split())
    return all(key in labels and value in ("", "*", labels[key]) for key, _, value in terms)
