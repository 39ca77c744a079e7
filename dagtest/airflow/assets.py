"""Assets, which Airflow 2 calls datasets: their updates, and the schedules that wait for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any


@dataclass(frozen=True)
class AssetUpdate:
    uri: str
    name: str
    aliases: tuple[str, ...]
    """Those that it came through."""
    task_id: str
    at: datetime
    event: Any
    """Airflow 3's own record of it, or the id of Airflow 2's."""


def asset_condition(dag: Any) -> Any:
    """What a DAG's schedule waits for. A partitioned one also waits for keys, which a dry run does not map."""
    if type(dag.timetable).__name__ == "PartitionedAssetTimetable":
        return None
    return getattr(dag.timetable, "asset_condition", None) or getattr(dag.timetable, "dataset_condition", None)


def concerns(condition: Any, update: AssetUpdate) -> bool:
    if "Alias" in type(condition).__name__:
        return condition.name in update.aliases
    if parts := getattr(condition, "objects", None):
        return any(concerns(part, update) for part in parts)
    uri, name = getattr(condition, "uri", None), getattr(condition, "name", None)
    return uri == update.uri if uri else name == update.name


def still_awaited(condition: Any, updates: Sequence[AssetUpdate]) -> list[str]:
    """The assets for whose updates a schedule is still waiting. None are left once it is met."""
    parts = getattr(condition, "objects", None)
    if not parts or "Alias" in type(condition).__name__:
        is_met = any(concerns(condition, update) for update in updates)
        return [] if is_met else [getattr(condition, "uri", None) or condition.name]
    awaited = [still_awaited(part, updates) for part in parts]
    if type(condition).__name__.endswith("Any"):
        return min(awaited, key=len)
    return [name for names in awaited for name in names]
