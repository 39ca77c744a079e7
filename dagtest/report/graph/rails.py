"""Graphs in the terminal, one node a line, joined by rails as in `git log --graph`."""

from collections.abc import Iterator

from dagtest.model.dags import DagFacts, Task
from dagtest.report.graph.structure import Graph, GraphNode
from dagtest.report.graph.views import VERBS, dependency_graph, tables_of, task_node
from dagtest.report.spans import Span, dag_heading, line
from dagtest.report.words import listing, operator_name, schedule

MAX_RAILS = 12
MARKS = {"task": "●", "dag": "■", "table": "▤", "asset": "◆"}
EFFECTS = {"triggers": "is triggered", "releases": "waits", "clears": "is cleared", "updates": "is updated"}
# By whether the rail goes on below the row: where it is the row's first, a middle one, or its last.
JOINTS = {True: ("├", "┼", "┤"), False: ("╰", "┴", "╯")}


def dag_spans(dag: DagFacts) -> Iterator[Span]:
    yield from dag_heading(dag.dag_id, dag.env, f"schedule: {schedule(dag)}")
    tasks = {task_node(task): task for task in dag.tasks}
    for node, rails, below, note in _rows(dependency_graph([dag])):
        task = tasks.get(node)
        yield from line((f"  {rails}", "margin"), node.name, (_kind(task) + note, "faint"))
        for verb, name in _facts(task) if task else ():
            yield from line((f"  {below}", "margin"), (f"  {verb} ", "faint"), (name, "name"))


def _kind(task: Task | None) -> str:
    if task is None:
        return ""
    return f"  {operator_name(task)}, mapped" if task.mapped else f"  {operator_name(task)}"


def graph_spans(graph: Graph) -> Iterator[Span]:
    for node, rails, _, note in _rows(graph):
        owner = f"  in {node.owner}" if node.owner else ""
        causes = [EFFECTS[label] for label in dict.fromkeys(graph.parents[node].values()) if label]
        why = f"  {listing(causes)}" if causes else ""
        name = (node.name, "name" if node.kind == "table" else "")
        yield from line((rails, "margin"), name, (owner + why + note, "faint"))


def _facts(task: Task) -> Iterator[tuple[str, str]]:
    for verb, tables in zip(("reads", "writes"), tables_of(task), strict=True):
        yield from ((verb, table.name) for table in tables)
    for link in task.links:
        yield VERBS[link.kind], f"{link.dag_id} ({listing(link.task_ids)})" if link.task_ids else link.dag_id
    yield from (("updates", asset) for asset in task.outlets)


def _rows(graph: Graph) -> Iterator[tuple[GraphNode, str, str, str]]:
    """Each node with its rails, the rails under it, and in words the edges that no rail shows."""
    order = graph.ordered()
    position = {node: number for number, node in enumerate(order)}
    drawn = _draw(graph, order, position)
    rows = drawn or [(MARKS[node.kind], "") for node in order]
    width = max((len(rails) for rails, _ in rows), default=0) + 1
    for node, (rails, below) in zip(order, rows, strict=True):
        unshown = [parent.name for parent in graph.parents[node] if not drawn or position[parent] >= position[node]]
        yield node, rails.ljust(width), below.ljust(width), f"  after {listing(unshown, 8)}" if unshown else ""


def _draw(graph: Graph, order: list[GraphNode], position: dict[GraphNode, int]) -> list[tuple[str, str]] | None:
    """A node keeps a rail until its last child. None if that takes too many at once."""
    last_child = {node: max(map(position.__getitem__, graph.children[node]), default=-1) for node in order}
    rails: dict[int, GraphNode] = {}
    rows = []
    column = -1
    for number, node in enumerate(order):
        joined = {column for column, owner in rails.items() if owner in graph.parents[node]}
        rails = {column: owner for column, owner in rails.items() if last_child[owner] > number}
        # Right under another node, one with no parent would look like its child.
        taken = rails.keys() | ({column} if not joined else set())
        column = min(joined - taken or set(range(MAX_RAILS + 2)) - taken)
        if column >= MAX_RAILS:
            return None
        cells = dict.fromkeys(rails, "│")
        first, last = min(joined | {column}), max(joined | {column})
        for joint in joined:
            at_first, between, at_last = JOINTS[joint in rails]
            cells[joint] = {first: at_first, last: at_last}.get(joint, between)
        cells[column] = MARKS[node.kind]
        if last_child[node] > number:
            rails[column] = node
        rows.append((_cells(cells, range(first, last)), _cells(dict.fromkeys(rails, "│"), range(0))))
    return rows


def _cells(cells: dict[int, str], crossed: range) -> str:
    fills = ["─" if column in crossed else " " for column in range(max(cells, default=-1) + 1)]
    return "".join(cells.get(column, fill) + fill for column, fill in enumerate(fills)).rstrip()
