"""Which service a connection stands for, and what a task finds in it."""

from importlib.util import find_spec

import pytest
from support.engine import states, values

from dagtest.airflow.connections import connection_type, service_type


@pytest.mark.parametrize(
    ("conn_id", "supplied", "hook", "expected"),
    [
        ("mysql_conn_id", {"conn_type": "postgres"}, "mysql", ("postgres", "postgres")),
        ("airflow_db", None, None, ("mysql", "mysql")),
        ("warehouse", None, "postgres", ("postgres", "postgres")),
        ("redshift_dev_db", None, "postgres", ("postgres", "redshift")),
        ("dwh", {"conn_type": "postgres", "port": 5439}, None, ("postgres", "redshift")),
        ("aws-redshift", None, None, ("redshift", "redshift")),
        ("my_s3_conn", None, None, ("aws", "aws")),
        ("upgrades", None, None, (None, None)),
    ],
)
def test_connection_types(conn_id, supplied, hook, expected):
    conn_type = connection_type(conn_id, supplied, hook)
    assert (conn_type, conn_type and service_type(conn_id, conn_type, supplied)) == expected


@pytest.mark.parametrize(
    ("conn_id", "service"), [("shop", "mysql"), ("postgres_default", "postgres"), ("redshift_dev_db", "redshift")]
)
def test_connections_lead_to_the_fakes(bench, conn_id, service):
    run = bench.run(f"task(task_id='t')(lambda: [(c := BaseHook.get_connection({conn_id!r})).host, c.port])()")
    assert values(run) == {"t": ["127.0.0.1", bench.fakes.port(service)]}


def test_code_can_read_a_connections_extras(bench):
    run = bench.run("task(task_id='t')(lambda: BaseHook.get_connection('shop').extra_dejson['region'])()")
    assert values(run) == {"t": "north"}


@pytest.mark.skipif(not find_spec("duckdb"), reason="needs the fake databases and their providers")
@pytest.mark.parametrize(
    ("statements", "state"),
    [
        ([("source", "SELECT raw_id FROM people")], "not_run"),
        ([("source", "SELECT raw_id FROM people"), ("target", "INSERT INTO people (id) VALUES (1)")], "not_run"),
        ([("target", "SELECT 1"), ("source", "SELECT raw_id FROM people")], "not_run"),
        ([("source", "SELECT 1"), ("target", "INSERT INTO people (idd) VALUES (1)")], "failed"),
        ([("target", "SELECT idd FROM people")], "failed"),
        ([("source", "SELECT id FROM people WHERE")], "failed"),
        ([("source", "SELECT id FROM people")], "success"),
    ],
)
@pytest.mark.parametrize(
    "hook", ["postgres.hooks.postgres import PostgresHook", "mysql.hooks.mysql import MySqlHook"], ids=["pg", "mysql"]
)
def test_another_connection_may_have_another_table_of_the_same_name(bench, hook, statements, state):
    run = bench.run(f"""
        from airflow.providers.{hook} as Hook

        @task
        def create(): Hook("target").run("CREATE TABLE people (id INT)", autocommit=True)

        @task
        def copy():
            for conn_id, sql in {statements!r}:
                Hook(conn_id).run(sql, autocommit=True)

        create() >> copy()
    """)
    assert states(run) == {"create": "success", "copy": state}
    assert ("source is taken to lead there too" in str(run.tasks[1].assumed)) or state == "failed"
