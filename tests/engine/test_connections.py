"""Which service a connection stands for, and what a task finds in it."""

import pytest
from support.engine import values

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
