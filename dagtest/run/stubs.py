"""Stand-ins for tasks that are not to be executed."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any

from dagtest.airflow.executor import Executor
from dagtest.airflow.mapping import base_named
from dagtest.airflow.state import RETURN_KEY, Run
from dagtest.model.errors import UsageError
from dagtest.model.suggest import with_suggestion


def stubs_for(dag: Any, configured: Mapping[str, Any], requested: Mapping[str, Any]) -> dict[str, Any]:
    """Match the settings' stubs by `dag_id.task_id`, and a request's by that or by the task id alone."""
    stubs = {}
    for task_id in dag.task_dict if configured or requested else ():
        full = f"{dag.dag_id}.{task_id}"
        for names, given in (([full], configured), ([full, task_id], requested)):
            for pattern, value in given.items():
                if any(fnmatchcase(name, pattern) for name in names):
                    stubs[task_id] = value
    return stubs


def apply_stub(executor: Executor, run: Run, task: Any, map_index: int) -> None:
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
