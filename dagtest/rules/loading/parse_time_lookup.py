from collections import defaultdict
from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import DagFile, ParseTimeLookup, Snapshot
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
    query or a call, and when one fails the file's DAGs are gone. A file's look-ups of one kind give one finding.
    """
    by_source: dict[tuple[str, str], list[tuple[ParseTimeLookup, DagFile]]] = defaultdict(list)
    for file in repo.files:
        for lookup in file.lookups:
            by_source[lookup.location.path, lookup.kind].append((lookup, file))
    for (_, kind), found in by_source.items():
        first = min((lookup for lookup, _ in found), key=lambda lookup: lookup.location.line or 0)
        others = len({lookup.name for lookup, _ in found}) - 1
        message = f"{_what_happens(first, others)} each time the file is parsed"
        envs, paths = tuple(file.env for _, file in found), tuple(file.path for _, file in found)
        yield Problem(first.location, message, HELP[kind], envs=envs, affects=paths)


def _what_happens(first: ParseTimeLookup, others: int) -> str:
    if first.kind == "network":
        return first.name
    subject = f"{first.kind} {first.name!r}"
    return f"{subject} and {others} more are read" if others else f"{subject} is read"
