"""One dry run: a DAG's runs, those that they trigger, and those that consume their assets."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from dagtest.airflow.conf import Conf, fill_params
from dagtest.airflow.executor import Services
from dagtest.airflow.operators import task_timeout
from dagtest.airflow.patches import Patches
from dagtest.airflow.schedule import Plan, Planner
from dagtest.airflow.state import ActiveRun
from dagtest.datagen.ordinary import ordinary_rows
from dagtest.load.library import Library
from dagtest.load.runtime import Runtime
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import RunRequest, TaskResult
from dagtest.model.tables import Column
from dagtest.run.clock import Clock
from dagtest.run.consumers import Consumers
from dagtest.run.evidence import TaskEvidence
from dagtest.run.inputs import TaskInputs
from dagtest.run.instance import Instance
from dagtest.run.limits import Watchdog
from dagtest.run.lineage import Lineage
from dagtest.run.links import Links
from dagtest.run.memory import Memory
from dagtest.run.scheduler import Scheduler
from dagtest.run.stubs import Stubs
from dagtest.run.xcoms import MissingXComs
from dagtest.sandbox.guard import StillBlocked
from dagtest.verdict.events import NotRun


class DryRun:
    """Lasts as long as its patches do."""

    def __init__(
        self, runtime: Runtime, library: Library, planner: Planner, request: RunRequest, patches: Patches
    ) -> None:
        self.runtime, self.library, self.planner, self.request = runtime, library, planner, request
        self.on_task: Callable[[str], None] = lambda task_id: None
        self.runs: dict[tuple[str, str], ActiveRun] = {}
        self.links = Links(self)
        self.stubs = Stubs(runtime, request.stubs)
        self._consumers = Consumers(self)
        self._instances: list[Instance] = []
        self.clock = Clock(runtime.code)
        self.clock.install(patches, runtime.modules)
        patches.set(runtime.fakes.stage, "now", self.clock.now)
        patches.set(runtime.fakes.stage, "may_assume", request.assume)
        if request.assume:
            patches.set(runtime.fakes.stage, "generate_rows", self._generate_rows)
        self.lineage, self.memory = Lineage(runtime.settings.fixtures), Memory(runtime.modules)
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
        self.xcoms = MissingXComs(runtime, self.executor, assume=request.assume)

    @property
    def current(self) -> Instance:
        return self._instances[-1]

    def new_run(
        self, dag: Any, plan: Plan, conf: Mapping[str, Any], run_id: str | None = None, parent: ActiveRun | None = None
    ) -> ActiveRun:
        run_id = run_id or self.runtime.adapter.run_id(plan)
        run = ActiveRun(dag, self.library.source_of(dag), plan, run_id, Conf(conf, self.runtime.code), parent)
        run.stubs = self.stubs.of(dag)
        run.conf.guessed = fill_params(dag, run.conf, plan.logical_date or plan.run_after, assume=self.request.assume)
        return run

    def schedule(self, run: ActiveRun, start: float) -> None:
        self.runs[run.key] = run
        # The scratch area may have been cleared since the file was parsed.
        with self.runtime.sandbox.watch():
            for folder in run.loaded.folders:
                Path(folder).mkdir(parents=True, exist_ok=True)
        self.clock.move_to(start)
        Scheduler(self, run, start).execute()
        self._consumers.run_after(run)

    def execute(self, run: ActiveRun, task: Any, result: TaskResult, inputs: TaskInputs) -> None:
        self.on_task(task.task_id)
        self._instances.append(Instance(self, run, task, result, inputs))
        try:
            self.current.execute()
        finally:
            self._instances.pop()

    def call_back(self, run: ActiveRun, result: TaskResult, callback: Callable[[Any], Any], context: Any) -> None:
        """Call a callback. As in Airflow, nothing that happens in it changes the task's state."""
        error = None
        with Patches() as patches:
            task = run.dag.task_dict[result.task]
            evidence = TaskEvidence(self.runtime, run, task, TaskInputs(self.runtime, run, task), self.lineage, patches)
            try:
                callback(context)
            except (Exception, NotRun, StillBlocked, SystemExit) as raised:
                error = raised
            obstacle = evidence.obstacle(error)
        result.touches += evidence.recording.activity.touches
        if obstacle:
            note = (
                f"the callback {getattr(callback, '__name__', type(callback).__name__)} was not run: {obstacle.reason}"
            )
            if note not in result.notes:
                result.notes.append(note)
        elif error:
            failure = self.runtime.code.failure(error, run.loaded.location(run.dag, result.task))
            if failure not in run.callback_failures:
                run.callback_failures.append(failure)

    def _call_back_task(self, callback: Callable[[Any], Any], context: Any) -> None:
        instance = self.current
        if not instance.obstacle(context.get("exception")):
            self.call_back(instance.run, instance.result, callback, context)

    def _timeout(self, seconds: float) -> AbstractContextManager[None]:
        return self.clock.deadline(seconds, lambda: task_timeout(seconds))

    def _pulled(self, dag_id: str, task_id: str, key: str) -> None:
        if not self._instances:
            return
        run, task, recording = self.current.run, self.current.task, self.current.evidence.recording
        self.lineage.pulled(recording, dag_id, task_id)
        if dag_id == run.dag.dag_id:
            self.xcoms.pulled(run, task, task_id, key, recording)
        elif not any(other.dag.dag_id == dag_id for other in self.runs.values()):
            recording.note(Obstacle("missing", f"it reads an XCom of {dag_id}, which has no run here"), "refused")

    def _generate_rows(self, uri: str, columns: Sequence[Column]) -> list[dict[str, Any]]:
        """Dates lie in the interval of the run that is first to read the table."""
        plan = self.current.run.plan if self._instances else Plan("manual", self.clock.now())
        self.lineage.generated(uri, [column.name for column in columns])
        return ordinary_rows(plan.start or plan.run_after, plan.end or plan.run_after, columns)
