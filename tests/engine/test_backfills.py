"""Ranges of dates, what carries over from one run to the next, and the consumers of assets."""

from importlib.util import find_spec

import pytest
from support.engine import dag_source, states, values
from support.repos import AIRFLOW_3

from dagtest.model.errors import UsageError

DAILY = "schedule='@daily'"
THREE_DAYS = "2024-03-01..2024-03-03"


def runs_of(bench, body, arguments=DAILY, date=THREE_DAYS, **request):
    last = bench.run(body, arguments, date=date, **request)
    return [*last.earlier, last]


@pytest.mark.parametrize(
    ("schedule", "date", "names"),
    [
        ("'0 6,18 * * *'", "2024-02-29..2024-02-29", ["2024-02-29 06:00", "2024-02-29 18:00"]),
        ("'@hourly'", "2024-03-01T22:30..2024-03-02T00:00", ["2024-03-01 23:00", "2024-03-02"]),
        ("timedelta(days=1)", "2024-02-28..2024-03-01", ["2024-02-28", "2024-02-29", "2024-03-01"]),
        ("'@monthly'", "2024-03-05..2024-03-06", ["2024-03-01"]),
        ("None", "2024-03-01..2024-03-02", ["2024-03-01", "2024-03-02"]),
    ],
)
def test_the_runs_of_a_range(bench, schedule, date, names):
    assert [run.name for run in runs_of(bench, "EmptyOperator(task_id='a')", f"schedule={schedule}", date)] == names


@pytest.mark.parametrize(
    ("date", "words"),
    [("2024-03-02..2024-03-01", "end before"), ("2024-03-01..", "both"), ("1990-01-01..2024-01-01", "limit of 1,000")],
)
def test_refused_ranges(bench, date, words):
    with pytest.raises(UsageError, match=words):
        bench.run("EmptyOperator(task_id='a')", DAILY, date=date)


@pytest.mark.skipif(not find_spec("duckdb"), reason="needs the fake Postgres")
def test_a_watermark_leaves_each_row_once(bench):
    body = """
        @task
        def load(ds=None):
            from airflow.providers.postgres.hooks.postgres import PostgresHook
            days = "SELECT DATE '2024-02-29' + n AS day FROM generate_series(0, 9) n"
            copy = f"INSERT INTO t SELECT day FROM ({days}) s WHERE day > '{Variable.get('mark')}' AND day <= '{ds}'"
            PostgresHook().run(["CREATE TABLE IF NOT EXISTS t (day DATE)", copy])
            Variable.set("mark", ds)
        load()
    """
    runs = runs_of(bench, body, variables={"mark": "2024-02-29"}, show=["t"])
    assert [run.variables for run in runs] == [{"mark": f"2024-03-0{day}"} for day in (1, 2, 3)]
    assert [str(day) for (day,) in runs[-1].shown[0].rows] == ["2024-03-01", "2024-03-02", "2024-03-03"]


def test_a_run_sees_the_last_successful_one_and_its_xcoms(bench):
    body = """
        @task
        def look(ds=None, ti=None, prev_data_interval_start_success=None, prev_end_date_success=None):
            assert ds != "2024-03-02"
            seen = ti.xcom_pull(task_ids="look", key="day", include_prior_dates=True)
            ti.xcom_push(key="day", value=ds)
            return [str(prev_data_interval_start_success)[:10], bool(prev_end_date_success), seen]
        look()
    """
    first, second, third = runs_of(bench, body)
    assert (values(first), states(second)) == ({"look": ["None", False, None]}, {"look": "failed"})
    assert values(third) == {"look": ["2024-03-01", True, "2024-03-01"]}


@pytest.mark.parametrize(
    ("option", "failing", "later"),
    [("depends_on_past", "a", "not_run"), ("depends_on_past", "b", "success"), ("wait_for_downstream", "b", "not_run")],
)
def test_a_failure_holds_back_the_runs_after_it(bench, option, failing, later):
    body = f"""
        def work(ds, task):
            assert (ds, task.task_id) != ("2024-03-01", {failing!r})
        a = PythonOperator(task_id="a", python_callable=work, {option}=True)
        a >> PythonOperator(task_id="b", python_callable=work)
    """
    assert [states(run)["a"] for run in runs_of(bench, body)[1:]] == [later, later]


EVENTS = "triggering_asset_events" if AIRFLOW_3 else "triggering_dataset_events"
PRODUCER = """
    from assets import ORDERS
    @task(outlets=[ORDERS])
    def export(ds=None, outlet_events=None):
        assert ds != "2024-03-02"
        outlet_events[ORDERS].extra = {"day": ds}
    export()
"""
CONSUMER = f"""
    @task
    def read({EVENTS}=None):
        return [event.extra["day"] for events in {EVENTS}.values() for event in events]
    read()
"""


def write_consumer(bench, schedule):
    bench.write("dags/assets.py", "from names import Asset\nORDERS, USERS = Asset('s3://b/o'), Asset('s3://b/u')")
    source = dag_source(CONSUMER, "consumer", f"schedule={schedule}")
    bench.write("dags/consumer.py", f"from assets import *\n{source}")


@pytest.mark.parametrize("schedule", ["[ORDERS]", "ORDERS | USERS", "[Asset('s3://b/o')]"])
def test_each_update_of_an_asset_runs_its_consumer(bench, schedule):
    write_consumer(bench, schedule)
    consumers = [run.triggered for run in runs_of(bench, PRODUCER)]
    assert [list(map(values, runs)) for runs in consumers] == [
        [{"read": ["2024-03-01"]}],
        [],
        [{"read": ["2024-03-03"]}],
    ]
    assert consumers[0][0].name.endswith(", after d updated s3://b/o")


def test_a_consumer_of_two_assets_waits_for_both(bench):
    write_consumer(bench, "[ORDERS, USERS]")
    run = bench.run(PRODUCER, DAILY, date="2024-03-01")
    assert not run.triggered
    assert "consumer was not started, as it also waits for s3://b/u" in run.tasks[0].notes


def test_a_dag_that_consumes_its_own_asset_runs_once(bench):
    run = bench.run(
        "BashOperator(task_id='a', bash_command=':', outlets=[Asset('s3://b/o')])", "schedule=[Asset('s3://b/o')]"
    )
    assert (states(run), run.triggered) == ({"a": "success"}, [])
