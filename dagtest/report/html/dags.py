"""The page's data about DAGs: one entry for each dry run, and one for each DAG that has none."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from msgspec.structs import replace

from dagtest.model.dags import DagFacts, Task
from dagtest.model.findings import Location
from dagtest.model.report import Report
from dagtest.model.runs import DagRun, TaskResult
from dagtest.model.tables import Access
from dagtest.report.graph.views import linked_graph, task_node
from dagtest.report.html.picture import picture
from dagtest.report.html.tasks import ran_to_its_end, skip_reasons, task_data
from dagtest.report.words import moment, operator_name, schedule


@dataclass
class DagRuns:
    """A DAG in one environment, and its dry runs by name."""

    dag: DagFacts
    runs: dict[str, DagRun] = field(default_factory=dict)
    started_by: dict[str, tuple[str, str]] = field(default_factory=dict)
    """For each triggered run, the DAG and the name of the run that started it."""


def dags_with_runs(report: Report) -> list[DagRuns]:
    dags = {(dag.dag_id, dag.env): DagRuns(dag) for dag in report.dags}

    def add(run: DagRun, parent: tuple[str, str] | None) -> None:
        outline = DagFacts(dag_id=run.dag, env=run.env, path=run.path, location=Location(run.path))
        entry = dags.setdefault((run.dag, run.env), DagRuns(outline))
        name = run.name or moment(run.date) + (f", triggered by {parent[0]}" if parent else "")
        if name in entry.runs:
            name += f" (run {len(entry.runs) + 1})"
        entry.runs[name] = run
        if parent:
            entry.started_by[name] = parent
        for other in run.triggered:
            # Tables are sampled once, when all that a run started has ended.
            add(replace(other, samples=run.samples), (run.dag, name))

    for run in report.runs:
        add(run, None)
    for entry in dags.values():
        entry.dag = _with_every_task(entry)
    order = {env: number for number, env in enumerate(report.envs)}
    return sorted(dags.values(), key=lambda entry: (entry.dag.dag_id, order.get(entry.dag.env, 0)))


def _with_every_task(entry: DagRuns) -> DagFacts:
    """Add the tasks that only a run tells of, as when the DAG was not inspected."""
    dag = entry.dag
    tasks = {task.task_id: task for task in dag.tasks}
    for result in (result for run in entry.runs.values() for result in run.tasks):
        if result.task not in tasks:
            tasks[result.task] = Task(
                task_id=result.task,
                dag_id=dag.dag_id,
                env=dag.env,
                operator=result.operator or "task",
                location=result.location or dag.location,
                upstream=result.upstream,
            )
    return replace(dag, tasks=list(tasks.values()))


def with_accesses_of_runs(entry: DagRuns) -> DagFacts:
    """Give each task what it read and wrote in any run, for the lineage."""
    accesses: dict[str, list[Access]] = defaultdict(list)
    for run in entry.runs.values():
        results = _results(run)
        for task in entry.dag.tasks:
            own, servers = results[task.task_id], {access.uri: access.server for access in task.accesses}
            seen = [
                Access(each.uri, each.mode, server=servers.get(each.uri)) for result in own for each in result.touches
            ]
            accesses[task.task_id] += seen if ran_to_its_end(own) else seen + _as_of(task, entry.dag, run).accesses
    tasks = [replace(task, declared=accesses[task.task_id], sql_facts=None) for task in entry.dag.tasks]
    return replace(entry.dag, tasks=tasks) if entry.runs else entry.dag


def _as_of(task: Task, dag: DagFacts, run: DagRun | None) -> Task:
    """Inspection rendered the templates for one date, so what it found says nothing of a run at another."""
    if run is None or run.date == dag.date:
        return task
    return replace(task, sql=[], declared=[], sql_facts=None)


def _results(run: DagRun | None) -> dict[str, list[TaskResult]]:
    results = defaultdict(list)
    for result in run.tasks if run else ():
        results[result.task].append(result)
    return results


def dag_data(entry: DagRuns) -> dict[str, Any]:
    dag, graph = entry.dag, linked_graph([entry.dag])
    order = {node: number for number, node in enumerate(graph.ordered())}
    tasks = sorted(dag.tasks, key=lambda task: order[task_node(task)])
    runs: dict[str, DagRun | None] = dict(entry.runs) or {"": None}
    return {
        "id": dag.dag_id,
        "env": dag.env,
        "path": dag.path,
        "schedule": schedule(dag),
        "cycle": dag.cycle,
        "picture": picture(graph, {task_node(task): _kind(task) for task in tasks}),
        "runs": [
            _run_data(dag, tasks, name, run) | {"started_by": entry.started_by.get(name)} for name, run in runs.items()
        ],
    }


def _run_data(dag: DagFacts, tasks: list[Task], name: str, run: DagRun | None) -> dict[str, Any]:
    results = _results(run)
    skips = skip_reasons(tasks, results)
    return {
        "run": name,
        "date": moment(run.date if run else dag.date),
        "tasks": [task_data(_as_of(task, dag, run), results[task.task_id], skips.get(task.task_id)) for task in tasks],
        "samples": run.samples if run else [],
        "notes": run.notes if run else [],
        "variables": list(run.variables.items()) if run else [],
        "probes": run.probes if run else [],
    }


def _kind(task: Task) -> str:
    name = operator_name(task).removesuffix("Operator").lstrip("_") or "Operator"
    return f"{name} [ ]" if task.mapped else name
