"""Turns a request into a dry run, and that into plain results."""

import json
import os
from collections.abc import Callable
from functools import partial
from typing import Any

from msgspec.structs import replace

from dagtest.airflow.conf import refused_conf
from dagtest.airflow.logs import discard_output
from dagtest.airflow.patches import Patches
from dagtest.airflow.state import ActiveRun
from dagtest.airflow.xcom_backend import install_xcom_backend
from dagtest.load.library import Library
from dagtest.load.runtime import Runtime
from dagtest.load.session import AirflowSession
from dagtest.model.errors import UsageError
from dagtest.model.runs import DagRun, RunRequest
from dagtest.model.settings import Environment
from dagtest.run.checkpoint import Checkpoint
from dagtest.run.replay import Replay
from dagtest.run.tables import SAMPLE_ROWS, SHOWN_ROWS, WHOLE_ROWS, contents, is_table, named_uris, written_uris


def dry_run(
    session: AirflowSession, dag: Any, request: RunRequest, on_task: Callable[[str], None] | None = None
) -> DagRun:
    """Run a DAG in the environment that it was loaded for, for the command line and for pytest alike.

    The caller resets the fakes between runs. `on_task` hears a task's id whenever its time limit starts anew. Of a
    backfill, the last run is returned, and holds the earlier ones. A Variable that is None is deleted.
    """
    runtime, library, planner = session.runtime, session.library, session.planner
    given = {key: value for key, value in request.variables.items() if value is not None}
    variables = {key: value if isinstance(value, str) else json.dumps(value) for key, value in given.items()}
    env = library.source_of(dag).env
    overridden = replace(env, variables=env.variables | variables)
    dag = _for_variables(runtime, library, dag, overridden, variables)
    loaded = library.source_of(dag)
    if dag.dag_id in loaded.cyclic:
        raise UsageError(f"{dag.dag_id} has a cycle and cannot run; see dagtest check")
    if refusal := refused_conf(dag, request.conf):
        raise UsageError(refusal)
    with runtime.active(loaded.env) as secrets, Patches() as patches:
        secrets.env = overridden
        secrets.changed |= dict.fromkeys(request.variables.keys() - given.keys())
        if not request.pdb:
            discard_output(patches)
        plans = planner.plans(dag, request.date)
        with runtime.sandbox.watch():
            install_xcom_backend(runtime.settings, loaded.env, runtime.adapter, patches)
        # `dagtest run` starts from the fixtures, and a test from data of its own.
        keeps_data = request.probe and not request.assume
        restore = Checkpoint(runtime.fakes).restore if keeps_data else partial(_reset, runtime)
        replay = patches.enter_context(Replay(runtime, library, planner, dag, request, on_task, plans[:-1], restore))
        runs, reports = [], []
        for plan in plans:
            before = dict(secrets.changed)
            runs.append(replay.run(plan))
            reports.append(replace(_report(runs[-1]), variables=dict(secrets.changed.items() - before.items())))
        outcome = replace(reports[-1], earlier=reports[:-1])
        written = written_uris(runs)
        outcome.samples = contents(runtime.fakes, filter(is_table, written), SAMPLE_ROWS)
        outcome.shown = contents(runtime.fakes, named_uris(runs, request.show), SHOWN_ROWS)
        outcome.written = contents(runtime.fakes, written if request.keep_written else (), WHOLE_ROWS)
        if keeps_data:
            patches.callback(Checkpoint(runtime.fakes).restore)
        if request.probe or request.twice:
            # Most runs need none of the probes' imports.
            from dagtest.run.probes import probe

            outcome.probes = probe(replay, runs[-1])
    return outcome


def _reset(runtime: Runtime) -> None:
    runtime.fakes.reset()
    runtime.sandbox.clear()
    os.chdir(runtime.sandbox.workdir)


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


def _report(run: ActiveRun) -> DagRun:
    return DagRun(
        dag=run.dag.dag_id,
        env=run.loaded.env.name,
        path=run.loaded.path,
        date=run.plan.date,
        name=run.plan.name,
        tasks=list(run.all_results()),
        triggered=[_report(other) for other in run.triggered],
        callback_failures=list(run.callback_failures),
    )
