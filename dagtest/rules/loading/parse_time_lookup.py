from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule

HELP = {
    "Variable": "read it inside a task, or in a template: {{ var.value.NAME }}",
    "Connection": "pass the connection's id, and let the task look it up",
    "network": "make the call inside a task",
}


@rule("parse-time-lookup", Severity.WARNING)
def parse_time_lookup(repo: Snapshot) -> Iterator[Problem]:
    """A file reads a Variable or a Connection, or uses the network, while it is parsed.

    Airflow parses every file about twice a minute and before each task. Each look-up then costs a
    query or a call, and when one fails the file's DAGs are gone.
    """
    for file in repo.files:
        for lookup in file.lookups:
            what = lookup.name if lookup.kind == "network" else f"{lookup.kind} {lookup.name!r} is read"
            message, help = f"{what} each time the file is parsed", HELP[lookup.kind]
            yield Problem(lookup.location, message, help, envs=(file.env,), cause=lookup.kind, affects=(file.path,))
