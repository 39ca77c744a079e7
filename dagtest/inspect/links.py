"""A task's references to other DAGs."""

from collections.abc import Callable
from datetime import datetime
from typing import Any

from dagtest.inspect.site import Site
from dagtest.inspect.values import as_list, is_a, known
from dagtest.model.dags import Link

Awaited = Callable[[], list[tuple[datetime, datetime]]]


def links_of(task: Any, site: Site, awaited: Awaited) -> list[Link]:
    """The DAGs that a rendered task triggers, waits for or marks."""
    if is_a(task, "TriggerDagRunOperator") and known(task.trigger_dag_id):
        location = site.value(task.trigger_dag_id, "trigger_dag_id")
        return [Link(kind="trigger", dag_id=task.trigger_dag_id, location=location)]
    if not is_a(task, "ExternalTaskSensor", "ExternalTaskMarker") or not known(task.external_dag_id):
        return []
    fields = ("external_task_id", "external_task_ids", "external_task_group_id")
    task_ids = [task_id for field in fields for task_id in as_list(getattr(task, field, None)) if known(task_id)]
    link = Link(
        kind="sensor" if is_a(task, "ExternalTaskSensor") else "marker",
        dag_id=task.external_dag_id,
        location=site.value(task.external_dag_id, "external_dag_id"),
        task_ids=list(dict.fromkeys(task_ids)),
        is_for_group=bool(getattr(task, "external_task_group_id", None)),
        task_location=site.argument(*fields),
    )
    if link.kind == "sensor":
        link.awaited = awaited()
        link.offset_location = site.argument("execution_delta", "execution_date_fn")
        link.lenient = bool(task.soft_fail)
    return [link]
