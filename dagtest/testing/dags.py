"""The `dags` fixture: the repository's DAGs, to inspect, render and run."""

from __future__ import annotations

import datetime
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from types import ModuleType
from typing import TYPE_CHECKING, Any, NoReturn

from msgspec.structs import replace

from dagtest.model.errors import UsageError
from dagtest.model.runs import DagRun, RunRequest
from dagtest.model.suggest import did_you_mean, with_suggestion
from dagtest.report.masking import MASKER
from dagtest.report.spans import plain
from dagtest.report.text_runs import run_spans
from dagtest.report.words import listing, place
from dagtest.testing.errors import UnknownName
from dagtest.testing.runs import Run, describe_doubts, describe_gaps

if TYPE_CHECKING:
    from dagtest.airflow.loaded import Loaded, LoadError
    from dagtest.load.session import AirflowSession
    from dagtest.model.settings import Environment
    from dagtest.pytest_plugin.bench import Bench

When = str | datetime.date | None

_MAX_NAMED = 8


class Dags(Mapping[str, "Dag"]):
    """The DAGs by id. A file is loaded when a test first asks for one of its DAGs."""

    def __init__(self, bench: Bench, env: str | None = None) -> None:
        self._bench, self._env = bench, bench.settings.environment(env)

    def in_env(self, name: str | None) -> Dags:
        """The DAGs as another environment builds them."""
        return Dags(self._bench, name)

    def in_file(self, path: str) -> list[Dag]:
        """The DAGs of one file, named by its path from the repository's root."""
        loaded = self._load(path)
        if (obstacle := _obstacle(loaded)) and not loaded.dags:
            raise UsageError(obstacle)
        return [Dag(self._bench, loaded, dag) for dag in loaded.dags]

    def __getitem__(self, dag_id: str) -> Dag:

        def find(session: AirflowSession) -> Dag | None:
            dag = session.find(dag_id, self._env)
            return dag and Dag(self._bench, session.source_of(dag), dag)

        return self._bench.parse(find, self._env) or self._refuse(dag_id)

    def __iter__(self) -> Iterator[str]:
        """A file that does not load is an error, since a test of every DAG would pass without it."""
        return iter(dict.fromkeys(dag.dag_id for path in self._bench.files for dag in self.in_file(path)))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return f"<Dags of {self._bench.settings.root}>"

    def _load(self, path: str) -> Loaded:
        return self._bench.parse(lambda session: session.load(path, self._env), self._env)

    def _refuse(self, dag_id: str) -> NoReturn:
        if not self._bench.is_repository:
            raise UnknownName("this test lies in no DAG repository: no folder above it has dags/ or [tool.dagtest]")
        files = list(map(self._load, self._bench.files))
        known = [dag.dag_id for loaded in files for dag in loaded.dags]
        where = f" in {self._env.name}" if len(self._bench.settings.environments) > 1 else ""
        message = with_suggestion(f"no DAG has the id {dag_id!r}{where}", dag_id, known)
        raise UnknownName("\n".join([message, *filter(None, map(_obstacle, files))]))


class Tasks(dict[str, Any]):
    """Airflow's operators by task id."""

    def __missing__(self, task_id: str) -> NoReturn:
        advice = did_you_mean(task_id, self) or f"there are {listing(list(self), _MAX_NAMED) or 'none'}"
        raise UnknownName(f"no task has the id {task_id!r}; {advice}")


class Dag:
    """One DAG in one environment. `airflow` is Airflow's own object."""

    def __init__(self, bench: Bench, loaded: Loaded, dag: Any) -> None:
        self._bench, self._loaded, self.airflow = bench, loaded, dag
        self.dag_id: str = dag.dag_id
        self.path: str = loaded.path
        self.env: Environment = loaded.env

    def __repr__(self) -> str:
        return f"<Dag {self.dag_id}>"

    @cached_property
    def tasks(self) -> Tasks:
        return Tasks(self.airflow.task_dict)

    @property
    def edges(self) -> set[tuple[str, str]]:
        """Each dependency as (upstream, downstream)."""
        return {(task_id, below) for task_id, task in self.tasks.items() for below in task.downstream_task_ids}

    @property
    def module(self) -> ModuleType:
        """The DAG's file as a module, to patch. A name such as `x.dag.py` cannot be imported."""
        if self._loaded.module is None:
            raise UsageError(f"{self.path} is not a Python module")
        return self._loaded.module

    def function(self, task_id: str) -> Callable[..., Any]:
        """The plain function of a TaskFlow task or a PythonOperator, to call with no Airflow around it."""
        # The engine imports Airflow, which by now has been done.
        from dagtest.airflow.mapping import python_callable

        task = self.tasks[task_id]
        function = python_callable(task)
        if function is None:
            raise UsageError(f"{task_id} is a {task.task_type}, which has no Python function")
        return function

    def render(
        self, task_id: str, *, env: str | None = None, date: When = None, conf: Mapping[str, Any] | None = None
    ) -> dict[str, Any]:
        """Render a task's templated fields. What only a run can know, such as an XCom, is made up."""
        dag = self._in(env)
        task = dag.tasks[task_id]

        def render(session: AirflowSession) -> dict[str, Any]:
            with session.template_context(dag.airflow, task, session.plan(dag.airflow, date), conf=conf) as context:
                copy, given = context["task"], getattr(task, "partial_kwargs", None)
                if given is None:
                    copy.render_template_fields(context)
                    return {name: getattr(copy, name) for name in copy.template_fields}
                names = [name for name in task.template_fields if name in given]
                return {name: task.render_template(given[name], context) for name in names}

        return self._bench.call(render, dag.env)

    def run(
        self,
        *task_ids: str,
        env: str | None = None,
        date: When = None,
        conf: Mapping[str, Any] | None = None,
        variables: Mapping[str, Any] | None = None,
        stubs: Mapping[str, Any] | None = None,
        with_upstream: bool = False,
        twice: bool = False,
        probe: bool = False,
        fuzz: int = 0,
        seed: int = 0,
        show: str | Sequence[str] = (),
        pdb: bool = False,
        check: bool = True,
    ) -> Run:
        """Dry-run these tasks, or all. The options are those of `dagtest run`, and `date` may be "FROM..TO".

        Raises TaskFailed or TaskNotRun. With `check=False`, a task that was not run gives a warning instead.
        """
        if not all(isinstance(task_id, str) for task_id in task_ids):
            raise UsageError('give each task by its id, as in run("extract", "load")')
        dag = self._in(env)
        request = RunRequest(
            env=dag.env.name,
            tasks=list(task_ids),
            with_upstream=with_upstream,
            date=date.isoformat() if isinstance(date, datetime.date) else date,
            conf=dict(conf or {}),
            variables=dict(variables or {}),
            stubs=dict(stubs or {}),
            twice=twice,
            probe=probe,
            show=[show] if isinstance(show, str) else list(show),
            pdb=pdb,
        )
        run = dag.execute(request, fuzz, seed)
        if show:
            print(plain(run_spans(run.outcome)))
        if check:
            run.check()
        if doubts := describe_gaps(run.outcome) + describe_doubts(run.outcome):
            warnings.warn("\n".join(doubts), stacklevel=2)
        return run

    def execute(self, request: RunRequest, fuzz: int = 0, seed: int = 0) -> Run:
        """Run, and leave the judging to the caller."""
        for error in self._loaded.errors:
            if error.dag_id == self.dag_id:
                raise UsageError(f"Airflow refuses {self.dag_id}: {_describe(error)}")
        for name in request.stubs:
            # A dot may lead to a task of a DAG that this one triggers.
            if name not in self.tasks and set(name).isdisjoint("*?[."):
                raise UsageError(with_suggestion(f"{self.dag_id} has no task {name!r} to stub", name, self.tasks))
        MASKER.add_values([request.variables, request.conf])
        bench = self._bench
        request = replace(request, variables=bench.variables | request.variables)

        def run(session: AirflowSession) -> DagRun:
            # This imports Airflow, which the session has set up by now.
            from dagtest.run.request import dry_run

            run = partial(dry_run, session, self.airflow)
            return self._fuzz(session, run, request, fuzz, seed) if fuzz else run(request)

        outcome = Run(bench.call(run, self.env))
        bench.variables.update(outcome.variables)
        return outcome

    def _fuzz(
        self, session: AirflowSession, run: Callable[[RunRequest], DagRun], request: RunRequest, count: int, seed: int
    ) -> DagRun:
        """Each example starts from what the test has put in the fakes."""
        from dagtest.datagen.fuzz import FuzzTarget, fuzz
        from dagtest.run.checkpoint import Checkpoint

        dag, fakes = self.airflow, self._bench.fakes
        interval = partial(session.interval, dag)
        return fuzz(FuzzTarget(dag, fakes, run, Checkpoint(fakes).restore, interval), request, count, seed)

    def _in(self, env: str | None) -> Dag:
        return self if env is None else Dags(self._bench, env)[self.dag_id]


def _obstacle(loaded: Loaded) -> str | None:
    if loaded.errors:
        return f"{loaded.path} does not load: {_describe(loaded.errors[0])}"
    return f"{loaded.path} was not loaded: {loaded.not_checked.reason}" if loaded.not_checked else None


def _describe(error: LoadError) -> str:
    failure = error.failure
    return f"{failure.summary} (at {place(failure.location.path, failure.location.line)})"
