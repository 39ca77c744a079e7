from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("undefined-name", Severity.ERROR)
def undefined_name(repo: Snapshot) -> Iterator[Problem]:
    """A task's function, or one that it calls, uses a name that is not defined.

    The file loads, and the task fails with a NameError when it comes to that line. A function that runs in a
    virtualenv, another interpreter or a container sees nothing of its module, not even the imports.
    """
    for task in repo.tasks:
        for unbound in task.unbound_names:
            help = (
                "it runs apart from its module; import or define it inside" if unbound.isolated else unbound.suggestion
            )
            yield task.problem(unbound.location, f"{unbound.name!r} is not defined in {unbound.function}()", help)
