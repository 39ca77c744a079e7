"""The HTML page, in headless Chromium."""

from datetime import datetime, timezone

import pytest
from support.reports import HOSTILE, check_report, dag, finding, hostile_report, run_report, task

from dagtest.model.code import Branch
from dagtest.model.data_diffs import DataDiff, RowDiff
from dagtest.model.findings import Location, NotChecked, Severity
from dagtest.model.obstacles import ErrorInfo
from dagtest.model.probes import Evidence, ProbeFault, ProbeResult
from dagtest.model.runs import DagRun, Failure, TableSample, TaskResult, Touch

expect = pytest.importorskip("playwright.sync_api").expect

HERE = Location("dags/a.py", 9)


def day(number):
    return datetime(2024, 1, number, tzinfo=timezone.utc)


def run(name, *results, date=1, **fields):
    return DagRun(dag=name, env="STM", path=f"dags/{name}.py", date=day(date), tasks=list(results), **fields)


def result(name, state="success", **fields):
    return TaskResult(task=name, state=state, **fields)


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

    page = open_page(check_report(*(chain(f"dag_{n}", 8) for n in range(300)), chain("huge", 2001)))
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


def test_each_run_of_a_dag_has_its_own_rows_and_the_counts_agree(open_page):
    uri, writes = "bigquery://p.d.ranks", [Touch("bigquery://p.d.ranks", "replace", 1)]
    alone = run("b", result("rank", touches=writes), samples=[TableSample(uri, ["road"], [["alone"]], 1)])
    triggered = run("b", result("rank", touches=writes), date=2)
    first = run("a", result("go"), triggered=[triggered], samples=[TableSample(uri, ["road"], [["fed"]], 1)])
    page = open_page(check_report(dag("a", task("go", triggers="b")), dag("b", task("rank")), runs=[alone, first]))
    expect(page.locator(".masthead")).to_contain_text("3 tasks in STM (airflow), over 3 runs")
    expect(page.locator("aside small")).to_have_text(["1 task", "2 tasks in 2 runs"])
    page.click(".node.dag")
    expect(page.locator(".runs [aria-current]")).to_contain_text("triggered by a")
    expect(page.locator("#task td")).to_have_text(["fed"])
    page.click(".runs >> text=2024-01-01")
    expect(page.locator("#task td")).to_have_text(["alone"])
    page.click(f"#task >> text={uri}")
    expect(page.locator("#table td")).to_have_text(["alone", "fed"])


def test_a_failure_shows_only_in_the_run_of_a_backfill_that_had_it(open_page):
    failure = Failure(type="KeyError", message="'day'", location=HERE, traceback="rows['day']")
    runs = [run("a", result("t")), run("a", result("t", "failed", failure=failure), date=2)]
    failed = finding(rule="task-failed", message="KeyError: 'day'", dag="a", task="t")
    page = open_page(check_report(dag("a", task("t")), runs=runs, findings=[failed]))
    page.click("text=Show in the graph")
    expect(page.locator(".runs [aria-current]")).to_contain_text("2024-01-02")
    expect(page.locator("#task")).to_contain_text("rows['day']")
    assert page.inner_text("main").count("KeyError: 'day'") == 1
    page.click(".runs >> text=2024-01-01")
    expect(page.locator(".node.success")).to_have_count(1)
    expect(page.locator(".finding")).to_have_count(0)


def test_a_cycle_is_marked_and_a_dag_that_could_not_run_says_why(open_page):
    tasks = [task("start"), task("x", "start", "y"), task("y", "x")]
    dags = [dag("a", *tasks, cycle=["x", "y", "x"]), dag("b", task("t"))]
    cycle = finding(rule="dag-cycle", message="the tasks form a cycle", dag="a")
    page = open_page(check_report(*dags, runs=[run("b", result("t"))], findings=[cycle]))
    page.click("text=Show in the graph")
    expect(page.locator(".node.error .label")).to_have_text(["x", "y"])
    expect(page.locator(".node[aria-current] .label")).to_have_text("x")
    expect(page.locator(".edge.circular")).to_have_count(2)
    expect(page.locator("aside [aria-current]")).to_contain_text("could not run")
    expect(page.locator(".finding")).to_contain_text("form a cycle")


def test_files_that_do_not_load_are_listed_with_their_reasons(open_page):
    broken = finding(rule="import-error", message="NameError: nope", path="dags/broken.py")
    lacking = NotChecked("it imports dbt", "dags/lacking.py", 1, cause="missing", remedy="install dbt")
    page = open_page(
        check_report(files=["dags/broken.py", "dags/lacking.py"], findings=[broken], not_checked=[lacking])
    )
    page.click(".tabs >> text=DAGs")
    expect(page.locator("main")).to_contain_text("NameError: nope")
    page.click("aside >> text=lacking")
    expect(page.locator("main")).to_contain_text("install dbt")


def test_not_checked_lists_all_that_the_header_counts(open_page):
    report = run_report()
    report.not_checked.append(NotChecked("legacy SQL", "dags/a.py", 3))
    page = open_page(report)
    page.click(".tabs >> text=Not checked")
    expect(page.locator(".figure.gap b")).to_have_text("3")
    expect(page.locator(".tabs [aria-current] small")).to_have_text("3")
    expect(page.locator(".reasons li")).to_have_count(3)
    page.click("text=an upstream task failed")
    page.click(".reasons >> text=send")
    expect(page.locator("#task h2")).to_have_text("send")


def test_causes_assumptions_and_warnings(open_page):
    error = ErrorInfo("TypeError", "no rows", "dags/a.py", 12)
    stopped = result("u", "not_run", cause="unconfirmed", reason="t is empty", remedy="supply it", error=error)
    runs = [run("a", result("t", assumed=["s3://b/k is empty"]), stopped)]
    warning = finding(severity=Severity.WARNING, message="it is odd", dag="a", task="t")
    page = open_page(check_report(dag("a", task("t"), task("u", "t")), runs=runs, findings=[warning]))
    expect(page.locator(".figure.assumed, .figure.warning")).to_have_text(["1of them on assumptions", "1warning"])
    page.click("text=Show in the graph")
    expect(page.locator(".node.warning .label")).to_have_text("t")
    expect(page.locator("#task .bullets")).to_have_text("s3://b/k is empty")
    page.click(".node.not_run")
    for text in ("unconfirmed error", "t is empty", "TypeError: no rows", "dags/a.py:12", "supply it"):
        expect(page.locator("#task")).to_contain_text(text)
    page.click(".tabs >> text=Not checked")
    expect(page.locator(".reasons.assumed summary")).to_contain_text("s3://b/k is empty")


def test_a_task_shows_only_what_happened_in_its_run(open_page):
    tasks = [task(name, reads=["s3://b/2024-01-09"], sql="SELECT 9") for name in ("retried", "stopped")]
    results = [result("retried", "failed", sql=["SELECT 1"] * 3, tries=3), result("stopped", "not_run")]
    runs = [run("a", *results), run("a", *results, date=9)]
    page = open_page(check_report(dag("a", *tasks, date=day(9)), runs=runs))
    expect(page.locator("#task .sql")).to_have_text(["SELECT 1"])
    expect(page.locator("#task")).to_contain_text("sent 3 times")
    expect(page.locator("#task .places")).to_have_count(0)
    page.click(".node.not_run")
    expect(page.locator("#task h2")).to_have_text("stopped")
    expect(page.locator("#task h3")).to_have_count(0)
    page.click(".runs >> text=2024-01-09")
    expect(page.locator("#task h3")).to_have_text(["SQL, rendered but not sent", "Would read"])


def test_a_skipped_task_names_its_branch(open_page):
    tasks = [task("pick", branch=Branch()), task("yes", "pick"), task("no", "pick"), task("later", "no")]
    results = [result("pick"), result("yes"), result("no", "skipped"), result("later", "skipped")]
    page = open_page(check_report(dag("a", *tasks), runs=[run("a", *results)]))
    page.click(".node:has-text('later')")
    expect(page.locator("#task .reason")).to_have_text("the branch pick went on with yes")


def test_a_mapped_task_opens_at_its_failed_instance_and_a_long_log_is_cut(open_page):
    log = "".join(f"line {number}\n" for number in range(100_000))
    results = [result("t", map_index=0), result("t", "failed", map_index=1, log=log), result("t", map_index=2)]
    page = open_page(check_report(dag("a", task("t", mapped=True)), runs=[run("a", *results)]))
    expect(page.locator(".legend > span")).to_have_text(["✓2 passed", "✕1 failed"])
    expect(page.locator("#task details[open] summary")).to_contain_text("t[1]")
    shown = page.locator("#task details[open] pre")
    assert shown.inner_text().endswith("line 99999")
    assert (len(shown.inner_text()), shown.bounding_box()["height"]) == (20_001, 420)


def test_probes_show_their_evidence(open_page):
    evidence = Evidence("rows that appear twice", ["id"], [[7]], 4)
    fault = ProbeFault(
        rule="r", run="2024-01-01", task="t", location=HERE, message="rows multiply", evidence=[evidence]
    )
    probes = [
        ProbeResult(probe="rerun", faults=[fault]),
        ProbeResult(probe="rows"),
        ProbeResult(probe="failure", not_judged=["t was stubbed"]),
    ]
    page = open_page(check_report(dag("a", task("t")), runs=[run("a", result("t"), probes=probes)]))
    expect(page.locator("#probes .badge")).to_have_text(["1 fault", "passed", "not judged"])
    expect(page.locator("#probes td")).to_have_text(["7"])
    expect(page.locator("#probes figcaption")).to_contain_text("first 1 of 4 rows")


def test_a_data_diff_marks_the_cells_that_differ(open_page):
    rows = [RowDiff([1, 5], [1, 6]), RowDiff(None, [2, None])]
    counts = {"changed_rows": 1, "changed_columns": ["total"], "added_rows": 1}
    diff = DataDiff(
        dag="a", env="STM", uri="mysql://d.t", outcome="changed", columns=["id", "total"], rows=rows, **counts
    )
    page = open_page(check_report(dag("a", task("t")), runs=[run("a", result("t"))], data_diffs=[diff]))
    expect(page.locator("main > h2")).to_contain_text("The data changes in 1 of 1")
    expect(page.locator("td.differs")).to_have_text(["5", "6"])
    expect(page.locator("tr.diff")).to_have_text(["−15", "+16", "+2NULL"])
