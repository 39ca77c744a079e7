"""Airflow's context for one task, which is costly to build."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass
class LazyContext:
    task: Any
    build: Callable[[], Mapping[str, Any]]
    known_names: dict[Hashable, set[str]]
    """Shared by the tasks of one DAG."""

    @property
    def names(self) -> set[str]:
        # A task's group may be mapped or a loop, which adds names.
        alike = (getattr(self.task.task_group, "group_id", None), bool(self.task.inlets or self.task.outlets))
        if alike not in self.known_names:
            self.known_names[alike] = set(self.build())
        return self.known_names[alike]

    def get(self, name: str) -> Any:
        return self.build().get(name)
