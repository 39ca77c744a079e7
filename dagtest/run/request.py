"""Turns a request into a dry run, and that into plain results."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from msgspec.structs import replace

from dagtest.airflow.conf import refused_conf
from dagtest.airflow.logs import discard_output
from dagtest.airflow.patches import Patches
from dagtest.airflow.schedule import Planner
from dagtest.airflow.state import Run
from dagtest.airflow.xcom_backend import install_xcom_backend
from dagtest.load.library import Library
from dagtest.load.runtime import Runtime
from dagtest.model.errors import UsageError
from dagtest.model.runs import DagRun, RunRequest
from dagtest.model.settings import Environment
from dagtest.model.suggest import with_suggestion
from dagtest.run.rerun import rerun_faults
from dagtest.run.runner import DryRun
from dagtest.run.tables import shown_tables, written_tables

# The repetition starts this much later, so that a timestamp used as a key differs as it really would.
_RERUN_DELAY_SECONDS = 60


def dry_run(
    runtime: Runtime,
    library: Library,
    planner: Planner,
    dag: Any,
    request: RunRequest,
    on_task: Callable[[str], None] | None,
) -> DagRun:
    variables = {
        key: value if isinstance(value, str) else json.dumps(value) for key, value in request.variables.items()
    }
    env = library.source_of(dag).env
    overridden = replace(env, variables=env.variables | variables)
    dag = _for_variables(runtime, library, dag, overridden, variables)
    loaded = library.source_of(dag)
    if dag.dag_id in loaded.cyclic:
        raise UsageError(f"{dag.dag_id} has a cycle and cannot run; see dagtest check")
    if refusal := refused_conf(dag, request.conf):
        raise UsageError(refusal)
    selected = _select(dag, request.tasks)
    with runtime.active(loaded.env) as secrets, Patches() as patches:
        secrets.env = overridden
        if not request.pdb:
            discard_output(patches)
        plan = planner.plan(dag, request.date)
        install_xcom_backend(runtime, loaded.env, patches)
        runner = DryRun(runtime, library, planner, request, patches)
        runner.on_task = on_task or runner.on_task

        def run_once(delay: float) -> Run:
            run = runner.new_run(dag, plan, request.conf)
            run.absent = _absent(run, selected, request.with_upstream)
            runner.schedule(run, plan.run_after.timestamp() + delay)
            return run

        first = run_once(0)
        outcome = _report(first)
        outcome.samples = written_tables(first, runtime.fakes)
        outcome.shown = shown_tables(first, runtime.fakes, request.show)
        if request.twice:
            second = run_once(_RERUN_DELAY_SECONDS)
            faults = rerun_faults(first, second, outcome.samples, written_tables(second, runtime.fakes))
            outcome.rerun_faults = list(faults)
    return outcome


def _for_variables(runtime: Runtime, library: Library, dag: Any, env: Environment, variables: dict[str, str]) -> Any:
    """Load the DAG's file again if, and only if, the request changes a Variable that was read while parsing."""
    loaded = library.source_of(dag)
    read = {lookup.key for lookup in runtime.imports(loaded.env).lookups.values() if lookup.kind == "Variable"}
    if all(loaded.env.variables.get(key) == variables[key] for key in read & variables.keys()):
        return dag
    again = library.load(loaded.path, env)
    for other in again.dags:
        if other.dag_id == dag.dag_id and not again.errors:
            return other
    cause = f": {again.errors[0].failure.summary}" if again.errors else ""
    raise UsageError(f"with these Variables, {loaded.path} does not define {dag.dag_id}{cause}")


def _select(dag: Any, names: Sequence[str]) -> set[str]:
    """Return the ids of the tasks asked for. A group's id stands for all its tasks."""
    groups = dag.task_group.get_task_group_dict() if names else {}
    selected = set() if names else set(dag.task_dict)
    for name in names:
        if name not in dag.task_dict and name not in groups:
            raise UsageError(with_suggestion(f"{dag.dag_id} has no task {name!r}", name, dag.task_dict))
        selected |= {name} if name in dag.task_dict else {task.task_id for task in groups[name]}
    return selected


def _absent(run: Run, selected: set[str], with_upstream: bool) -> frozenset[str]:
    """Return the tasks that stay out. The stubs of upstream tasks take part, and end the search for more."""
    tasks = run.dag.task_dict
    included = set(selected)
    seen, frontier = set(included), list(included)
    while frontier:
        for task_id in tasks[frontier.pop()].upstream_task_ids - seen:
            seen.add(task_id)
            if with_upstream or task_id in run.stubs:
                included.add(task_id)
            if not (with_upstream and task_id in run.stubs):
                frontier.append(task_id)
    return frozenset(tasks.keys() - included)


def _report(run: Run) -> DagRun:
    return DagRun(
        dag=run.dag.dag_id,
        env=run.loaded.env.name,
        path=run.loaded.path,
        date=run.plan.logical_date or run.plan.run_after,
        tasks=list(run.all_results()),
        triggered=[_report(other) for other in run.triggered],
        callback_failures=list(run.callback_failures),
    )
