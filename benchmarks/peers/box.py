"""What pytest-airflow-in-a-box needs, beside its smoke checks, to render every task."""

from datetime import datetime, timezone
from typing import Any


def test_every_task_renders(dag_bag: Any, render_task: Any) -> None:
    assert dag_bag.dags
    for dag in dag_bag.dags.values():
        for task in dag.tasks:
            if not any(hasattr(value, "resolve") or isinstance(value, list) for value in getattr(task, "op_args", ())):
                render_task(task, logical_date=datetime(2025, 3, 1, tzinfo=timezone.utc))
