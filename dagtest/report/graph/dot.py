"""Graphviz's DOT language."""

from dagtest.report.graph.structure import Graph
from dagtest.report.words import one_line

SHAPES = {
    "task": 'shape=box, style="rounded,filled", fillcolor="#eef2ff"',
    "dag": 'shape=box, style="bold,filled", fillcolor="#fff7e6"',
    "table": 'shape=cylinder, style=filled, fillcolor="#ecfdf3"',
    "asset": "shape=hexagon",
}
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def format_dot(graph: Graph) -> str:
    ids = {node: f"n{number}" for number, node in enumerate(graph.parents)}
    lines = ["rankdir=LR", *(f'{part} [fontname="Helvetica"]' for part in ("graph", "node", "edge"))]
    for number, (dag_id, nodes) in enumerate(graph.by_dag().items()):
        members = [f"{ids[node]} [label={_quote(node.name)}, {SHAPES[node.kind]}]" for node in nodes]
        if dag_id is None:
            lines += members
        else:
            body = [f"label={_quote(dag_id)}", "style=rounded", "color=gray", *members]
            lines += [f"subgraph cluster_{number} {{", *(f"  {line}" for line in body), "}"]
    for source, target, label in graph.edges():
        lines.append(f"{ids[source]} -> {ids[target]}" + (f" [label={_quote(label)}, style=dashed]" if label else ""))
    return "".join(["digraph dagtest {\n", *(f"  {line}\n" for line in lines), "}\n"])


def _quote(text: str) -> str:
    return f'"{one_line(text).translate(_ESCAPES)}"'
