"""What a run left behind, by the names that a case uses."""

import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from dagtest.cases.given import qualified
from dagtest.fakes import Fakes
from dagtest.model.errors import InputError, MissingExtraError, UsageError
from dagtest.model.plain import plain_value
from dagtest.model.runs import DagRun, TaskResult, Touch
from dagtest.model.suggest import did_you_mean, with_suggestion
from dagtest.model.tables import Column
from dagtest.repo.fixtures.tables import DATA_SUFFIXES, read_rows
from dagtest.services import service_of

Table = tuple[list[Column], list[dict[str, Any]]]
_MAX_NAMED = 5


def every_run(outcome: DagRun) -> list[DagRun]:
    """Each run of a backfill in order, and after each the runs that it started."""
    return [each for run in (*outcome.earlier, outcome) for each in run.with_triggered()]


def changed_variables(outcome: DagRun) -> dict[str, str | None]:
    return {key: value for run in every_run(outcome) for key, value in run.variables.items()}


@dataclass
class Results:
    """Of a backfill, the tasks are those of its last run."""

    run: DagRun
    fakes: Fakes
    project: str | None
    variables: Mapping[str, str | None] = field(default_factory=dict)
    """As the run left them, whether it set them or was given them."""

    def tasks(self, name: str) -> list[TaskResult]:
        """A mapped task's id stands for all its instances, and `id[0]` for one."""
        if found := [task for own, task in self.run.named_tasks() if name in (own, f"{own}[{task.map_index}]")]:
            return found
        raise UsageError(with_suggestion(f"the run has no task {name!r}", name, dict(self.run.named_tasks())))

    def returned(self, name: str) -> Any:
        tasks = self.tasks(name)
        values = [plain_value(task.return_value, "number") for task in tasks]
        return values if tasks[0].map_index >= 0 and not name.endswith("]") else values[0]

    def written(self) -> list[tuple[str, str]]:
        """Each table and object that was written and not removed, as its service and its name in a case."""
        touches = (touch for touch in self._touches() if touch.mode != "read")
        modes = {touch.uri: touch.mode for touch in touches}
        kept = ((service_of(uri), uri) for uri, mode in modes.items() if mode != "drop")
        places = [(service.name, uri.removeprefix(service.prefix)) for service, uri in kept if service]
        own = f"{self.project}."
        return [(service, name.removeprefix(own) if service == "bigquery" else name) for service, name in places]

    def used(self, service: str) -> list[str]:
        """The full names of the tables that were read or written."""
        uris = (touch.uri for touch in self._touches())
        return [uri.partition("://")[2] for uri in uris if (own := service_of(uri)) and own.name == service]

    def table(self, service: str, name: str) -> Table:
        try:
            database, table = self.fakes.get(service), qualified(service, name, self.project)
            return database.columns(table), database.rows(table)
        except MissingExtraError:
            raise
        except UsageError:
            raise UsageError(f"there is no table {name}; {self.alternatives(service, name)}") from None

    def alternatives(self, service: str, name: str) -> str:
        written = [other for store, other in self.written() if store == service]
        return did_you_mean(name, written) or f"the run wrote {', '.join(written[:_MAX_NAMED]) or 'none there'}"

    def content(self, service: str, key: str) -> bytes | None:
        try:
            return self.fakes.get(service).get(key)
        except LookupError:
            return None

    def object_rows(self, service: str, key: str) -> Table:
        suffix = PurePosixPath(key).suffix.lower()
        if suffix not in DATA_SUFFIXES:
            raise UsageError(f"to be read as rows, {key} must end in one of {', '.join(DATA_SUFFIXES)}")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, f"object{suffix}")
            path.write_bytes(self.content(service, key) or b"")
            try:
                return read_rows(path)
            except InputError as error:
                raise UsageError(str(InputError(key, error.line, error.cause))) from None

    def _touches(self) -> Iterator[Touch]:
        return (touch for run in every_run(self.run) for task in run.tasks for touch in task.touches)
