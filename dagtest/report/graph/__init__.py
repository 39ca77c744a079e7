"""Pictures of tasks, of the links between DAGs, and of the tables that flow through them."""

from collections.abc import Callable, Iterator, Sequence

from dagtest.model.dags import DagFacts
from dagtest.report.graph.dot import format_dot
from dagtest.report.graph.mermaid import format_mermaid
from dagtest.report.graph.rails import dag_spans, graph_spans
from dagtest.report.graph.structure import Graph
from dagtest.report.graph.views import dag_graph, full_graph, table_graph
from dagtest.report.spans import Span, line

VIEWS: dict[str, Callable[[Sequence[DagFacts]], Graph]] = {
    "tasks": full_graph,
    "dags": dag_graph,
    "tables": table_graph,
}
WRITERS: dict[str, Callable[[Graph], str]] = {"mermaid": format_mermaid, "dot": format_dot}


def terminal_spans(dags: Sequence[DagFacts], view: str) -> Iterator[Span]:
    if view == "tasks":
        pictures = [dag_spans(dag) for dag in dags]
    else:
        pictures = [graph_spans(part) for part in VIEWS[view](dags).components()]
    if not pictures:
        yield from line("No task names a table or an object in its arguments or its SQL.")
    for number, picture in enumerate(pictures):
        if number:
            yield from line()
        yield from picture
