from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.model.suggest import did_you_mean
from dagtest.rules.registry import rule


@rule("template-missing", Severity.ERROR)
def template_missing(repo: Snapshot) -> Iterator[Problem]:
    """A template file is not found.

    Airflow looks beside the DAG file and in `template_searchpath`. It takes any value that ends in one of the
    operator's template extensions for a file, even a whole command that ends in `.sh`.
    """
    for task in repo.tasks:
        for fault in task.template_faults:
            if fault.kind == "missing-file":
                name = fault.name or ""
                if name.endswith((".sh", ".bash")) and (" " in name or name.startswith(("/", "."))):
                    help: str | None = "if this is a command, end it with a space, so that it is not taken for a file"
                else:
                    help = did_you_mean(name, fault.known) or "it must lie beside the DAG or in template_searchpath"
                yield task.problem(fault.location, f"the template file {name!r} of {fault.field} is not found", help)
