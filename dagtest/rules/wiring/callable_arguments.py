from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("callable-arguments", Severity.ERROR)
def callable_arguments(repo: Snapshot) -> Iterator[Problem]:
    """A task's arguments do not fit its function.

    The task fails with a TypeError. Arguments come from `op_args`, `op_kwargs` and the names in Airflow's context.
    """
    for task in repo.tasks:
        if not (call := task.call_mismatch):
            continue
        if call.missing:
            message = f"{call.function}() needs {', '.join(map(repr, call.missing))}, which the task does not pass"
        else:
            message = f"{call.function}() cannot be called with the task's arguments: {call.refusal}"
        help = (
            f"it passes {', '.join(map(repr, call.unused))}, which the function does not take" if call.unused else None
        )
        yield task.problem(call.location, message, help)
