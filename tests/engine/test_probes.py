"""Each probe on other spellings of its fault, and on working DAGs that resemble it."""

from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.skipif(not find_spec("duckdb"), reason="needs the fake Postgres and its provider")

HEAD = """
from airflow.providers.amazon.aws.hooks.s3 import S3Hook
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook
sql = lambda *text, name="load": SQLExecuteQueryOperator(task_id=name, conn_id="postgres_default", sql=list(text))
put = lambda key, text: S3Hook().load_string(str(text), key, "lake", replace=True)
"""
SCHEMA = """
CREATE TABLE sales (id INT PRIMARY KEY, day DATE, amount INT);
INSERT INTO sales SELECT n, DATE '2024-02-29' + n, 10 * n FROM generate_series(1, 20) n;
CREATE TABLE totals (day DATE PRIMARY KEY, amount NUMERIC, version INT, token FLOAT, loaded_at TIMESTAMPTZ);
INSERT INTO totals VALUES ('2024-02-09', 1, 1, 0, NULL);
"""
FILL = "INSERT INTO totals SELECT day, amount, 1, 0, now() FROM sales WHERE day = '{{ ds }}'"
UPSERT = f"{FILL} ON CONFLICT (day) DO UPDATE SET "
CLEAR = "DELETE FROM totals WHERE day = '{{ ds }}'"
SWALLOW = """
@task
def {name}():
    rows = PostgresHook().get_records("SELECT id FROM sales")
    try:
        put("ids.txt", rows)
    except {caught}:
        print("it failed")
{name}() >> EmptyOperator(task_id="next")
"""
CALLBACK = """
def alert(context):
    print({})
BashOperator(task_id="a", bash_command=":", retries=1, {}=alert)
"""


def load(*statements):
    return f"sql(*{statements!r})"


def python(*lines):
    return "@task\ndef work(ds=None):\n    " + "\n    ".join(lines) + "\nwork()"


@pytest.fixture
def probe(bench):
    def run(body, arguments="schedule='@daily'", **request):
        bench.write("fixtures/postgres/public/schema.sql", SCHEMA)
        outcome = bench.run(HEAD + body, arguments, **{"date": "2024-03-05", "probe": True, "assume": True} | request)
        assert [result.reason for result in outcome.tasks if result.state == "failed"] == []
        return outcome

    return run


def faults(run):
    return [(fault.rule, fault.is_certain) for result in run.probes for fault in result.faults]


FAULTY = {
    "a sum builds on itself": (load(UPSERT + "amount = totals.amount + excluded.amount"), "not-idempotent", True),
    "a factor": (load("UPDATE sales SET amount = amount * 2 WHERE id < 3"), "not-idempotent", True),
    "a day worked out while parsing": (
        "DAY = datetime.now().date()\n"
        + python("rows = PostgresHook().get_records(f\"SELECT id FROM sales WHERE day = '{DAY}'\")", "put(ds, rows)"),
        "late-run-differs",
        True,
    ),
    "a merge from one day": (
        load("DELETE FROM totals WHERE day > DATE '{{ ds }}' - 7", FILL),
        "history-lost",
        True,
    ),
    "a table with dated keys is emptied": (load("TRUNCATE totals", FILL), "history-lost", False),
    "a year before a leap day": (
        python("day = datetime.fromisoformat(ds)", "day.replace(year=day.year - 1)"),
        "fails-on-date",
        True,
    ),
    "only the write is in the try": (SWALLOW.format(name="export", caught="Exception"), "failure-hidden", True),
    "a retry callback": (CALLBACK.format("context['task_id']", "on_retry_callback"), "callback-failed", True),
    "the callback of a pod": (
        "type('KubernetesPodOperator', (BaseOperator,), {})(task_id='pod', on_failure_callback=lambda c: c['pod'])",
        "callback-failed",
        True,
    ),
    "a killed task": (CALLBACK.format("context['exception'].args", "on_failure_callback"), "callback-failed", True),
}
WORKING = {
    "versions, random values and load times": load(
        UPSERT + "version = totals.version + 1, token = random(), loaded_at = now()"
    ),
    "old rows are cleaned up by the clock": load(CLEAR, FILL, "DELETE FROM totals WHERE day < CURRENT_DATE - 26"),
    "stale rows of the next run's day": load(
        "DELETE FROM sales WHERE day = DATE '{{ ds }}' - 1",
        "INSERT INTO sales SELECT 99, DATE '2024-03-04', 1 WHERE '{{ ds }}' = '2024-03-05'",
    ),
    "all days up to the present": load(
        "DELETE FROM totals WHERE day >= '{{ ds }}'", FILL.replace("day = ", "day <= CURRENT_DATE AND day >= ")
    ),
    "only the latest day is kept": load("DELETE FROM totals WHERE day <= '{{ ds }}'", FILL),
    "a file says when it was made": python(
        "put(f'{ds}.txt', f'{ds} made {datetime.now():%d %B %Y %H:%M} {time.time()}')"
    ),
    "a file holds random values": python("import random", "put(f'{ds}.txt', [random.random(), datetime.now()])"),
    "a handler of another error": SWALLOW.format(name="export", caught="KeyError"),
    "a task for metrics": SWALLOW.format(name="push_metrics", caught="Exception"),
    "a careful callback": CALLBACK.format("str(context.get('exception'))", "on_failure_callback"),
    "a last task that passes a failure on": """
@task(trigger_rule="all_done")
def last(ti=None):
    assert ti.xcom_pull("work")
"""
    + python("return 1")
    + " >> last()",
    "a guessed table": load("INSERT INTO unknown (id) VALUES (1) ON CONFLICT DO NOTHING"),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_fault_is_found(probe, name):
    body, *expected = FAULTY[name]
    assert faults(probe(body)) == [tuple(expected)]


@pytest.mark.parametrize("name", WORKING)
def test_a_working_dag_is_left_alone(probe, name):
    assert faults(probe(WORKING[name])) == []


@pytest.mark.parametrize(
    ("end", "expected"),
    [("start.add(hours=24)", [("window-gap", True)]), ("start.add(days=1)", []), ("start.add(days=7)", [])],
)
def test_windows_across_a_clock_change(probe, end, expected):
    body = python(
        "import pendulum",
        "start = pendulum.parse(ds, tz='Europe/Oslo')",
        f"window = f\"loaded_at >= '{{start}}' AND loaded_at < '{{{end}}}'\"",
        "PostgresHook().get_records(f'SELECT 1 FROM totals WHERE {window}')",
    )
    timetable = "__import__('airflow.timetables.interval').timetables.interval.CronDataIntervalTimetable"
    assert faults(probe(body, f"schedule={timetable}('0 3 * * *', 'Europe/Oslo')")) == expected


def test_a_probe_says_when_it_has_no_data(probe):
    (rerun, *_) = probe(load("DROP TABLE IF EXISTS t", "CREATE TABLE t AS SELECT * FROM sales WHERE id < 0")).probes
    assert rerun.not_judged == ["no rows reach postgres://public.t in the run of 2024-03-05"]


def test_the_rows_that_show_a_fault(probe):
    (fault,) = probe(FAULTY["a sum builds on itself"][0], probe=False, twice=True).probes[0].faults
    assert [[row[1] for row in shown.rows] for shown in fault.evidence] == [["50"], ["100"]]


def test_a_tests_own_data_is_probed_and_then_put_back(bench, probe):
    body = load("DELETE FROM totals WHERE day > DATE '{{ ds }}' - 7", FILL)
    probe(body, probe=False)
    bench.fakes.reset()
    bench.fakes.postgres.load("sales", [{"id": 1, "day": "2020-01-05", "amount": 3}])
    run = bench.run_dag(bench.load().dags[0], date="2020-01-05", probe=True)
    assert faults(run) == [("history-lost", True)]
    assert [(str(row["day"]), row["amount"]) for row in bench.fakes.postgres.rows("totals")] == [("2020-01-05", 3)]
