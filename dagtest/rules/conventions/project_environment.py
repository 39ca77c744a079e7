from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.layout import project_parts
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("project-environment", Severity.ERROR)
def project_environment(repo: Snapshot) -> Iterator[Problem]:
    """An environment is given a project whose name says that it is another environment's.

    Every pull request would write to production, or production would never be updated.
    The name is read by `conventions.project-pattern`; other names are allowed.
    """
    for config in repo.configs.values():
        for project in config.projects:
            named = project_parts(repo.settings, project.id).get("env")
            if named and named != project.env.lower():
                message = f"{project.env} is given {project.id}, which is a {named.upper()} project"
                yield Problem(project.location, message, f"name a {project.env} project here", envs=(project.env,))
