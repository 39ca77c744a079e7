"""What the rules about the order of reads and writes share."""

from collections import defaultdict
from collections.abc import Iterator

from dagtest.model.dags import Task
from dagtest.model.graph import TaskGraph
from dagtest.model.snapshot import Snapshot
from dagtest.model.tables import Access

Use = tuple[Task, Access]
UNLESS_GATED = "unless their conditions never hold together, which cannot be told"


def shared_tables(repo: Snapshot) -> Iterator[tuple[TaskGraph, list[Use]]]:
    """For each table or object that several tasks of one DAG touch: the DAG's graph, and the uses."""
    for dag in repo.dags:
        uses: dict[tuple[str, str | None], list[Use]] = defaultdict(list)
        for task in () if dag.cycle else dag.tasks:
            for access in task.accesses:
                uses[access.uri, access.server].append((task, access))
        graph = TaskGraph(dag)
        for group in uses.values():
            if len({task.task_id for task, _ in group}) > 1:
                yield graph, group


def overlap(one: Access, other: Access) -> bool:
    return one.partition is None or other.partition is None or one.partition == other.partition
