"""One dry run: a DAG's run, those that it triggers, and with `twice` its repetition."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from dagtest.airflow.conf import Conf, fill_params
from dagtest.airflow.executor import Services
from dagtest.airflow.patches import Patches
from dagtest.airflow.schedule import Plan, Planner
from dagtest.airflow.state import NotRun, Run
from dagtest.load.library import Library
from dagtest.load.runtime import Runtime
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import RunRequest, TaskResult
from dagtest.run.clock import Clock
from dagtest.run.instance import Instance
from dagtest.run.limits import Watchdog
from dagtest.run.links import Links
from dagtest.run.observation import Observation
from dagtest.run.scheduler import Scheduler
from dagtest.run.stubs import stubs_for


class DryRun:
    """Lasts as long as its patches do."""

    def __init__(
        self, runtime: Runtime, library: Library, planner: Planner, request: RunRequest, patches: Patches
    ) -> None:
        self.runtime, self.library, self.planner, self.request = runtime, library, planner, request
        self.on_task: Callable[[str], None] = lambda task_id: None
        self.runs: dict[tuple[str, str], Run] = {}
        self.links = Links(self)
        self._instances: list[Instance] = []
        self.clock = Clock(runtime.code)
        self.clock.install(patches)
        patches.set(runtime.fakes.stage, "now", self.clock.now)
        self.watchdog = Watchdog(patches)
        services = Services(
            runs=self.runs,
            secrets=lambda: runtime.secrets,
            code=runtime.code,
            trigger=self.links.trigger,
            callback=self._call_back_task,
            timeout=self._timeout,
            pulled=self._pulled,
            gap=runtime.fakes.stage.gap,
        )
        self.executor = runtime.adapter.executor(services, patches)

    @property
    def current(self) -> Instance:
        return self._instances[-1]

    def new_run(
        self, dag: Any, plan: Plan, conf: Mapping[str, Any], run_id: str | None = None, parent: Run | None = None
    ) -> Run:
        run_id = run_id or self.runtime.adapter.run_id(plan)
        run = Run(dag, self.library.source_of(dag), plan, run_id, Conf(conf, self.runtime.code), parent)
        run.stubs = stubs_for(dag, self.runtime.settings.stubs, self.request.stubs)
        run.guessed = fill_params(dag, run.conf, plan.logical_date or plan.run_after)
        return run

    def schedule(self, run: Run, start: float) -> None:
        self.runs[run.key] = run
        # The scratch area may have been cleared since the file was parsed.
        with self.runtime.sandbox.watch():
            for folder in run.loaded.folders:
                Path(folder).mkdir(parents=True, exist_ok=True)
        self.clock.move_to(start)
        Scheduler(self, run, start).execute()

    def execute(self, run: Run, task: Any, result: TaskResult) -> None:
        self.on_task(task.task_id)
        self._instances.append(Instance(self, run, task, result))
        try:
            self.current.execute()
        finally:
            self._instances.pop()

    def call_back(self, run: Run, result: TaskResult, callback: Callable[[Any], Any], context: Any) -> None:
        """Call a callback. As in Airflow, nothing that happens in it changes the task's state."""
        error = None
        with Patches() as patches:
            observation = Observation(self.runtime, run, result.task, patches, remedy="")
            try:
                callback(context)
            except (Exception, NotRun, SystemExit) as raised:
                error = raised
            reason = observation.excuse(error)
        result.touches += observation.activity.touches
        if reason:
            note = f"the callback {getattr(callback, '__name__', type(callback).__name__)} was not run: {reason}"
            if note not in result.notes:
                result.notes.append(note)
        elif error:
            failure = self.runtime.code.failure(error, run.loaded.location(run.dag, result.task))
            if failure not in run.callback_failures:
                run.callback_failures.append(failure)

    def lacking(self, run: Run, task_id: str, key: str) -> str:
        """Say that a value is needed of a task that was not executed."""
        value = "the value" if key == "return_value" else f"the XCom {key!r}"
        remedy = f"--stub {task_id}=JSON" if task_id in run.stubs else f"--with-upstream, or --stub {task_id}=JSON"
        return f"it needs {value} of {task_id}; use {remedy}"

    def _call_back_task(self, callback: Callable[[Any], Any], context: Any) -> None:
        instance = self.current
        if not instance.excuse(context.get("exception")):
            self.call_back(instance.run, instance.result, callback, context)

    def _timeout(self, seconds: float) -> AbstractContextManager[None]:
        # Airflow 3.2 has moved it, and warns of that.
        from airflow.exceptions import AirflowTaskTimeout

        return self.clock.deadline(
            seconds, lambda: AirflowTaskTimeout(f"it passed its execution_timeout of {seconds:g} s")
        )

    def _pulled(self, dag_id: str, task_id: str, key: str) -> None:
        if not self._instances:
            return
        run, task = self.current.run, self.current.task
        self.current.pulled.add(task_id)
        if dag_id != run.dag.dag_id:
            if not any(other.dag.dag_id == dag_id for other in self.runs.values()):
                self.runtime.fakes.stage.gap(
                    Obstacle("missing", f"it reads an XCom of {dag_id}, which has no run here")
                )
        elif task_id in run.absent and task_id in task.get_flat_relative_ids(upstream=True):
            raise NotRun(self.lacking(run, task_id, key))
        elif task_id in run.stubs and not any(key in result.xcom for result in run.results.get(task_id, {}).values()):
            self.runtime.fakes.stage.gap(Obstacle("upstream", self.lacking(run, task_id, key)))
