"""A directed graph that keeps the order in which it was built."""

from typing import Literal

from msgspec import Struct


class GraphNode(Struct, frozen=True):
    kind: Literal["task", "dag", "table", "asset"]
    name: str
    owner: str = ""
    """A task's DAG, or a table's database server."""


class Graph:
    def __init__(self) -> None:
        self.parents: dict[GraphNode, dict[GraphNode, str]] = {}
        """Every node, with the nodes that point at it and the label of each edge."""
        self.children: dict[GraphNode, list[GraphNode]] = {}

    def add(self, node: GraphNode) -> GraphNode:
        self.parents.setdefault(node, {})
        self.children.setdefault(node, [])
        return node

    def connect(self, source: GraphNode, target: GraphNode, label: str = "") -> None:
        if self.add(source) not in self.parents[self.add(target)]:
            self.parents[target][source] = label
            self.children[source].append(target)

    def edges(self) -> list[tuple[GraphNode, GraphNode, str]]:
        return [(source, node, label) for node, sources in self.parents.items() for source, label in sources.items()]

    def by_dag(self) -> dict[str | None, list[GraphNode]]:
        """Tasks under their DAG's id, and all other nodes under None."""
        groups: dict[str | None, list[GraphNode]] = {}
        for node in self.parents:
            groups.setdefault(node.owner if node.kind == "task" else None, []).append(node)
        return groups

    def ordered(self) -> list[GraphNode]:
        """Parents before children, one branch at a time. A cycle is entered at its first node."""
        waiting = {node: len(parents) for node, parents in self.parents.items()}
        order: dict[GraphNode, None] = {}
        for start in sorted(self.parents, key=lambda node: bool(self.parents[node])):
            stack = [start]
            while stack:
                node = stack.pop()
                if node in order:
                    continue
                order[node] = None
                for child in reversed(self.children[node]):
                    waiting[child] -= 1
                    if not waiting[child]:
                        stack.append(child)
        return list(order)

    def components(self) -> list["Graph"]:
        homes: dict[GraphNode, Graph] = {}
        for start in self.parents:
            stack, part = [start], Graph()
            while stack:
                node = stack.pop()
                if node not in homes:
                    homes[node] = part
                    stack += [*self.parents[node], *self.children[node]]
        for node in self.parents:
            homes[node].add(node)
        for source, target, label in self.edges():
            homes[source].connect(source, target, label)
        return list(dict.fromkeys(homes.values()))
