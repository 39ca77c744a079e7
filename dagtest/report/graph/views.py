"""The graphs that can be drawn of one environment's DAGs."""

from collections.abc import Iterator, Sequence

from dagtest.model.dags import DagFacts, Task
from dagtest.model.tables import Access
from dagtest.report.graph.structure import Graph, GraphNode

VERBS = {"trigger": "triggers", "sensor": "waits for", "marker": "clears"}


def task_node(task: Task) -> GraphNode:
    return GraphNode("task", task.task_id, task.dag_id)


def table_node(access: Access) -> GraphNode:
    return GraphNode("table", access.uri, access.server or "")


def tables_of(task: Task) -> tuple[list[GraphNode], list[GraphNode]]:
    """What a task only reads, and what it writes."""
    writes = dict.fromkeys(table_node(access) for access in task.accesses if access.mode != "read")
    return [node for node in dict.fromkeys(map(table_node, task.accesses)) if node not in writes], list(writes)


def dependency_graph(dags: Sequence[DagFacts]) -> Graph:
    graph = Graph()
    tasks = [task for dag in dags for task in dag.tasks]
    for task in tasks:
        graph.add(task_node(task))
    for task in tasks:
        for parent in task.upstream:
            graph.connect(GraphNode("task", parent, task.dag_id), task_node(task))
    return graph


def linked_graph(dags: Sequence[DagFacts]) -> Graph:
    """Tasks, with the DAGs and assets that they start or wait for."""
    graph = dependency_graph(dags)
    drawn = {dag.dag_id: dag for dag in dags}
    for dag in dags:
        for task in dag.tasks:
            for source, target, label in _links(task, task_node(task)):
                for end in _entry_points(target, drawn):
                    graph.connect(source, end, label)
        for asset in dag.assets:
            for end in _entry_points(GraphNode("dag", dag.dag_id), drawn):
                graph.connect(GraphNode("asset", asset), end, "triggers")
    return graph


def full_graph(dags: Sequence[DagFacts]) -> Graph:
    graph = linked_graph(dags)
    for edge in table_graph(dags).edges():
        graph.connect(*edge)
    return graph


def table_graph(dags: Sequence[DagFacts]) -> Graph:
    graph = Graph()
    for task in (task for dag in dags for task in dag.tasks):
        reads, writes = tables_of(task)
        for table in reads:
            graph.connect(table, task_node(task))
        for table in writes:
            graph.connect(task_node(task), table)
    return graph


def dag_graph(dags: Sequence[DagFacts]) -> Graph:
    graph = Graph()
    for dag in dags:
        node = graph.add(GraphNode("dag", dag.dag_id))
        for asset in dag.assets:
            graph.connect(GraphNode("asset", asset), node, "triggers")
        for source, target, label in (link for task in dag.tasks for link in _links(task, node)):
            graph.connect(GraphNode("dag", source.owner) if source.kind == "task" else source, target, label)
    return graph


def _links(task: Task, node: GraphNode) -> Iterator[tuple[GraphNode, GraphNode, str]]:
    for link in task.links:
        other = GraphNode("dag", link.dag_id)
        if link.kind == "sensor":
            for source in [GraphNode("task", task_id, link.dag_id) for task_id in link.task_ids] or [other]:
                yield source, node, "releases"
        else:
            yield node, other, VERBS[link.kind]
    for asset in task.outlets:
        yield node, GraphNode("asset", asset), "updates"


def _entry_points(node: GraphNode, drawn: dict[str, DagFacts]) -> list[GraphNode]:
    """A DAG that is in the picture is entered at its first tasks."""
    tasks = drawn[node.name].tasks if node.kind == "dag" and node.name in drawn else []
    return [task_node(task) for task in tasks if not task.upstream] or [node]
