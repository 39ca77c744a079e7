"""Turning what the SQL analysis found into problems."""

from collections.abc import Iterator

from dagtest.model.findings import Problem
from dagtest.model.snapshot import Snapshot
from dagtest.model.sql import SqlFault


def sql_problems(repo: Snapshot, kind: SqlFault) -> Iterator[Problem]:
    for task in repo.tasks:
        for error in task.sql_facts.errors if task.sql_facts else ():
            if error.kind == kind:
                # The message may name each environment's own project.
                yield task.problem(error.location, error.message, error.help, cause=kind)
