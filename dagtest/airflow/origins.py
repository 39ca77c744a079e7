"""Records where the user's code creates each DAG, task and edge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from dagtest.airflow.adapter import Adapter
from dagtest.airflow.patches import Patches
from dagtest.verdict.frames import Stack


@dataclass
class Origin:
    """The user's call stacks, deepest frame first. One is empty when a library made the call alone."""

    dag: Any
    created: Stack = ()
    tasks: dict[str, Stack] = field(default_factory=dict)
    edges: dict[tuple[str, str], Stack] = field(default_factory=dict)
    """By upstream and downstream task id, in the order in which they were made."""


class Origins:
    def __init__(self, stack: Callable[[], Stack]) -> None:
        self._stack = stack
        # Keyed by identity, as DAGs compare by content.
        self.by_dag: dict[int, Origin] = {}

    def of(self, dag: Any) -> Origin:
        return self.by_dag.get(id(dag)) or self.by_dag.setdefault(id(dag), Origin(dag))

    def install(self, patches: Patches, adapter: Adapter) -> None:
        patches.wrap(adapter.dag_class, adapter.dag_initialiser, self._create)
        patches.wrap(adapter.dag_class, "add_task", self._add_task)
        patches.wrap(adapter.node_class, "_set_relatives", self._connect)

    def _create(self, create: Callable[..., None], dag: Any, /, *args: Any, **kwargs: Any) -> None:
        create(dag, *args, **kwargs)
        self.of(dag).created = self._stack()

    def _add_task(self, add: Callable[..., None], dag: Any, task: Any) -> None:
        add(dag, task)
        tasks = self.of(dag).tasks
        if task.task_id not in tasks:
            tasks[task.task_id] = self._stack()

    def _connect(
        self, connect: Callable[..., None], node: Any, others: Any, upstream: bool = False, edge_modifier: Any = None
    ) -> None:
        connect(node, others, upstream, edge_modifier)
        edges, stack = self.of(node.dag).edges, self._stack()
        for other in others if isinstance(others, Sequence) else [others]:
            for task in other.leaves if upstream else other.roots:
                edges.setdefault((task.node_id, node.node_id) if upstream else (node.node_id, task.node_id), stack)
