"""What the fakes record for a task, and whom they blame."""

from datetime import date, datetime, timezone

import pytest

from dagtest.fakes.databases import QueryError, limits
from dagtest.model.runs import Touch

SERVICES = ["mysql", "postgres", "redshift"]


@pytest.mark.parametrize("service", SERVICES)
def test_touches_count_rows(fakes, service):
    database = getattr(fakes, service)
    database.load("raw.events", [{"id": 1}, {"id": 2}, {"id": 3}])
    with fakes.task() as activity:
        database.query("CREATE TABLE mart.t (id INT); INSERT INTO mart.t SELECT id FROM raw.events")
        database.query("INSERT INTO mart.t VALUES (4); UPDATE mart.t SET id = 2 WHERE id < 3")
        database.query("DELETE FROM mart.t WHERE id = 4; BEGIN; DELETE FROM raw.events; ROLLBACK")
        database.query("CREATE TEMPORARY TABLE scratch (a INT); SELECT * FROM scratch; DROP TABLE mart.t")
    assert activity.touches == [
        Touch(f"{service}://mart.t", "create", 0),
        Touch(f"{service}://raw.events", "read", 3),
        Touch(f"{service}://mart.t", "append", 4, added=4),
        Touch(f"{service}://mart.t", "modify", 3, changed=1, removed=1),
        Touch(f"{service}://mart.t", "drop"),
    ]
    assert (activity.sql[0], activity.gaps) == ("CREATE TABLE mart.t (id INT)", [])


@pytest.mark.parametrize("service", SERVICES)
def test_an_unknown_table_is_a_gap_unless_the_task_dropped_it(fakes, service):
    database = getattr(fakes, service)
    with fakes.task() as activity:
        for sql in ("SELECT * FROM crm.leads", "DROP TABLE IF EXISTS crm.old; SELECT * FROM crm.old"):
            with pytest.raises(QueryError, match="exist"):
                database.query(sql)
    assert activity.missing == [f"{service}://crm.leads"]
    assert [str(gap).rpartition(" ")[2] for gap in activity.gaps] == [f"fixtures/{service}/crm/leads.csv"]


@pytest.mark.parametrize("service", SERVICES)
def test_schemas_are_not_made_outside_a_task(fakes, service):
    with pytest.raises(QueryError, match="mart"):
        getattr(fakes, service).query("CREATE TABLE mart.t (a INT)")


@pytest.mark.parametrize(
    ("service", "sql", "is_gap"),
    [
        ("mysql", "SELECT nope FROM t", False),
        ("mysql", "SELECT a,, a FROM t", False),
        ("mysql", "SELECT own_function(a) FROM t", True),
        ("mysql", "REPLACE INTO guessed VALUES (1)", True),
        ("mysql", "INSERT INTO guessed VALUES (1.5)", True),
        ("postgres", "BEGIN DELETE FROM t", False),
        ("mysql", "CALL refresh()", True),
        ("mysql", "SET sql_mode = 'ANSI_QUOTES'", True),
        ("mysql", "SELECT @n := @n + a FROM t", True),
        ("mysql", "SELECT @n := @n + 1, @n FROM t", True),
        ("mysql", "SELECT a INTO OUTFILE '/var/lib/mysql-files/a' FROM t", True),
        ("mysql", "SELECT " + "(" * 2000 + "1" + ")" * 2000, True),
        ("postgres", "SELECT a = 'x' FROM t", False),
        ("postgres", "SELECT a = 'x' FROM guessed", True),
        ("postgres", "INSERT INTO guessed VALUES (1) ON CONFLICT (a) DO NOTHING", True),
        ("postgres", "SELECT * FROM pg_stat_activity", True),
        ("postgres", "SELECT * FROM read_csv('data.csv')", True),
        ("postgres", "COPY t FROM 'data.csv'", True),
        ("postgres", "SELECT repeat('a', 2000000000)", True),
        ("postgres", "SELECT * FROM generate_series(1, 1000000000)", True),
        ("redshift", "CREATE TABLE u (id SERIAL)", False),
        ("redshift", "SELECT * FROM stl_query", True),
    ],
    ids=lambda value: str(value)[:40],
)
def test_only_what_the_server_would_refuse_is_blamed(fakes, service, sql, is_gap):
    database = getattr(fakes, service)
    database.query("CREATE TABLE t (a INT)")
    database.load("guessed", [{"a": 1}])
    with fakes.task() as activity, pytest.raises(QueryError) as error:
        database.query(sql)
    assert (len(activity.gaps), "dagtest's fake" in str(error.value)) == (is_gap, is_gap)
    assert "failed itself" not in str(error.value)


@pytest.mark.parametrize(
    ("service", "now"), [("mysql", "NOW()"), ("postgres", "localtimestamp"), ("redshift", "GETDATE()")]
)
def test_the_virtual_clock(fakes, service, now, monkeypatch):
    monkeypatch.setattr(fakes.stage, "now", lambda: datetime(2020, 2, 29, 23, 30, tzinfo=timezone.utc))
    database = getattr(fakes, service)
    database.query(f"CREATE TABLE t (a INT, at TIMESTAMP DEFAULT {now}); INSERT INTO t (a) VALUES (1)")
    assert database.query("SELECT at, CURRENT_DATE AS d FROM t") == [
        {"at": datetime(2020, 2, 29, 23, 30), "d": date(2020, 2, 29)}
    ]


def test_fail_next_spares_the_drivers_own_statements(fakes):
    fakes.mysql.fail_next("deadlock")
    fakes.mysql.query("SET NAMES utf8mb4; SELECT @@version")
    with pytest.raises(QueryError, match="deadlock"):
        fakes.mysql.query("SELECT 1")
    assert fakes.mysql.query("SELECT 1 AS a") == [{"a": 1}]


def test_a_runaway_query_is_stopped(fakes, monkeypatch):
    monkeypatch.setattr(limits, "MAX_QUERY_SECONDS", 0.2)
    with pytest.raises(QueryError, match="run for more than"):
        fakes.postgres.query("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n")
    assert fakes.postgres.query("SELECT count(*) AS n FROM generate_series(1, 3)") == [{"n": 3}]


def test_a_huge_result_is_refused(fakes, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 50)
    with pytest.raises(QueryError, match="more than 50 rows"):
        fakes.postgres.query("SELECT * FROM generate_series(1, 10) a, generate_series(1, 10) b")


def test_two_writers_of_one_table_are_refused_rather_than_merged(fakes, address):
    psycopg2 = pytest.importorskip("psycopg2")
    fakes.postgres.query("CREATE TABLE t (a INT)")
    connection = psycopg2.connect(**address("postgres"))
    connection.cursor().execute("INSERT INTO t VALUES (1)")
    fakes.postgres.query("INSERT INTO t VALUES (2)")
    with pytest.raises(psycopg2.NotSupportedError, match="two open transactions"):
        connection.commit()
