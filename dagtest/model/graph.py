"""Questions about the order of a DAG's tasks."""

from functools import cached_property
from graphlib import TopologicalSorter

from dagtest.model.dags import Dag, Task


class TaskGraph:
    """The edges of a DAG that has no cycle."""

    def __init__(self, dag: Dag) -> None:
        self.tasks = {task.task_id: task for task in dag.tasks}

    @cached_property
    def ordered(self) -> list[Task]:
        edges = {task_id: task.upstream for task_id, task in self.tasks.items()}
        return [self.tasks[task_id] for task_id in TopologicalSorter(edges).static_order()]

    @cached_property
    def downstream(self) -> dict[str, list[str]]:
        children: dict[str, list[str]] = {task_id: [] for task_id in self.tasks}
        for task in self.tasks.values():
            for parent in task.upstream:
                children[parent].append(task.task_id)
        return children

    def precedes(self, first: str, second: str) -> bool:
        # Most questions are about a parent, which spares working out every task's ancestors.
        return first in self.tasks[second].upstream[:4] or bool(self._ancestors[second] & self._bits[first])

    def unordered(self, one: str, other: str) -> bool:
        """Whether two tasks can run at the same time: no path joins them, and no branch parts them."""
        if one == other or self.precedes(one, other) or self.precedes(other, one):
            return False
        return not any(
            self.precedes(branch, one) and self.precedes(branch, other) and self._parts(branch, one, other)
            for branch in self._branches
        )

    def _parts(self, branch: str, one: str, other: str) -> bool:
        def arms(task_id: str) -> set[str]:
            return {arm for arm in self.downstream[branch] if arm == task_id or self.precedes(arm, task_id)}

        return not arms(one) & arms(other)

    @cached_property
    def _branches(self) -> list[str]:
        return [task.task_id for task in self.tasks.values() if task.branch]

    @cached_property
    def _bits(self) -> dict[str, int]:
        return {task_id: 1 << index for index, task_id in enumerate(self.tasks)}

    @cached_property
    def _ancestors(self) -> dict[str, int]:
        ancestors: dict[str, int] = {}
        for task in self.ordered:
            ancestors[task.task_id] = 0
            for parent in task.upstream:
                ancestors[task.task_id] |= ancestors[parent] | self._bits[parent]
        return ancestors
