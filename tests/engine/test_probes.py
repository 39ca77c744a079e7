"""Each probe on other spellings of its fault, and on working DAGs that resemble it."""

from importlib.util import find_spec

import pytest

pytestmark = pytest.mark.skipif(not find_spec("duckdb"), reason="needs the fake Postgres and its provider")

HEAD = """
from airflow.providers.amazon.aws.hooks.s3 import S3Hook
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.providers.postgres.hooks.postgres import PostgresHook
sql = lambda *text, name="load": SQLExecuteQueryOperator(task_id=name, conn_id="postgres_default", sql=list(text))
get = lambda text, *values: PostgresHook().get_records(text, parameters=values)
pod = type("KubernetesPodOperator", (BaseOperator,), {})
put = lambda key, text: S3Hook().load_string(str(text), key, "lake", replace=True)
"""
SCHEMA = """
CREATE TABLE sales (id INT PRIMARY KEY, day DATE, amount INT);
INSERT INTO sales SELECT n, DATE '2024-02-29' + n, 10 * n FROM generate_series(1, 20) n;
CREATE TABLE totals (day DATE PRIMARY KEY, amount NUMERIC, version INT, token FLOAT, loaded_at TIMESTAMPTZ);
INSERT INTO totals VALUES ('2024-02-09', 1, 1, 0, NULL);
CREATE VIEW todays_sales AS SELECT * FROM sales WHERE day = CURRENT_DATE;
CREATE TABLE facts (id INT, day DATE, user_id INT);
INSERT INTO facts VALUES (0, '2024-02-09', NULL);
CREATE TABLE unfilled (id INT, day DATE, user_id INT);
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


ALERT = """
@task(trigger_rule="one_failed")
def alert(ti=None):
    {}
BashOperator(task_id="a", bash_command=":") >> alert()
"""
OF_DAY = 'get("SELECT id FROM sales WHERE day = %s", {})'
COPY = "INSERT INTO facts SELECT * FROM unfilled WHERE day = '{{ ds }}'"
GROW = "put('all', (S3Hook().read_key('all', 'lake') if S3Hook().check_for_key('all', 'lake') else '') + {})"
INTERVALS = "schedule=__import__('airflow.timetables.interval').timetables.interval.CronDataIntervalTimetable(%r, %r)"


def load(*statements):
    return f"sql(*{statements!r})"


def python(*lines):
    return (
        "@task\ndef work(ds=None, data_interval_start=None, data_interval_end=None):\n    "
        + "\n    ".join(lines)
        + "\nwork()"
    )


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
    "a file repeats its lines": (python(GROW.format("f'{ds},5\\n'")), "not-idempotent", False),
    "a fresh name in a partition": (python("put(f'dt={ds}/{time.time_ns()}', 1)"), "not-idempotent", False),
    "an append after a pod": ("pod(task_id='pod') >> " + load(COPY), "not-idempotent", False),
    "a view reads the clock": (
        load(CLEAR, "INSERT INTO totals (day, amount) SELECT '{{ ds }}', amount FROM todays_sales"),
        "late-run-differs",
        False,
    ),
    "a day's data under the clock's date": (
        python(f"put(f'{{datetime.now():%F}}.txt', {OF_DAY.format('ds')})"),
        "late-run-differs",
        False,
    ),
    "a history of the clock's yesterdays": (
        load(FILL.replace("'{{ ds }}'", "CURRENT_DATE - 1") + " ON CONFLICT DO NOTHING"),
        "late-run-differs",
        False,
    ),
    "every partition is cleared": (
        python("S3Hook().delete_objects('lake', S3Hook().list_keys('lake'))", "put(f'dt={ds}/a', 1)"),
        "history-lost",
        False,
    ),
    "a month after December": (
        python("y, m, _ = map(int, ds.split('-'))", "datetime(y, m + 1, 1)"),
        "fails-on-date",
        True,
    ),
    "a return in finally": (python("try: put('a', 1)", "finally: return"), "failure-hidden", False),
    "an alert needs what failed": (ALERT.format("ti.xcom_pull('a')['rows']"), "callback-failed", True),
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
    "generated rows that the delete misses": load("DELETE FROM facts WHERE user_id = 7 AND day = '{{ ds }}'", COPY),
    "generated rows of other days": load(
        "DELETE FROM facts WHERE day = '2024-03-01'", "INSERT INTO facts SELECT * FROM unfilled"
    ),
    "a file notes each run": python(GROW.format("f'{datetime.now()}\\n'")),
    "a delivery is named by its time": python(f"put(f'{{datetime.now():%F-%H%M%S}}', {OF_DAY.format('ds')})"),
    "a snapshot of today": load(FILL.replace("'{{ ds }}'", "CURRENT_DATE") + " ON CONFLICT DO NOTHING"),
    "only the clock's yesterday is kept": load(
        "DELETE FROM facts", "INSERT INTO facts SELECT id, day, 1 FROM sales WHERE day = CURRENT_DATE - 1"
    ),
    "a date from data that is missing": python("datetime.strptime('' if ds[5:7] != '03' else ds, '%Y-%m-%d')"),
    "a check of freshness": "sql('SELECT 1 FROM sales WHERE day = CURRENT_DATE - 1', name='look') >> "
    + load(CLEAR, FILL),
    "a random amount": load(CLEAR, FILL.replace("amount", "random()")),
    "numbers from a sequence": load(
        "CREATE TABLE IF NOT EXISTS t (n SERIAL, a INT)", "DELETE FROM t", "INSERT INTO t (a) SELECT id FROM sales"
    ),
    "a watcher": ALERT.format("raise RuntimeError('a task failed')"),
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
    assert faults(probe(body, INTERVALS % ("0 3 * * *", "Europe/Oslo"))) == expected


@pytest.mark.parametrize(
    ("cron", "condition", "end", "name", "expected"),
    [
        ("0 0 1 * *", "%s <= day AND day < %s", "start + timedelta(days=30)", "ds", [("window-gap", True)]),
        ("0 0 * * *", "day BETWEEN %s AND %s", "end", "ds", [("window-gap", False)]),
        ("0 0 * * *", "day > %s AND day < %s", "end", "ds", [("window-gap", False)]),
        ("0 0 * * *", "day > %s AND day <= %s", "end", "ds", []),
        ("0 0 * * *", "day >= %s AND day < %s", "end", "ds[:7]", [("history-lost", False)]),
        ("0 * * * *", "day >= %s AND day < %s", "end", "ds", [("history-lost", False)]),
        ("0 * * * *", "day >= %s AND day < %s", "end", "str(start)", []),
    ],
)
def test_windows_whose_bounds_are_parameters(probe, cron, condition, end, name, expected):
    body = python(
        "start, end = data_interval_start, data_interval_end",
        f"put({name}, get('SELECT id FROM sales WHERE {condition}', start, {end}))",
    )
    assert faults(probe(body, INTERVALS % (cron, "UTC"))) == expected


@pytest.mark.parametrize(("key", "expected"), [("user_id", [("column-always-null", True)]), ("guest", [])])
def test_a_field_that_is_read_by_another_name(bench, probe, key, expected):
    bench.write("fixtures/s3/lake/users.json", '[{"id": 1, "userId": 4}, {"id": 2, "userId": 5}]')
    body = python(
        "users = __import__('json').loads(S3Hook().read_key('users.json', 'lake'))",
        f"PostgresHook().run('DROP TABLE IF EXISTS users; CREATE TABLE users (id INT, {key} INT)')",
        f"PostgresHook().insert_rows('users', [(user['id'], user.get('{key}')) for user in users])",
    )
    assert faults(probe(body)) == expected


@pytest.mark.parametrize(("on", "count"), [("s.id = t.amount + 100", 2), ("s.id = t.id AND s.amount < 0", 0)])
def test_an_outer_join_that_finds_nothing(probe, on, count):
    query = f"SELECT t.id, s.day, s.amount FROM sales t LEFT JOIN sales s ON {on}"
    run = probe(load("DROP TABLE IF EXISTS wide", f"CREATE TABLE wide AS {query}"))
    assert faults(run) == [("column-always-null", True)] * count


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


@pytest.mark.parametrize("hook", ["PostgresHook()", "MySqlHook()"])
@pytest.mark.parametrize(
    ("table", "then", "is_lost"),
    [
        ("TABLE", "pass", True),
        ("TABLE", "connection.close()", True),
        ("TABLE", "connection.commit()", False),
        ("TABLE", "connection.rollback()", False),
        ("TABLE", "with suppress(Exception): cursor.execute('SELECT absent FROM marks')", False),
        ("TEMPORARY TABLE", "pass", False),
    ],
)
def test_a_write_that_is_never_committed(probe, hook, table, then, is_lost):
    run = probe(f"""
from contextlib import suppress
from airflow.providers.mysql.hooks.mysql import MySqlHook

@task
def mark():
    connection = {hook}.get_conn()
    cursor = connection.cursor()
    cursor.execute("CREATE {table} IF NOT EXISTS marks (id INT)")
    cursor.execute("DELETE FROM marks")
    connection.commit()
    cursor.execute("INSERT INTO marks VALUES (1)")
    {then}
mark()
""")
    assert (("write-not-committed", True) in faults(run)) == is_lost


@pytest.mark.parametrize(
    ("query", "is_fault"),
    [
        ("SELECT now(), NULL, count(*) FROM sales", False),
        ("SELECT now(), NULL, count(*) FROM sales WHERE day = '{{ ds }}'", True),
        ("SELECT now(), day, count(*) FROM sales GROUP BY day", True),
        ("SELECT now(), NULL, amount FROM sales", True),
        ("SELECT NULL, NULL, count(*) FROM sales", True),
    ],
)
def test_totals_that_are_sampled_over_time_may_grow(probe, query, is_fault):
    create = "CREATE TABLE IF NOT EXISTS sizes (taken_at TIMESTAMPTZ, day DATE, amount INT)"
    run = probe(load(create, f"INSERT INTO sizes {query}"), probe=False, twice=True)
    assert faults(run) == [("not-idempotent", True)] * is_fault
