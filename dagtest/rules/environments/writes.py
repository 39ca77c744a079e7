"""What each environment writes: as rendered, and as seen in dry runs."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from msgspec import Struct

from dagtest.model.findings import Location, Problem
from dagtest.model.layout import project_parts
from dagtest.model.snapshot import Snapshot
from dagtest.model.tables import GLOBAL_SCHEMES


class Write(Struct):
    uri: str
    server: str | None
    location: Location
    dag: str
    task: str
    env: str

    def problem(self, message: str, help: str, envs: tuple[str, ...]) -> Problem:
        return Problem(self.location, message, help, self.dag, self.task, envs)

    @property
    def project(self) -> str | None:
        return self.uri.removeprefix("bigquery://").rsplit(".", 2)[0] if self.uri.startswith("bigquery://") else None


def writes(repo: Snapshot) -> Iterator[Write]:
    if len(repo.settings.environments) < 2:
        return
    rendered = set()
    for task in repo.tasks:
        for access in task.accesses:
            if access.mode != "read" and (access.server or _is_global(access.uri)):
                rendered.add((task.dag_id, task.task_id, task.env, access.uri))
                yield Write(
                    access.uri, access.server, access.location or task.location, task.dag_id, task.task_id, task.env
                )
    for run in repo.all_runs():
        for result in run.tasks:
            for touch in result.touches:
                is_new = (run.dag, result.task, run.env, touch.uri) not in rendered
                if is_new and touch.mode != "read" and _is_global(touch.uri):
                    yield Write(touch.uri, None, result.location or Location(run.path), run.dag, result.task, run.env)


def _is_global(uri: str) -> bool:
    """A BigQuery table with no project lies in each environment's own."""
    return uri.startswith(GLOBAL_SCHEMES) and (uri.count(".") >= 2 or not uri.startswith("bigquery://"))


def shared_projects(repo: Snapshot) -> set[str]:
    """The projects that a config file gives to more than one environment."""
    ids = [[project.id for project in config.projects] for config in repo.configs.values()]
    return {project for projects in ids for project in projects if projects.count(project) > 1}


def trespasses(repo: Snapshot) -> Iterator[tuple[Write, str]]:
    """Each write from outside production into what is production's alone, with that environment's name."""
    production = {each.name: each for each in repo.settings.environments if each.production}
    projects = [project for config in repo.configs.values() for project in config.projects]
    granted = {(project.id, project.env) for project in projects}
    for write in writes(repo):
        if write.env in production or (write.project, write.env) in granted:
            continue
        named = project_parts(repo.settings, write.project or "").get("env")
        for name, environment in production.items():
            owned = any(fnmatchcase(write.uri, pattern) for pattern in environment.owns)
            if owned or (write.project, name) in granted or named == name.lower():
                yield write, name
