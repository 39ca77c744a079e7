"""What the built-in Postgres and the real one must do alike."""

from contextlib import closing
from datetime import date, datetime, timezone
from decimal import Decimal

import psycopg2
import pytest

from dagtest.fakes.databases import QueryError
from dagtest.model.errors import InputError
from dagtest.model.runs import Touch


@pytest.fixture
def hub(either_hub):
    return either_hub


@pytest.fixture
def connection(address):
    with closing(psycopg2.connect(**address("postgres"), dbname="billing")) as opened:
        yield opened


def test_touches_count_committed_rows(fakes):
    fakes.postgres.load("raw.events", [{"id": 1}, {"id": 2}, {"id": 3}])
    with fakes.task() as activity:
        fakes.postgres.query(
            "CREATE TABLE mart.t (id INT); INSERT INTO mart.t SELECT id FROM raw.events; INSERT INTO mart.t VALUES (4);"
            "DELETE FROM mart.t WHERE id = 4; BEGIN; DELETE FROM raw.events; ROLLBACK;"
            "BEGIN; SAVEPOINT s; DELETE FROM raw.events; ROLLBACK TO s; COMMIT;"
            "CREATE TEMPORARY TABLE scratch (a INT); SELECT * FROM scratch; DROP TABLE mart.t"
        )
    assert activity.touches == [
        Touch("postgres://mart.t", "create", 0),
        Touch("postgres://raw.events", "read", 3),
        Touch("postgres://mart.t", "append", 4, added=4),
        Touch("postgres://mart.t", "modify", 3, removed=1),
        Touch("postgres://mart.t", "drop"),
    ]
    assert (activity.sql[0], activity.gaps) == ("CREATE TABLE mart.t (id INT)", [])


def test_empty_tables_are_touched_too(fakes):
    fakes.postgres.query("CREATE TABLE a (id INT); CREATE TABLE b (id INT); CREATE TABLE c (id INT)")
    with fakes.task() as activity:
        fakes.postgres.query("INSERT INTO c SELECT id FROM a JOIN b USING (id)")
    assert [(touch.uri[-1], touch.mode) for touch in activity.touches] == [
        ("a", "read"),
        ("b", "read"),
        ("c", "append"),
    ]


@pytest.mark.parametrize("autocommit", [True, False])
def test_a_loop_of_inserts_is_one_touch(fakes, connection, autocommit):
    fakes.postgres.query("CREATE TABLE t (a INT, b TEXT)")
    connection.autocommit = autocommit
    with fakes.task() as activity:
        connection.cursor().executemany("INSERT INTO t VALUES (%s, %s)", [(-1, "it's"), (2, None), (3, ""), (4, "x")])
        connection.commit()
    assert activity.touches == [Touch("postgres://public.t", "append", 4, added=4)]
    assert len(activity.sql) == 4


@pytest.mark.parametrize(
    ("sql", "is_gap"),
    [
        ("SELECT * FROM crm.leads", True),
        ("DROP TABLE t; SELECT * FROM t", False),
        ("SELECT nope FROM t", False),
        ("SELEC 1", False),
        ("SELECT a = 'x' FROM t", False),
        ("SELECT own_function(a) FROM t", True),
        ("SELECT a = 'x' FROM guessed", True),
        ("INSERT INTO guessed VALUES (1) ON CONFLICT (a) DO NOTHING", True),
        ("COPY t FROM 'data.csv'", True),
        ("SELECT getdate()", True),
        ("CREATE TABLE u (a INT) DISTSTYLE ALL", True),
    ],
)
def test_only_what_production_would_refuse_is_blamed(fakes, connection, sql, is_gap):
    fakes.postgres.query("CREATE TABLE t (a INT)")
    fakes.postgres.load("guessed", [{"a": 1}])
    with fakes.task() as activity, pytest.raises(psycopg2.Error):
        connection.cursor().execute(sql)
    assert len(activity.gaps) == is_gap


def test_what_follows_a_pipeline_is_counted_and_judged(fakes, address):
    psycopg = pytest.importorskip("psycopg")
    fakes.postgres.query("CREATE TABLE t (a int)")
    with fakes.task() as activity, psycopg.connect(**address("postgres")) as connection:
        for _ in range(3):
            connection.cursor().executemany("INSERT INTO t VALUES (%s)", [[1], [2]])
        connection.commit()
        connection.cursor().executemany("DELETE FROM t WHERE a = %s", [[3]])
        with pytest.raises(psycopg.errors.UndefinedTable):
            connection.execute("SELECT * FROM absent")
    assert activity.touches == [Touch("postgres://public.t", "append", 6, added=6)]
    assert activity.missing == ["postgres://public.absent"]


def test_the_runs_clock(fakes, monkeypatch):
    monkeypatch.setattr(fakes.stage, "now", lambda: datetime(2020, 2, 29, 23, 30, tzinfo=timezone.utc))
    fakes.postgres.query(
        "CREATE TABLE t (a TEXT, at TIMESTAMP(0) DEFAULT now()); INSERT INTO t VALUES ('current_date')"
    )
    assert fakes.postgres.query("SELECT a, at, CURRENT_DATE, age(date '2020-02-27')::text FROM t") == [
        {"a": "current_date", "at": datetime(2020, 2, 29, 23, 30), "current_date": date(2020, 2, 29), "age": "2 days"}
    ]


def test_the_database_has_the_connections_name(fakes, connection):
    fakes.postgres.query("CREATE SCHEMA app; CREATE TABLE app.t (a INT); INSERT INTO app.t VALUES (1)")
    cursor = connection.cursor()
    cursor.execute("SELECT current_database(), a FROM billing.app.t")
    assert cursor.fetchall() == [("billing", 1)]
    cursor.execute("SELECT table_catalog FROM information_schema.tables WHERE table_name = 't'")
    assert cursor.fetchall() == [("billing",)]


@pytest.mark.parametrize("driver", ["psycopg2", "psycopg"])
def test_fail_next(fakes, address, driver):
    module = pytest.importorskip(driver)
    with closing(module.connect(**address("postgres"))) as connection:
        fakes.postgres.fail_next("it's down")
        with pytest.raises(module.Error, match="it's down"):
            connection.cursor().execute("SELECT %s", [1])
        connection.rollback()
        connection.cursor().execute("SELECT %s", [1])


def test_data_files(repository, engine):
    files = {
        "public/schema.sql": "CREATE TABLE items (id SERIAL PRIMARY KEY, size TEXT NOT NULL DEFAULT 'm',"
        " shop INT REFERENCES absent (id)); CREATE VIEW ids AS SELECT day FROM crm.leads;"
        " CREATE MATERIALIZED VIEW total AS SELECT count(*) AS n FROM items WITH NO DATA",
        "public/items.csv": "id,size\n7,\n",
        "public/prices.csv": "id,price\n7,1.5\n",
        "crm/leads.csv": "leadId,day,at\n1,2024-02-29,2024-01-01 10:00:00\n",
    }
    fakes = repository({f"fixtures/postgres/{name}": text for name, text in files.items()}, engine)
    for _ in range(3):
        postgres = fakes.postgres
        assert postgres.query("INSERT INTO items (size) VALUES ('s'); SELECT id, size FROM items") == [
            {"id": 7, "size": "m"},
            {"id": 8, "size": "s"},
        ]
        assert postgres.query('SELECT leadid AS a FROM crm.leads; SELECT "leadId" AS a FROM crm.leads') == [{"a": 1}]
        assert postgres.rows("crm.leads") == [{"leadId": 1, "day": date(2024, 2, 29), "at": datetime(2024, 1, 1, 10)}]
        assert postgres.rows("ids") == [{"day": date(2024, 2, 29)}]
        postgres.query(
            "CREATE TABLE IF NOT EXISTS prices (id SERIAL PRIMARY KEY, price NUMERIC(5,2));"
            "INSERT INTO prices VALUES (7, 2), (DEFAULT, 3) ON CONFLICT (id) DO UPDATE SET price = excluded.price"
        )
        assert postgres.rows("prices") == [{"id": 7, "price": Decimal("2.00")}, {"id": 8, "price": Decimal("3.00")}]
        assert (postgres.primary_key("prices"), postgres.is_guessed("crm.leads")) == (("id",), True)
        fakes.reset()
    assert fakes.postgres.rows("total") == [{"n": 1}]
    fakes.postgres.load("ids", [{"day": "2020-01-01"}])
    assert fakes.postgres.rows("ids") == [{"day": date(2020, 1, 1)}]


def test_values_come_back_as_they_were_loaded(fakes):
    fakes.postgres.query("CREATE TABLE t (a JSONB, b TEXT[], c BYTEA, d TIMESTAMPTZ, e BOOL, f FLOAT8, g TEXT)")
    moment = datetime(2024, 1, 1, tzinfo=timezone.utc)
    row = {"a": {"k": ["å"]}, "b": ['"', "a,b"], "c": b"\xff", "d": moment, "e": True, "f": 0.1, "g": "it's \\ %s"}
    fakes.postgres.load("t", [row])
    assert fakes.postgres.rows("t") == [row]
    with pytest.raises(QueryError, match=r"no table u"):
        fakes.postgres.rows("u")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"s.sql": "CREATE TABLE u (a INT);\nCREATE TABLE t (a INT, a INT);"}, r's.sql:2: column "a" specified more'),
        ({"s.sql": "CREATE TABLE t (a INT PRIMARY KEY)", "t.csv": "a\n1\n1\n"}, r"t.csv:3: duplicate key"),
    ],
)
def test_a_bad_fixture_is_named(repository, engine, files, message):
    fakes = repository({f"fixtures/postgres/public/{name}": text for name, text in files.items()}, engine)
    with pytest.raises(InputError, match=message):
        fakes.postgres.rows("t")


def test_rows_are_generated_only_for_tables_that_are_read_first(repository, engine):
    ddl = "CREATE TABLE a (id INT UNIQUE, name VARCHAR(4)); CREATE TABLE b (LIKE a); CREATE VIEW v AS SELECT * FROM a"
    fakes = repository({"fixtures/postgres/public/schema.sql": ddl}, engine)
    fakes.stage.generate_rows = lambda uri, columns: [{"id": 1, "name": "much too long"}, {"id": 1, "name": "twin"}]
    with fakes.task() as activity:
        assert fakes.postgres.query("INSERT INTO b SELECT * FROM v; SELECT * FROM b") == [{"id": 1, "name": "much"}]
    assert [note for note in activity.notes if "generated" in note] == [
        "the rows of postgres://public.a were generated"
    ]


def test_a_dump_loads_around_what_cannot_be_run(repository, engine):
    dump = """
        CREATE FUNCTION join_two(text, text) RETURNS text AS $$ SELECT concat_ws(', ', $1, $2) $$ LANGUAGE sql;
        CREATE AGGREGATE group_concat(text) (SFUNC = join_two, STYPE = text);
        CREATE EXTENSION no_such_extension;
        CREATE TABLE tools (name text);
        ALTER TABLE tools OWNER TO somebody;
        CREATE VIEW listing AS SELECT group_concat(name) FROM tools;
        CREATE VIEW scores AS SELECT no_such_function(name) FROM tools;
        INSERT INTO tools VALUES ('saw');
    """
    fakes = repository({"fixtures/postgres/public/dump.sql": dump}, engine)
    assert fakes.postgres.rows("tools") == [{"name": "saw"}]
    with fakes.task() as activity, pytest.raises(QueryError):
        fakes.postgres.query("SELECT * FROM scores")
    assert "dump.sql:8" in activity.gaps[0].reason
