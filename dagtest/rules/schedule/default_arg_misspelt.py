from collections.abc import Iterator
from difflib import get_close_matches

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("default-arg-misspelt", Severity.WARNING)
def default_arg_misspelt(repo: Snapshot) -> Iterator[Problem]:
    """A key of `default_args` is almost the name of a task argument.

    Airflow ignores keys that no task takes, so `retry_dealy` or `depend_on_past` silently does nothing.
    """
    for dag in repo.dags:
        for key in dag.idle_defaults:
            if key not in dag.task_arguments and (near := get_close_matches(key, dag.task_arguments, 1, 0.87)):
                message = f"no task takes the default argument {key!r}"
                yield dag.problem(dag.argument(f"default_args.{key}"), message, f"did you mean {near[0]!r}?")
