"""The seam between our scheduler and the task runner of either Airflow line."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from dagtest.airflow.assets import AssetUpdate
from dagtest.airflow.secrets import Secrets
from dagtest.airflow.state import ActiveRun, Attempt, Outcome
from dagtest.model.obstacles import Obstacle
from dagtest.verdict.frames import UserCode

HISTORY = Obstacle("missing", "it reads what earlier runs left, and a dry run has none")
REAL_EVENTS = Obstacle("missing", "it reads asset events, whose content only real runs have")
OWN_DATABASE = Obstacle("missing", "it queries Airflow's own database, which in a dry run holds only this run")


class Trigger(Protocol):
    def __call__(
        self, dag_id: str, run_id: str, logical_date: datetime | None, conf: Mapping[str, Any] | None, reset: bool
    ) -> ActiveRun | None:
        """Run another DAG to its end. Return None if it already has such a run."""


@dataclass
class Services:
    """What running tasks may ask of the dry run."""

    runs: dict[tuple[str, str], ActiveRun]
    secrets: Callable[[], Secrets]
    code: UserCode
    trigger: Trigger
    callback: Callable[[Callable[[Any], Any], Any], None]
    """Calls one of the user's callbacks with its context."""
    timeout: Callable[[float], AbstractContextManager[None]]
    pulled: Callable[[str, str, str], None]
    """Hears of each XCom that is asked for, by DAG id, task id and key."""
    gap: Callable[[Obstacle], None]
    """Hears of each answer that a deployment with a history might give differently."""


class Executor(Protocol):
    """One serves a dry run and all the runs that it triggers."""

    def begin(self, run: ActiveRun) -> None:
        """Create a run's records, replacing those of an earlier run with its id."""

    def expand(self, run: ActiveRun, task: Any) -> None: ...

    def next_iteration(self, run: ActiveRun, task_ids: list[str]) -> None:
        """Set aside what a loop's tasks have pushed."""

    def attempt(self, run: ActiveRun, attempt: Attempt) -> Outcome: ...

    def push(self, run: ActiveRun, task: Any, map_index: int, key: str, value: Any) -> None: ...

    def xcoms(self, run: ActiveRun, task_id: str, map_index: int) -> dict[str, Any]: ...

    def settle(self, run: ActiveRun, task_id: str, map_index: int, state: str) -> None:
        """Record the final state of an instance."""

    def end(self, run: ActiveRun) -> None: ...

    def asset_updates(self, run: ActiveRun) -> list[AssetUpdate]:
        """What its tasks have updated since it began."""

    def callback_context(self, run: ActiveRun, task: Any, map_index: int) -> Any:
        """Return the context of the DAG's own callbacks."""
