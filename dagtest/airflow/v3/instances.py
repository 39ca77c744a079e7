"""The Task SDK's DAG runs and task instances, as the API server would describe them."""

from collections.abc import Mapping
from datetime import datetime, timezone
from typing import Any
from uuid import uuid4

from airflow.sdk.api.datamodels import _generated as models
from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance

from dagtest.airflow.loops import enclosing_loop
from dagtest.airflow.schedule import Plan

RUN_TYPES = {"scheduled": "scheduled", "manual": "manual", "asset": "asset_triggered"}


def new_dag_run(dag_id: str, plan: Plan, conf: Mapping[str, Any], run_id: str) -> Any:
    return models.DagRun.model_construct(
        dag_id=dag_id,
        run_id=run_id,
        logical_date=_plain(plan.logical_date),
        data_interval_start=_plain(plan.start),
        data_interval_end=_plain(plan.end),
        run_after=_plain(plan.run_after),
        start_date=_plain(plan.run_after),
        end_date=None,
        run_type=models.DagRunType(RUN_TYPES[plan.kind]),
        state=models.DagRunState.RUNNING,
        conf=conf,
        consumed_asset_events=[],
        partition_key=plan.partition_key,
        partition_date=_plain(plan.partition_date),
    )


def new_instance(
    task: Any, map_index: int, dag_run: Any, try_number: int = 1, iteration: int = 1, **from_server: Any
) -> Any:
    retries = task.retries or 0
    if loop := enclosing_loop(task):
        from_server["loop"] = _loop_context(loop, iteration)
    return RuntimeTaskInstance.model_construct(
        id=uuid4(),
        task_id=task.task_id,
        dag_id=dag_run.dag_id,
        run_id=dag_run.run_id,
        try_number=try_number,
        map_index=map_index,
        dag_version_id=uuid4(),
        task=task,
        max_tries=retries,
        start_date=dag_run.start_date,
        state=models.TaskInstanceState.RUNNING,
        _ti_context_from_server=models.TIRunContext.model_construct(
            dag_run=dag_run, max_tries=retries, should_retry=try_number <= retries, **from_server
        ),
    )


def _loop_context(loop: Any, iteration: int) -> Any:
    return models.LoopContext(
        node_id=loop.group_id,
        index=iteration,
        max_iterations=loop.max_iterations,
        terminal_task_id=loop.terminal_task_id,
        terminal_is_mapped=loop.dag.get_task(loop.terminal_task_id).get_needs_expansion(),
        region_id=uuid4(),
        trajectory=1,
    )


def _plain(moment: datetime | None) -> datetime | None:
    """A worker's `dag_run` holds standard datetimes, which lack pendulum's methods."""
    return moment and datetime.fromtimestamp(moment.timestamp(), timezone.utc)
