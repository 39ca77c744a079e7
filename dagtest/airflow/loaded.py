"""What came of loading one DAG file."""

from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

from dagtest.airflow.origins import Origin, Origins
from dagtest.airflow.secrets import Lookup
from dagtest.model.findings import Location, NotChecked
from dagtest.model.runs import Failure
from dagtest.model.settings import Environment
from dagtest.verdict.events import Event


@dataclass
class LoadError:
    failure: Failure
    exception: BaseException
    dag_id: str | None = None
    """The DAG that Airflow refused, by validation, a policy or serialisation. None when the file did not execute."""


@dataclass
class Loaded:
    path: str
    folder: Path
    """The DAG folder that holds the file."""
    env: Environment
    origins: Origins
    dags: list[Any] = field(default_factory=list)
    """Every DAG that the file registers, including those that `errors` and `cyclic` name."""
    unregistered: list[Any] = field(default_factory=list)
    """DAGs that the file creates and Airflow does not find."""
    cyclic: set[str] = field(default_factory=set)
    errors: list[LoadError] = field(default_factory=list)
    not_checked: NotChecked | None = None
    """Takes the place of errors that may come from a made-up value, a blocked call or a fake's gap."""
    module: ModuleType | None = None
    lookups: list[Lookup] = field(default_factory=list)
    calls: list[Event] = field(default_factory=list)
    """What else it met while it was parsed: blocked calls, missing files, the fakes' gaps."""
    folders: list[str | Path] = field(default_factory=list)
    """The folders that it created, which its tasks expect to find."""

    @property
    def missing(self) -> list[Lookup]:
        """The look-ups that got a made-up value."""
        return [lookup for lookup in self.lookups if lookup.missing]

    @property
    def blocked(self) -> list[tuple[str, Location]]:
        """The calls that the sandbox stopped, each as a sentence with the user's deepest frame."""
        stopped = (event for event in self.calls if event.effect == "blocked")
        return [(event.obstacle.reason, (*event.stack, Location(self.path))[0]) for event in stopped]

    def events(self, fixtures: str) -> list[Event]:
        return [*(event for lookup in self.lookups for event in lookup.events(fixtures)), *self.calls]

    def origin(self, dag: Any) -> Origin:
        return self.origins.of(dag)

    def location(self, dag: Any, task_id: str | None = None) -> Location:
        """Return the user's deepest frame at the creation of a DAG or one of its tasks."""
        origin = self.origin(dag)
        stack = origin.tasks.get(task_id or "") or origin.created
        return stack[0] if stack else Location(self.path)
