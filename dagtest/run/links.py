"""Tasks that start other DAGs, or wait for them."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from fnmatch import fnmatchcase
from functools import partial
from typing import TYPE_CHECKING, Any

from dagtest.airflow.conf import refused_conf
from dagtest.airflow.operators import answer_external_sensor
from dagtest.airflow.patches import Patches
from dagtest.airflow.private import SENSOR_DATES
from dagtest.airflow.schedule import Plan, manual_plan
from dagtest.airflow.state import ActiveRun
from dagtest.model.obstacles import Obstacle
from dagtest.run.consumers import descends_from
from dagtest.verdict.events import NotRun

if TYPE_CHECKING:
    from dagtest.run.runner import DryRun


class Links:
    def __init__(self, dry_run: "DryRun") -> None:
        self._dry_run = dry_run

    def trigger(
        self, dag_id: str, run_id: str, logical_date: datetime | None, conf: Mapping[str, Any] | None, reset: bool
    ) -> ActiveRun | None:
        dry_run = self._dry_run
        instance = dry_run.current
        if descends_from(instance.run, dag_id):
            raise NotRun(Obstacle("unsupported", f"it triggers {dag_id} again, which might never end"))
        with dry_run.watchdog.enforcing(None):
            dag = self._find(instance.run, dag_id)
            twins = [run for run in dry_run.runs.values() if run.dag is dag and _clashes(run, run_id, logical_date)]
            if twins and not reset:
                return None
            if refusal := refused_conf(dag, conf or {}):
                raise ValueError(refusal)
            now, timetable = dry_run.clock.now(), dry_run.runtime.adapter.timetable(dag)
            plan = manual_plan(timetable, logical_date) if logical_date else Plan("manual", now)
            index = "" if instance.result.map_index < 0 else f"[{instance.result.map_index}]"
            plan = replace(plan, origin=f"triggered by {instance.run.dag.dag_id}.{instance.task.task_id}{index}")
            run = dry_run.new_run(dag, plan, conf or {}, twins[0].run_id if twins else run_id, instance.run)
            instance.run.triggered.append(run)
            with dry_run.clock.aside():
                dry_run.schedule(run, now.timestamp())
        dry_run.on_task(instance.task.task_id)
        if run.state == "not_run" and getattr(instance.task, "wait_for_completion", True):
            reason = f"it waits for {dag_id}, which has tasks that were not run"
            raise NotRun(Obstacle("upstream", reason, "stub those, or this task"))
        return run

    def adapt_sensor(self, run: ActiveRun, task: Any, patches: Patches) -> None:
        answer_external_sensor(task, patches, partial(self._poke, run))

    def _poke(self, run: ActiveRun, sensor: Any, context: Any) -> bool:
        """Take each run that the scheduler would create to have succeeded."""
        target = self._find(run, sensor.external_dag_id)
        groups = target.task_group.get_task_group_dict()
        for name in (*(sensor.external_task_ids or ()), *filter(None, [sensor.external_task_group_id])):
            if name not in target.task_dict and name not in groups:
                raise LookupError(f"it would wait forever: {target.dag_id} has no task {name!r}")
        if "success" not in sensor.allowed_states:
            raise NotRun(Obstacle("unsupported", f"it waits for {target.dag_id} to do something other than succeed"))
        for moment in SENSOR_DATES.of(sensor)(context):
            self._require_run(run, target, moment)
        self._dry_run.current.result.notes.append(f"{target.dag_id} has such a run, which is taken to succeed")
        return True

    def _require_run(self, run: ActiveRun, target: Any, moment: datetime) -> None:
        if any(other.dag is target and other.plan.logical_date == moment for other in self._dry_run.runs.values()):
            return
        nearest = self._dry_run.planner.plan(target, moment)
        if nearest.kind == "scheduled" and nearest.logical_date == moment:
            return
        if nearest.kind != "scheduled" or run.plan.kind != "scheduled" or nearest.logical_date is None:
            raise NotRun(Obstacle("missing", f"it waits for a run of {target.dag_id} that no schedule vouches for"))
        raise LookupError(
            f"it would wait forever: {target.dag_id} has no run at {moment.isoformat()}; "
            f"the one before is at {nearest.logical_date.isoformat()}"
        )

    def _find(self, run: ActiveRun, dag_id: str) -> Any:
        if any(fnmatchcase(dag_id, pattern) for pattern in self._dry_run.runtime.settings.external_dags):
            raise NotRun(Obstacle("outside", f"{dag_id} lives in another repository"))
        broken = []
        for loaded in self._dry_run.library.likeliest_first(dag_id, run.loaded.env):
            refused = loaded.cyclic | {error.dag_id for error in loaded.errors}
            for dag in loaded.dags:
                if dag.dag_id == dag_id and dag_id not in refused:
                    return dag
            if refused or loaded.not_checked or loaded.missing:
                broken.append(loaded.path)
        if broken:
            reason = f"{dag_id} was not found, and {broken[0]} did not load in full"
            raise NotRun(Obstacle("missing", reason, "see dagtest check"))
        raise LookupError(f"no DAG has the id {dag_id!r}; if it lives elsewhere, list it under external-dags")


def _clashes(run: ActiveRun, run_id: str, logical_date: datetime | None) -> bool:
    return run.run_id == run_id or (logical_date is not None and run.plan.logical_date == logical_date)
