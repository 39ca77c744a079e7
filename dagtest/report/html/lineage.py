"""The page's data about how tables flow from task to task, across DAGs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from dagtest.model.dags import DagFacts
from dagtest.model.tables import GLOBAL_SCHEMES
from dagtest.report.graph.structure import Graph, GraphNode
from dagtest.report.graph.views import table_graph
from dagtest.report.html.layout import too_large
from dagtest.report.html.picture import picture, split_uri


def lineage_data(dags: Sequence[DagFacts]) -> list[dict[str, Any]]:
    """For each environment: a picture of each connected flow, and each table with its readers and writers."""
    by_env = defaultdict(list)
    for dag in dags:
        by_env[dag.env].append(dag)
    graphs = {env: table_graph(group) for env, group in by_env.items()}
    return [_environment(env, group, graphs) for env, group in by_env.items()]


def _environment(env: str, dags: list[DagFacts], graphs: dict[str, Graph]) -> dict[str, Any]:
    graph, flows = graphs[env], list(_flows(graphs[env], dags))
    flow_of = {node: number for number, flow in enumerate(flows) for node in flow.parents}
    tables = []
    for table in sorted((node for node in graph.parents if node.kind == "table"), key=lambda node: node.name):
        writers, readers = list(graph.parents[table]), graph.children[table]
        label, home = split_uri(table.name)
        same_everywhere = table.owner or table.name.startswith(GLOBAL_SCHEMES)
        tables.append(
            {
                "uri": table.name,
                "label": label,
                "home": home,
                "server": table.owner,
                "flow": flow_of[(writers or readers)[0]],
                "writers": [_task(task) for task in writers],
                "readers": [_task(task) for task in readers],
                "written_in": [name for name, other in graphs.items() if same_everywhere and other.parents.get(table)],
            }
        )
    return {"env": env, "tables": tables, "flows": [picture(flow, {}) for flow in flows]}


def _flows(graph: Graph, dags: list[DagFacts]) -> Iterator[Graph]:
    """A flow that is too large to draw is shown one DAG at a time."""
    by_id = {dag.dag_id: dag for dag in dags}
    for part in graph.components():
        if too_large(part):
            yield from (table_graph([by_id[dag_id]]) for dag_id in part.by_dag() if dag_id is not None)
        else:
            yield part


def _task(node: GraphNode) -> dict[str, str]:
    return {"dag": node.owner, "task": node.name}
