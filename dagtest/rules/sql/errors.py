"""Turning what the SQL analysis found into problems."""

from collections.abc import Iterator

from msgspec.structs import replace

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.model.sql import SqlFault


def sql_problems(repo: Snapshot, kind: SqlFault) -> Iterator[Problem]:
    for task in repo.tasks:
        for error in task.sql_facts.errors if task.sql_facts else ():
            if error.kind == kind:
                # The message may name each environment's own project.
                problem = task.problem(error.location, error.message, error.help, cause=kind)
                yield problem if error.is_sure else replace(problem, severity=Severity.WARNING)
