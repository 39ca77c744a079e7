"""Stand-ins for tasks that are not to be executed."""

from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from dagtest.airflow.executor import Executor
from dagtest.airflow.mapping import base_named, operator_class, operator_name
from dagtest.airflow.state import RETURN_KEY, ActiveRun
from dagtest.fakes.given import write_given
from dagtest.load.runtime import Runtime
from dagtest.model.errors import UsageError
from dagtest.model.runs import Touch
from dagtest.model.suggest import with_suggestion

OPERATOR, PROGRAM = "operator:", "program:"


class Stubs:
    """A stub's key is `dag_id.task_id`, `operator:Class` or `program:name`. A request may give a task's id alone."""

    def __init__(self, runtime: Runtime, requested: Mapping[str, Any]) -> None:
        self._runtime, self._requested = runtime, requested
        self._configured = dict.fromkeys(runtime.settings.stub_writes) | runtime.settings.stubs
        both = {**self._configured, **requested}
        self.programs = {key.removeprefix(PROGRAM): value for key, value in both.items() if key.startswith(PROGRAM)}
        """What each stubbed program prints."""

    def of(self, dag: Any) -> dict[str, Any]:
        """The return value of each stubbed task."""
        stubs: dict[str, Any] = {}
        for task in dag.tasks if self._configured or self._requested else ():
            names = _names(task)
            for own, given in ((names, self._configured), ([*names, task.task_id], self._requested)):
                stubs.update((task.task_id, value) for key, value in given.items() if _matches(key, own))
        return stubs

    def write(self, task: Any, programs: Iterable[str] | None = None) -> list[Touch]:
        """Leave the tables and objects of a stubbed task, or of the stubbed programs that it ran."""
        fakes, settings = self._runtime.fakes, self._runtime.settings
        names = _names(task) if programs is None else [PROGRAM + name for name in programs]
        with fakes.task() as activity:
            for key, given in settings.stub_writes.items():
                if _matches(key, names):
                    write_given(fakes, given, Path(settings.root))
        return activity.touches


def _names(task: Any) -> list[str]:
    classes = (operator_name(task), *(base.__name__ for base in operator_class(task).__mro__))
    return [f"{task.dag_id}.{task.task_id}", *(OPERATOR + name for name in classes)]


def _matches(key: str, names: list[str]) -> bool:
    """A glob for tasks does not reach the names of classes and programs."""
    kind = next((prefix for prefix in (OPERATOR, PROGRAM) if key.startswith(prefix)), None)
    own = (name for name in names if name.startswith(kind or "") and (kind or ":" not in name))
    return any(fnmatchcase(name, key) for name in own)


def apply_stub(executor: Executor, run: ActiveRun, task: Any, map_index: int) -> None:
    """Push the stub's value, and each of its keys if it is a dict, and skip what the real task would."""
    value = run.stubs[task.task_id]
    if value is None:
        return
    keyed = value if isinstance(value, dict) else {}
    for key, item in {**keyed, RETURN_KEY: value}.items():
        executor.push(run, task, map_index, str(key), item)
    if base_named(task, "BranchMixIn", "BranchSQLOperator"):
        chosen = set(value) if isinstance(value, list | tuple | set) else {str(value)}
        for name in chosen - run.dag.task_dict.keys():
            cause = f"the stub of the branch {task.task_id} chooses {name!r}, which is no task"
            raise UsageError(with_suggestion(cause, str(name), run.dag.task_dict))
        joins = (run.dag.get_task(name).get_flat_relative_ids(upstream=False) for name in chosen)
        run.followed.setdefault(task.task_id, {})[map_index] = {"followed": list(chosen.union(*joins))}
    elif base_named(task, "ShortCircuitOperator") and not value:
        everything = getattr(task, "ignore_downstream_trigger_rules", True)
        below = task.get_flat_relatives(upstream=False) if everything else task.downstream_list
        run.skip(other.task_id for other in below if not other.is_teardown)
