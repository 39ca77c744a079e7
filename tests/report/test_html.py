"""The HTML page's markup and data. tests/extended opens it in a browser."""

import json

from support.markup import Page
from support.reports import HOSTILE, check_report, dag, hostile_report, run_report, task

from dagtest.report import FORMATS


def page_data(report):
    return json.loads(next(text for text in Page(FORMATS["html"](report)).texts if text.startswith('{"')))


def test_the_page_is_one_file_and_holds_hostile_text_as_data():
    page = Page(FORMATS["html"](hostile_report()))
    assert set(page.tags) == {"html", "head", "meta", "title", "style", "body", "noscript", "script"}
    assert page.tags.count("script") == 2
    assert page_data(hostile_report())["findings"][0]["message"] == HOSTILE


def test_lineage_marks_only_what_two_environments_really_share():
    def both(env):
        return dag("a", task("t", writes=["s3://shared/k", f"s3://{env}/k", "mysql://db.t"]), env=env)

    tables = page_data(check_report(both("STM"), both("PROD")))["lineage"][0]["tables"]
    assert [table["uri"] for table in tables if len(table["written_in"]) > 1] == ["s3://shared/k"]


def test_boxes_follow_their_dependencies_from_left_to_right():
    picture = page_data(run_report())["dags"][0]["picture"]
    boxes = picture["boxes"]
    assert len(picture["curves"]) == 5
    assert all(boxes[a][0] + boxes[a][2] / 2 < boxes[b][0] - boxes[b][2] / 2 for a, b, _, _ in picture["curves"])


def test_a_graph_that_cannot_be_drawn_says_why():
    wide = check_report(dag("a", *(task(f"t{n}") for n in range(2001))))
    assert "too large" in page_data(wide)["dags"][0]["picture"]["problem"]
