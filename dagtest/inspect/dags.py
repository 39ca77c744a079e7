"""The facts of one DAG."""

import inspect
import re
from datetime import timedelta
from functools import cache
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from typing import Any

from dagtest.airflow.mapping import operator_class
from dagtest.inspect.scope import FileScope
from dagtest.inspect.site import Site
from dagtest.inspect.tasks import TaskInspector
from dagtest.inspect.timing import first_run, plain_date
from dagtest.inspect.values import dig
from dagtest.model.dags import DagFacts
from dagtest.model.findings import Location

_SCHEDULE = ("schedule", "schedule_interval", "timetable")
_COMPARED = (*_SCHEDULE, "catchup", "max_active_runs", "max_active_tasks", "dagrun_timeout")


def inspect_dag(scope: FileScope, dag: Any) -> DagFacts:
    session, loaded = scope.session, scope.loaded
    stack = loaded.origin(dag).created
    site = scope.site(stack, dag.dag_id)
    entry = next((frame.line for frame in reversed(stack) if frame.path == loaded.path), None)
    timetable = session.timetable(dag)
    timing, plan = first_run(scope, dag, timetable, site.argument(*_SCHEDULE))
    if scope.date is not None:
        plan = session.plan(dag, scope.date or None)
    inspector = TaskInspector(scope, dag, plan)
    facts = DagFacts(
        dag_id=dag.dag_id,
        env=scope.env.name,
        path=loaded.path,
        location=site.location,
        entry_line=entry,
        via_import=any(node.lineno == entry for node in scope.sources.module(loaded.path).imports),
        schedule=_schedule(timetable),
        assets=_assets(dag.timetable),
        date=plain_date(plan.logical_date),
        tasks=[inspector.inspect(task) for task in dag.tasks],
        groups=sorted(filter(None, dag.task_group.get_task_group_dict())),
        timing=timing,
    )
    _add_idle_defaults(facts, dag)
    facts.arguments = _arguments(facts, site)
    if dag.dag_id in loaded.cyclic:
        _add_cycle(facts, scope, dag)
    return facts


def _schedule(timetable: Any) -> str | None:
    return str(timetable.summary) if timetable.can_be_scheduled or _assets(timetable) else None


def _assets(timetable: Any) -> list[str]:
    pending = [dig(timetable, "asset_condition") or dig(timetable, "dataset_condition")]
    names = []
    while pending:
        condition = pending.pop()
        pending += getattr(condition, "objects", ())
        # An alias is resolved, and a watched asset updated, only when the system runs.
        if getattr(condition, "uri", None) and not getattr(condition, "watchers", None):
            names.append(condition.uri)
    return sorted(names)


def _add_idle_defaults(facts: DagFacts, dag: Any) -> None:
    kinds: set[type] = set(map(operator_class, dag.tasks))
    taken = {name for kind in kinds for name in _parameters(kind)}
    # The Saga pipeline module, and others like it, pass default_args on to the templates.
    taken.update(dag.user_defined_macros or ())
    idle = (
        key for key, value in dag.default_args.items() if key not in taken and not _dag_has_setting(dag, key, value)
    )
    facts.idle_defaults = list(idle) if kinds else []
    if facts.idle_defaults:
        base = next(kind for kind in kinds.pop().__mro__ if kind.__name__ == "BaseOperator")
        facts.task_arguments = sorted(_parameters(base))


def _dag_has_setting(dag: Any, setting: str, value: object) -> bool:
    """Whether a DAG has the setting that its `default_args` ask for in vain."""
    if setting not in _COMPARED or not hasattr(dag, setting):
        return False
    actual = getattr(dag, setting)
    # Airflow 2 runs a DAG daily unless it is told otherwise.
    return actual == value or (actual, value) == (timedelta(days=1), "@daily")


def _arguments(facts: DagFacts, site: Site) -> dict[str, Location]:
    found = {
        "dag_id": site.keyword("dag_id"),
        "schedule": site.keyword(*_SCHEDULE),
        "start_date": site.key("start_date") if facts.timing.start_date else None,
        "end_date": site.key("end_date") if facts.timing.end_date else None,
        **{f"default_args.{key}": _default_key(site, key) for key in facts.idle_defaults},
    }
    return {name: location for name, location in found.items() if location}


def _default_key(site: Site, key: str) -> Location | None:
    """Prefer a quoted key, as the DAG may have an argument of the same name."""
    near = site.key(key)
    if near and f"{key}=" in site.sources.line(near).replace(" ", ""):
        return site.sources.search(rf"[\"']{re.escape(key)}[\"']\s*:", (frame.path for frame in site.stack)) or near
    return near


@cache
def _parameters(kind: type) -> frozenset[str]:
    names: set[str] = set()
    for base in kind.__mro__:
        if inspect.isfunction(constructor := vars(base).get("__init__")):
            names.update(inspect.signature(constructor).parameters)
    return frozenset(names - {"self", "args", "kwargs"})


def _add_cycle(facts: DagFacts, scope: FileScope, dag: Any) -> None:
    try:
        TopologicalSorter({task.task_id: task.upstream for task in facts.tasks}).prepare()
    except CycleError as error:
        edges = scope.loaded.origin(dag).edges
        order = {edge: index for index, edge in enumerate(edges)}
        circle = list(pairwise(error.args[1]))
        # Tell it so that the edge which was made last closes it.
        last = max(range(len(circle)), key=lambda index: order.get(circle[index], -1))
        facts.cycle = [circle[last][1], *(after for _, after in circle[last + 1 :] + circle[: last + 1])]
        facts.cycle_location = scope.site(edges[circle[last]]).location if circle[last] in edges else None
