"""A graph as the page draws it: two lines of text in each box."""

from collections.abc import Mapping
from typing import Any

from dagtest.report.graph.structure import Graph, GraphNode
from dagtest.report.html.layout import lay_out
from dagtest.report.words import one_line

MAX_CHARACTERS = 36
# Pixels a character, in the page's monospaced fonts.
LABEL_PITCH, NOTE_PITCH = 7.9, 6.4
PADDING = 46


def picture(graph: Graph, notes: Mapping[GraphNode, str]) -> dict[str, Any]:
    nodes, widths = [], []
    for node in graph.parents:
        label, note = (_shorten(text) for text in _lines(node, notes))
        nodes.append({"kind": node.kind, "name": node.name, "owner": node.owner, "label": label, "note": note})
        widths.append(round(PADDING + max(len(label) * LABEL_PITCH, len(note) * NOTE_PITCH)))
    return {"nodes": nodes, **lay_out(graph, widths)}


def split_uri(uri: str) -> tuple[str, str]:
    """A table's or object's own name, and the project, bucket or service that holds it."""
    service, _, name = uri.partition("://")
    if "/" in name or (service == "bigquery" and name.count(".") > 1):
        home, _, name = name.partition("/" if "/" in name else ".")
        return name or home, f"{service}://{home}"
    return name, service


def _lines(node: GraphNode, notes: Mapping[GraphNode, str]) -> tuple[str, str]:
    if node.kind == "table":
        return split_uri(node.name)
    return node.name, notes.get(node) or node.owner or ("DAG" if node.kind == "dag" else node.kind)


def _shorten(text: str) -> str:
    text, half = one_line(text), MAX_CHARACTERS // 2
    return text if len(text) <= MAX_CHARACTERS else f"{text[: half - 1]}…{text[-half:]}"
