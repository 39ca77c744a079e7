"""The HTML page, in headless Chromium."""

import pytest
from support.reports import HOSTILE, check_report, dag, hostile_report, run_report, task

from dagtest.report import write_report

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def open_page(browser, tmp_path):
    """Opens a report offline, and requires that it logs no error and asks for nothing but itself."""
    page = browser.new_page(offline=True)
    errors, requests = [], []
    page.on("pageerror", errors.append)
    page.on("console", lambda message: errors.append(message.text))
    page.on("request", lambda request: requests.append(request.url))
    path = tmp_path / "report.html"

    def open_report(report):
        write_report(report, "html", path)
        page.goto(path.as_uri())
        return page

    yield open_report
    page.close()
    assert (errors, requests) == ([], [path.as_uri()])


def test_a_finding_leads_to_its_task_with_sql_and_log(open_page):
    page = open_page(run_report())
    page.click("text=Show in the graph")
    expect(page.locator(".node.failed[aria-current] .label")).to_have_text("score")
    expect(page.locator("#task .sql").last).to_have_text("SELECT 1 / 0")
    expect(page.locator("#task")).to_contain_text("scoring")


def test_tasks_are_coloured_by_state_and_a_click_shows_sample_rows(open_page):
    page = open_page(run_report())
    page.click(".tabs >> text=DAGs")
    expect(page.locator(".node")).to_have_count(6)
    assert len(set(page.eval_on_selector_all(".node rect", "all => all.map(e => getComputedStyle(e).stroke)"))) == 4
    page.click(".node:has-text('load')")
    expect(page.locator("#task td")).to_have_text(["1", "9", "2", "NULL"])
    page.go_back()
    expect(page.locator("#task h2")).to_have_text("score")


def test_lineage_crosses_dags_and_marks_a_collision(open_page):
    def dags(env):
        writer = dag("writer", task("w", writes=["bigquery://p.d.shared", f"bigquery://{env}.d.own"]), env=env)
        return [writer, dag("reader", task("r", reads=["bigquery://p.d.shared"]), env=env)]

    page = open_page(check_report(*dags("STM"), *dags("PROD")))
    page.click(".tabs >> text=Lineage")
    expect(page.locator(".node.warning .label")).to_have_text(["d.shared"])
    expect(page.locator("#table")).to_contain_text("written in STM and PROD")
    page.click(".switch >> text=PROD")
    expect(page.locator("aside small").first).to_have_text("bigquery://p")
    expect(page.locator("aside")).to_contain_text("bigquery://PROD")
    page.click("#table >> text=reader")
    expect(page.locator("#task h2")).to_have_text("r")


def test_hostile_text_stays_text_in_every_view(open_page):
    page = open_page(hostile_report())
    for tab in ("Findings", "DAGs", "Lineage", "Not checked"):
        page.click(f".tabs >> text={tab}")
        expect(page.locator(".tabs [aria-current]")).to_contain_text(tab)
        expect(page.locator("main")).to_contain_text(HOSTILE[:60])
        assert page.locator("img, .app script, a[href]:not([href^='#'])").count() == 0
    assert page.title() == "dagtest run: failed"


def test_300_dags_that_share_a_table_and_one_huge_dag_stay_usable(open_page):
    def chain(name, size):
        steps = [task(f"t{n}", f"t{n - 1}", writes=[f"gs://{name}/{n}"], reads=["gs://all/k"]) for n in range(1, size)]
        return dag(name, task("t0"), *steps)

    page = open_page(check_report(*(chain(f"dag_{n}", 8) for n in range(300)), chain("huge", 2000)))
    page.fill("aside input", "dag_299")
    page.click("aside .rows a")
    expect(page.locator("main > header h2")).to_have_text("dag_299")
    expect(page.locator(".node")).to_have_count(8)
    page.click(".node:has-text('t7')")
    page.click("#task >> text=gs://dag_299/7")
    expect(page.locator(".node[aria-current] .label")).to_have_text("7")
    page.click(".tabs >> text=DAGs")
    page.fill("aside input", "huge")
    page.click("aside .rows a")
    page.fill(".list input", "t1999")
    page.click(".list .rows a")
    expect(page.locator("#task h2")).to_have_text("t1999")
    assert page.locator("*").count() < 5000
