"""The few things to supply that would let the most tasks of a dry run be checked."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec import Struct

from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import DagRun, TaskResult

_MAX_STEPS = 8


class NextStep(Struct):
    tasks: int
    reason: str
    remedy: str


def next_steps(runs: list[DagRun]) -> list[NextStep]:
    """A task counts for what it lacks or assumed, and for what stopped the task whose result it needs."""
    waiting: dict[str, set[tuple[str, str]]] = defaultdict(set)
    obstacles: dict[str, Obstacle] = {}
    for run in runs:
        by_id = {result.task: result for result in run.tasks if result.state == "not_run"}
        for result in run.tasks:
            for obstacle in _root_causes(result, by_id):
                key = obstacle.subject or obstacle.reason
                waiting[key].add((run.dag, result.task))
                obstacles.setdefault(key, obstacle)
    ranked = sorted(waiting, key=lambda key: (-len(waiting[key]), key))[:_MAX_STEPS]
    return [
        NextStep(len(waiting[key]), obstacles[key].reason, obstacles[key].remedy or "stub those tasks")
        for key in ranked
    ]


def _root_causes(result: TaskResult, not_run: dict[str, TaskResult]) -> Iterator[Obstacle]:
    for obstacle in result.needs:
        while (producer := not_run.get(obstacle.subject or "")) and producer.needs[0].subject != obstacle.subject:
            obstacle = producer.needs[0]
        yield obstacle
