"""Questions about the order of a DAG's tasks."""

from collections.abc import Collection
from functools import cached_property
from graphlib import TopologicalSorter

from dagtest.model.dags import DagFacts, Task

_AFTER_FAILURE = ("one_failed", "all_failed")
_CONDITIONAL = (*_AFTER_FAILURE, "all_skipped")
_STOPPED_BY_FAILURE = ("all_success", "none_failed", "none_failed_min_one_success")


class TaskGraph:
    """The edges of a DAG that has no cycle."""

    def __init__(self, dag: DagFacts) -> None:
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
        """Whether two tasks can run at the same time: no path joins them, and no branch or failure parts them."""
        if one == other or self.precedes(one, other) or self.precedes(other, one):
            return False
        if self._needs_failure_that_stops(one, other) or self._needs_failure_that_stops(other, one):
            return False
        return not any(
            self.precedes(branch, one) and self.precedes(branch, other) and self._on_different_arms(branch, one, other)
            for branch in self._branches
        )

    def have_own_gates(self, one: str, other: str) -> bool:
        """Whether each task has a condition that the other lacks. Those two may never hold together."""
        first, second = ((self._ancestors[task] | self._bits[task]) & self._gates for task in (one, other))
        return bool(first & ~second and second & ~first)

    def _needs_failure_that_stops(self, one: str, other: str) -> bool:
        """Whether one task runs only after a failure that stops the other."""
        for handler in self._failure_handlers:
            if handler.task_id == one or self._must_succeed[one] & self._bits[handler.task_id]:
                spared = [bool(self._must_not_fail[other] & self._bits[parent]) for parent in handler.upstream]
                if all(spared) if handler.trigger_rule == "one_failed" else any(spared):
                    return True
        return False

    def _on_different_arms(self, branch: str, one: str, other: str) -> bool:
        def arms(task_id: str) -> set[str]:
            return {arm for arm in self.downstream[branch] if arm == task_id or self.precedes(arm, task_id)}

        return not arms(one) & arms(other)

    @cached_property
    def _branches(self) -> list[str]:
        return [task.task_id for task in self.tasks.values() if task.branch]

    @cached_property
    def _failure_handlers(self) -> list[Task]:
        return [task for task in self.tasks.values() if task.upstream and task.trigger_rule in _AFTER_FAILURE]

    @cached_property
    def _gates(self) -> int:
        gates = (task for task in self.tasks.values() if task.may_skip or task.trigger_rule in _CONDITIONAL)
        return sum(self._bits[task.task_id] for task in gates)

    @cached_property
    def _bits(self) -> dict[str, int]:
        return {task_id: 1 << index for index, task_id in enumerate(self.tasks)}

    @cached_property
    def _ancestors(self) -> dict[str, int]:
        return self._ancestors_through(None)

    @cached_property
    def _must_succeed(self) -> dict[str, int]:
        return self._ancestors_through(["all_success"])

    @cached_property
    def _must_not_fail(self) -> dict[str, int]:
        return self._ancestors_through(_STOPPED_BY_FAILURE)

    def _ancestors_through(self, rules: Collection[str] | None) -> dict[str, int]:
        """Each task's ancestors as bits, following only the tasks that have one of these trigger rules."""
        ancestors: dict[str, int] = {}
        for task in self.ordered:
            ancestors[task.task_id] = 0
            for parent in task.upstream if rules is None or task.trigger_rule in rules else ():
                ancestors[task.task_id] |= ancestors[parent] | self._bits[parent]
        return ancestors
