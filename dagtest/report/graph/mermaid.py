"""Mermaid flowcharts, which GitHub and GitLab draw inside Markdown."""

import re

from dagtest.report.graph.structure import Graph
from dagtest.report.words import one_line

SHAPES = {"task": ("(", ")"), "dag": ("[[", "]]"), "table": ("[(", ")]"), "asset": ("{{", "}}")}

# Mermaid reads HTML, Markdown, links, icons and its own directives in a label, quoted or not.
_SPECIAL = re.compile(r"[^\w ./-]|(?<![^\W_])_|_(?![^\W_])")


def format_mermaid(graph: Graph) -> str:
    ids = {node: f"n{number}" for number, node in enumerate(graph.parents)}
    lines = []
    for number, (dag_id, nodes) in enumerate(graph.by_dag().items()):
        members = [ids[node] + _quote(node.name).join(SHAPES[node.kind]) for node in nodes]
        if dag_id is None:
            lines += members
        else:
            lines += [f"subgraph d{number}[{_quote(dag_id)}]", *(f"  {member}" for member in members), "end"]
    for source, target, label in graph.edges():
        lines.append(f"{ids[source]} {f'-.->|{label}|' if label else '-->'} {ids[target]}")
    return "".join(["flowchart LR\n", *(f"  {line}\n" for line in lines)])


def _quote(text: str) -> str:
    escaped = _SPECIAL.sub(lambda match: f"#{ord(match[0])};", one_line(text))
    return f'"{escaped}"'
