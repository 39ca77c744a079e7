"""A DAG and a request, ready to be run for any date: on top of the runs so far, or afresh."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from dagtest.airflow.patches import Patches
from dagtest.airflow.schedule import Plan, Planner
from dagtest.airflow.state import ActiveRun
from dagtest.load.library import Library
from dagtest.load.runtime import Runtime
from dagtest.model.runs import RunRequest
from dagtest.run.runner import DryRun
from dagtest.run.selection import absent_tasks


class Replay(ExitStack):
    """The environment must be active for as long as this is open."""

    def __init__(
        self,
        runtime: Runtime,
        library: Library,
        planner: Planner,
        dag: Any,
        request: RunRequest,
        on_task: Callable[[str], None] | None,
        earlier: Sequence[Plan],
        restore: Callable[[], None],
    ) -> None:
        """A fresh start calls `restore` to put the data back, and repeats the `earlier` runs of a backfill."""
        super().__init__()
        self.runtime, self.library, self.planner, self.dag, self.request = runtime, library, planner, dag, request
        self._on_task, self._earlier, self._restore = on_task, earlier, restore
        self._variables = dict(runtime.secrets.changed)
        self.runner = self._new_runner()

    def run(self, plan: Plan, probe: str = "", delay: float = 0, parse_again: bool = False) -> ActiveRun:
        """With `parse_again`, the top level of the DAG's file sees the run's clock, as it does on a worker."""
        start = plan.run_after.timestamp() + delay
        self.runner.clock.move_to(start)
        dag = self._parsed_again() if parse_again else self.dag
        run = self.runner.new_run(dag, replace(plan, origin=f"probe: {probe}") if probe else plan, self.request.conf)
        run.absent = absent_tasks(run, self.request.tasks, self.request.with_upstream)
        self.runner.schedule(run, start)
        return run

    def restart(self) -> None:
        """Forget every run, and all that they did to the data and the Variables."""
        self.close()
        self._restore()
        self.runtime.secrets.changed = dict(self._variables)
        self.runner = self._new_runner()
        for plan in self._earlier:
            self.run(plan)

    def _new_runner(self) -> DryRun:
        runner = DryRun(self.runtime, self.library, self.planner, self.request, self.enter_context(Patches()))
        runner.on_task = self._on_task or runner.on_task
        return runner

    def _parsed_again(self) -> Any:
        usual = self.library.source_of(self.dag)
        files = self.runtime.imports(usual.env).files
        files.pop(usual.path, None)
        self._parsed = self.library.load(usual.path, usual.env)
        files[usual.path] = usual
        alike = (dag for dag in self._parsed.dags if (dag.dag_id, dag.task_ids) == (self.dag.dag_id, self.dag.task_ids))
        return next(alike, self.dag)
