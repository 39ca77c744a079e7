"""Decides whether a task instance runs, by Airflow's own trigger rules."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from airflow.ti_deps.dep_context import DepContext
from airflow.ti_deps.deps.not_previously_skipped_dep import NotPreviouslySkippedDep
from airflow.ti_deps.deps.trigger_rule_dep import TriggerRuleDep
from msgspec.structs import replace

from dagtest.airflow.mapping import is_mapped
from dagtest.airflow.state import UNMAPPED, ActiveRun
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import State, TaskResult
from dagtest.repo.installation import airflow_version

_NEVER_STARTS = Obstacle(
    "unsupported", "its trigger rule is never met, so Airflow would leave it waiting", "see dagtest check"
)
Stop = State | Obstacle
"""The state of an instance that Airflow would not start, or what keeps us from starting it."""


@dataclass
class _Node:
    """A task instance dressed as an unmapped task, which keeps Airflow's rule away from its database."""

    task_id: str
    is_setup: bool
    is_teardown: bool = False
    trigger_rule: Any = None
    state: str | None = None
    upstream_list: list["_Node"] = field(default_factory=list)
    setups: list["_Node"] = field(default_factory=list)
    map_index: int = UNMAPPED
    get_direct_relatives: Any = None
    xcom_pull: Any = None
    dag = dag_id = run_id = None

    def __post_init__(self) -> None:
        self.task, self.region_index = self, self.map_index
        self.upstream_task_ids = {node.task_id for node in self.upstream_list}

    def get_needs_expansion(self) -> bool:
        return False

    def get_closest_mapped_task_group(self) -> None:
        return None

    def get_upstreams_only_setups(self) -> list["_Node"]:
        return self.setups

    def get_dagrun(self, *_: Any, **__: Any) -> None:
        return None

    def set_state(self, state: Any, *_: Any, **__: Any) -> bool:
        self.state = self.state or state.value
        return True


class TriggerRules:
    def __init__(self, run: ActiveRun, *, go_on: bool) -> None:
        """With `go_on`, a task that was not run is taken to have succeeded."""
        self._run, self._go_on = run, go_on
        self._has_setups = any(task.is_setup for task in run.dag.task_dict.values())

    def stop(self, task: Any, map_index: int) -> Stop | None:
        """Return why an instance does not run, if it does not. All of its upstream has finished."""
        run = self._run
        if (task.task_id, map_index) in run.skipped:
            return "skipped"
        if self._is_cut_off_in_group(task, map_index):
            return "skipped"
        upstream = self._relevant(task, map_index, task.upstream_list)
        setups = self._relevant(task, map_index, task.get_upstreams_only_setups()) if self._has_setups else []
        if self._is_passed_over(task, map_index):
            return "skipped"
        if task.trigger_rule == "all_success" and all(result.state == "success" for result in upstream + setups):
            return None
        state, allowed = self._apply_rule(task, upstream, setups)
        if state:
            return state
        if task.trigger_rule != "always" and (waiting := [r for r in upstream + setups if r.state == "not_run"]):
            first = waiting[0]
            return depends_on((first.cause == "upstream" and first.needs[0].subject) or first.task)
        return None if allowed else _NEVER_STARTS

    def _relevant(self, task: Any, map_index: int, others: Iterable[Any]) -> list[TaskResult]:
        """Inside a mapped group, an instance depends only on its own share of the group's other tasks."""
        group_id = self._group_id(task.task_id)
        relevant: list[TaskResult] = []
        for other in sorted(others, key=lambda other: other.task_id):
            results = self._run.results.get(other.task_id, {})
            shared = group_id is not None and map_index in results and self._group_id(other.task_id) == group_id
            relevant += [results[map_index]] if shared else results.values()
        if self._go_on:
            return [replace(result, state="success") if result.state == "not_run" else result for result in relevant]
        return relevant

    def _is_passed_over(self, task: Any, map_index: int) -> bool:
        """Ask Airflow whether a branch has skipped the instance. Its releases differ on this for mapped tasks."""
        choices = self._run.followed
        branches = [_as_branch(parent) for parent in task.upstream_list if parent.task_id in choices]
        if not branches:
            return False
        node = _Node(task.task_id, task.is_setup, map_index=map_index)
        node.get_direct_relatives = lambda upstream: branches
        node.xcom_pull = lambda task_ids, map_indexes=UNMAPPED, **_: choices[task_ids].get(map_indexes)
        _evaluate(NotPreviouslySkippedDep(), node, branches)
        return node.state == "skipped"

    def _is_cut_off_in_group(self, task: Any, map_index: int) -> bool:
        """From Airflow 3.4, a short circuit in a mapped group reaches all that it lists, whatever their rules."""
        if map_index == UNMAPPED or airflow_version() < (3, 4) or not (group_id := self._group_id(task.task_id)):
            return False
        return any(
            task.task_id in choices.get(map_index, {}).get("skipped", ())
            for task_id, choices in self._run.followed.items()
            if self._group_id(task_id) == group_id
        )

    def _group_id(self, task_id: str) -> str | None:
        group = self._run.dag.task_dict[task_id].get_closest_mapped_task_group()
        return None if group is None else group.group_id

    def _apply_rule(self, task: Any, upstream: list[TaskResult], setups: list[TaskResult]) -> tuple[Any, bool]:
        tasks = self._run.dag.task_dict
        nodes = {
            id(result): _Node(f"{result.task}[{result.map_index}]", tasks[result.task].is_setup, state=result.state)
            for result in upstream + setups
        }
        parents, scope = ([nodes[id(result)] for result in results] for results in (upstream, setups))
        node = _Node(task.task_id, task.is_setup, task.is_teardown, task.trigger_rule, None, parents, scope)
        allowed = _evaluate(TriggerRuleDep(), node, [other for other in nodes.values() if other.state != "not_run"])
        return node.state, allowed


def _as_branch(task: Any) -> Any:
    """Airflow 3's rule expects a task as its scheduler has it, which the Task SDK's operator is not."""
    if not hasattr(task, "inherits_from_skipmixin"):
        return task
    return SimpleNamespace(
        task_id=task.task_id,
        is_mapped=is_mapped(task),
        get_needs_expansion=task.get_needs_expansion,
        inherits_from_skipmixin=True,
    )


def _evaluate(dependency: Any, node: _Node, finished: list[Any]) -> bool:
    context = DepContext(flag_upstream_failed=True)
    context.finished_tis = finished
    # Airflow 3.4 would ask its database whether the run has loops. Only one iteration's results are here.
    getattr(context, "regional_runs", {})[node.dag_id, node.run_id] = False
    statuses = list(dependency._get_dep_statuses(ti=node, dep_context=context, session=None))
    return all(status.passed for status in statuses)


def depends_on(task_id: str) -> Obstacle:
    return Obstacle(
        "upstream", f"it depends on {task_id}, which was not run", f"stub that with --stub {task_id}", task_id
    )
