import re
from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule

PROJECT_ID = re.compile(r"([a-z0-9.-]+:)?[a-z][a-z0-9-]{4,28}[a-z0-9]")


@rule("project-id", Severity.ERROR)
def project_id(repo: Snapshot) -> Iterator[Problem]:
    """A config file names a project that Google Cloud cannot have.

    An id is 6 to 30 lower-case letters, digits and hyphens, starts with a letter and does not end with a hyphen.
    """
    for config in repo.configs.values():
        for project in config.projects:
            if not PROJECT_ID.fullmatch(project.id):
                help = "use 6 to 30 lower-case letters, digits and hyphens, with a letter first and no hyphen last"
                yield Problem(project.location, f"{project.id!r} is not a legal project id", help, envs=(project.env,))
