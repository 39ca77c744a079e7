"""What each environment writes: as rendered, and as seen in dry runs."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from msgspec import Struct
from msgspec.structs import replace

from dagtest.model.findings import Location, Problem
from dagtest.model.layout import project_parts
from dagtest.model.settings import Environment
from dagtest.model.snapshot import Snapshot
from dagtest.model.tables import GLOBAL_SCHEMES, Mode


class Write(Struct):
    uri: str
    mode: Mode
    server: str | None
    location: Location
    dag: str
    task: str
    env: str

    def problem(self, message: str, help: str, envs: tuple[str, ...]) -> Problem:
        return Problem(self.location, message, help, self.dag, self.task, envs)

    def foreign_problem(self, owner: Environment) -> Problem:
        message = f"{self.env} writes {self.uri}, which belongs to {owner.name}"
        problem = self.problem(message, "take the project or bucket from the environment", (self.env,))
        # One line of a factory may write many tables of one project.
        return replace(problem, cause=self.project or self.uri.split("/")[2])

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
                place = access.location or task.location
                yield Write(access.uri, access.mode, access.server, place, task.dag_id, task.task_id, task.env)
    for run in repo.all_runs():
        for result in run.tasks:
            for touch in result.touches:
                is_new = (run.dag, result.task, run.env, touch.uri) not in rendered
                if is_new and touch.mode != "read" and _is_global(touch.uri):
                    yield Write(
                        touch.uri,
                        touch.mode,
                        None,
                        result.location or Location(run.path),
                        run.dag,
                        result.task,
                        run.env,
                    )


def _is_global(uri: str) -> bool:
    """A BigQuery table with no project lies in each environment's own."""
    return uri.startswith(GLOBAL_SCHEMES) and (uri.count(".") >= 2 or not uri.startswith("bigquery://"))


def shared_projects(repo: Snapshot) -> set[str]:
    """The projects that a config file gives to more than one environment."""
    ids = [[project.id for project in config.projects] for config in repo.configs.values()]
    return {project for projects in ids for project in projects if projects.count(project) > 1}


def foreign_writes(repo: Snapshot) -> Iterator[tuple[Write, Environment]]:
    """Each write into what is another environment's alone, with that environment."""
    projects = [project for config in repo.configs.values() for project in config.projects]
    granted = {(project.id, project.env) for project in projects}
    for write in writes(repo):
        writer = repo.settings.environment(write.env)
        if (write.project, write.env) in granted:
            continue
        named = project_parts(repo.settings, write.project or "").get("env")
        for owner in repo.settings.environments:
            has_project = (write.project, owner.name) in granted or named == owner.name.lower()
            is_production = has_project and owner.production and not writer.production
            if owner is not writer and (is_production or _belongs_to(owner, writer, write)):
                yield write, owner


def _belongs_to(owner: Environment, writer: Environment, write: Write) -> bool:
    """Whether a write is into `owner`'s data. The narrower `owns` pattern decides, and equal ones share."""
    theirs, own = ([pattern for pattern in each.owns if fnmatchcase(write.uri, pattern)] for each in (owner, writer))
    if any(not any(fnmatchcase(mine, pattern) for mine in own) for pattern in theirs):
        return True
    # Deleting a whole prefix or dataset takes along what others own inside it.
    inside = (pattern for pattern in owner.owns if pattern not in writer.owns and pattern.startswith(write.uri[:-1]))
    return write.mode == "drop" and write.uri.endswith("*") and any(inside)
