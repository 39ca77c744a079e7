from collections import defaultdict
from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.environments.writes import shared_projects, writes
from dagtest.rules.registry import rule


@rule("shared-project", Severity.WARNING)
def shared_project(repo: Snapshot) -> Iterator[Problem]:
    """A config file gives two environments one project.

    That is allowed, but the same pipeline then runs twice on the same data. The finding lists what both would write.
    """
    shared = shared_projects(repo)
    writers: dict[str | None, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for write in writes(repo) if shared else ():
        writers[write.project][write.uri].add(write.env)
    for config in repo.configs.values():
        for project_id in sorted(shared):
            projects = [project for project in config.projects if project.id == project_id]
            if len(projects) > 1:
                envs = tuple(project.env for project in projects)
                both = sorted(uri for uri, writing in writers[project_id].items() if len(writing) > 1)
                message = f"{' and '.join(envs)} share the project {project_id}"
                message += f", and both write {', '.join(both)}" if both else ""
                yield Problem(projects[0].location, message, "give each environment its own project", envs=envs)
