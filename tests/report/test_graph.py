import re
from xml.etree import ElementTree

import pytest
from support.reports import HOSTILE, dag, hostile_report, task

from dagtest.model.dags import Link
from dagtest.model.findings import Location
from dagtest.report.graph import VIEWS, WRITERS, terminal_spans
from dagtest.report.spans import plain
from dagtest.report.words import one_line


def drawn(*dags, view="tasks"):
    return [line.removesuffix("  BashOperator") for line in plain(terminal_spans(dags, view)).splitlines()]


def linked_dags():
    sensor = Link(kind="sensor", dag_id="load", task_ids=["copy"], location=Location("dags/audit.py"))
    return [
        dag("load", task("copy", reads=["gs://b/k"], writes=["bigquery://p.d.t"]), task("go", "copy", triggers="sum")),
        dag("sum", task("total", reads=["bigquery://p.d.t"], outlets=["totals"])),
        dag("audit", task("wait", links=[sensor]), assets=["totals"]),
    ]


def test_rails_join_each_task_to_its_parents():
    tasks = [task("a"), task("b", "a"), task("c", "a"), task("d", "b", "c"), task("alone")]
    assert drawn(dag("x", *tasks, schedule="@daily")) == [
        "x  STM  schedule: @daily",
        "  ●   a",
        "  ├─● b",
        "  ● │ c",
        "  ●─╯ d",
        "    ● alone",
    ]


def test_a_task_lists_its_tables_and_links():
    assert drawn(linked_dags()[0])[1:] == [
        "  ● copy",
        "  │   reads gs://b/k",
        "  │   writes bigquery://p.d.t",
        "  ● go",
        "      triggers sum",
    ]


def test_edges_that_no_rail_can_show_are_told_in_words():
    assert drawn(dag("x", task("a", "b"), task("b", "a")))[1] == "  ● a  BashOperator  after b"
    names = [f"t{n}" for n in range(30)]
    assert drawn(dag("x", *map(task, names), task("end", *names)))[-1].endswith("t7 and 22 more")


@pytest.mark.parametrize(
    ("view", "edges"),
    [
        ("dags", {("load", "sum"), ("sum", "totals"), ("totals", "audit"), ("load", "audit")}),
        ("tables", {("gs://b/k", "copy"), ("copy", "bigquery://p.d.t"), ("bigquery://p.d.t", "total")}),
    ],
)
def test_views_cross_dags(view, edges):
    assert {(source.name, target.name) for source, target, _ in VIEWS[view](linked_dags()).edges()} == edges
    assert all(name in "".join(drawn(*linked_dags(), view=view)) for edge in edges for name in edge)


def test_mermaid_groups_tasks_by_dag():
    assert WRITERS["mermaid"](VIEWS["tasks"](linked_dags()[:1])).splitlines() == [
        "flowchart LR",
        '  subgraph d0["load"]',
        '    n0("copy")',
        '    n1("go")',
        "  end",
        '  n2[["sum"]]',
        '  n3[("gs#58;//b/k")]',
        '  n4[("bigquery#58;//p.d.t")]',
        "  n3 --> n0",
        "  n0 --> n1",
        "  n1 -.->|triggers| n2",
        "  n0 --> n4",
    ]


def test_mermaid_labels_hold_no_markup():
    label = re.search(r'n0\("(.*)"\)', WRITERS["mermaid"](VIEWS["tasks"](hostile_report().dags)))[1]
    assert re.fullmatch(r"[\w #;./-]+", label)
    assert re.sub(r"#(\d+);", lambda match: chr(int(match[1])), label) == one_line(HOSTILE)


def test_graphviz_shows_hostile_names_as_they_are():
    pygraphviz = pytest.importorskip("pygraphviz")
    image = pygraphviz.AGraph(string=WRITERS["dot"](VIEWS["tasks"](hostile_report().dags))).draw(
        format="svg", prog="dot"
    )
    assert one_line(HOSTILE) in {text.text for text in ElementTree.fromstring(image).iterfind(".//{*}text")}
