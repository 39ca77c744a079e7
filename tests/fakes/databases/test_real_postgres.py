"""What only the real Postgres does, and how its server comes and goes."""

import asyncio
import os
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, datetime, timezone
from pathlib import Path

import psycopg2
import pytest

from dagtest.fakes import Fakes
from dagtest.fakes.databases import QueryError
from dagtest.fakes.databases.real.process import ServerProcess
from dagtest.fakes.databases.real.programs import find_postgres
from dagtest.model.errors import UsageError
from dagtest.model.runs import Touch
from dagtest.workers.processes import kill_tree

needs_postgres = pytest.mark.skipif(not find_postgres(), reason="needs Postgres")
SCATTERED = {
    "ddl/functions/load.sql": """
        CREATE FUNCTION traffic.load(day date) RETURNS void LANGUAGE plpgsql AS $$
        BEGIN
            EXECUTE format('INSERT INTO traffic.%I (day, kind) SELECT %L, ''car'' FROM traffic.live', 'counts', day);
            GRANT SELECT ON traffic.counts TO analysts;
        END $$;
        CREATE FUNCTION traffic.stamp() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN NEW.seen = CURRENT_DATE; RETURN NEW; END $$;""",
    "ddl/tables/counts.sql": """
        CREATE TABLE traffic.counts (
            id int DEFAULT nextval('traffic.ids'::regclass), day date, seen date, kind traffic.kind,
            place no_such_type(Point, 4326), site int, CONSTRAINT fk FOREIGN KEY (site) REFERENCES traffic.sites (id)
        ) PARTITION BY RANGE (day);
        ALTER TABLE traffic.counts OWNER TO admins;
        CREATE TRIGGER stamp BEFORE INSERT ON traffic.counts FOR EACH ROW EXECUTE FUNCTION traffic.stamp();""",
    "ddl/types.sql": "CREATE TYPE traffic.kind AS ENUM ('car'); CREATE SEQUENCE traffic.ids;",
    "ddl/views.sql": "CREATE VIEW traffic.live AS SELECT * FROM traffic.raw;",
    "fixtures/postgres/traffic/raw.csv": "site\n1\n",
}


@pytest.fixture(scope="module")
def hub():
    with closing(Fakes(None, ["postgres"])) as fakes, fakes.connected():
        yield fakes


@needs_postgres
@pytest.mark.parametrize("driver", ["psycopg2", "psycopg", "asyncpg"])
def test_a_routine_runs_on_the_repositorys_scattered_ddl(repository, driver):
    module, fakes = pytest.importorskip(driver), repository(SCATTERED, "real")
    fakes.stage.now = lambda: datetime(2020, 2, 29, tzinfo=timezone.utc)
    address = {"host": "127.0.0.1", "port": fakes.port("postgres"), "user": "anyone"}

    async def call():
        connection = await module.connect(**address)
        async with connection.transaction():
            await connection.fetch("SELECT traffic.load($1)", date(2020, 1, 1))
        await connection.close()

    with fakes.task() as activity:
        if driver == "asyncpg":
            asyncio.run(call())
        else:
            with module.connect(**address) as connection:
                connection.cursor().execute("SELECT traffic.load(%s)", [date(2020, 1, 1)])
    assert fakes.postgres.query("SELECT day, seen FROM traffic.counts") == [
        {"day": date(2020, 1, 1), "seen": date(2020, 2, 29)}
    ]
    assert (activity.gaps, len(activity.sql)) == ([], 1)
    assert activity.touches == [
        Touch("postgres://traffic.raw", "read", 1),
        Touch("postgres://traffic.counts", "append", 1, added=1),
    ]
    assert activity.notes[0].startswith("used a real Postgres 1")


@needs_postgres
@pytest.mark.parametrize(
    "sql", ["SELECT pg_read_file('PG_VERSION')", "COPY (SELECT 1) TO PROGRAM 'true'", "CREATE EXTENSION dblink"]
)
def test_sql_reaches_nothing_outside_the_database(fakes, sql):
    with fakes.task() as activity, pytest.raises(QueryError):
        fakes.postgres.query(sql)
    assert [gap.cause for gap in activity.gaps] == ["unsupported"]


@needs_postgres
@pytest.mark.parametrize(
    "sql",
    [
        "SELECT timezone('UTC', seen) FROM t WHERE made >= timezone('UTC', now())",
        "INSERT INTO t (code) VALUES ('a') ON CONFLICT (code) DO NOTHING",
    ],
)
def test_the_servers_errors_improve_a_guess(repository, sql):
    fakes = repository({}, "real", assume=True)
    with fakes.task() as activity:
        fakes.postgres.query(sql)
    assert (activity.gaps, list(activity.assumed)) == ([], ["postgres://public.t"])


@needs_postgres
def test_a_guess_improves_while_the_task_holds_a_lock_on_a_view(repository):
    fakes = repository({}, "real", assume=True)
    fakes.postgres.query("CREATE VIEW v AS SELECT 1 AS a")
    with fakes.task() as activity:
        fakes.postgres.query("BEGIN; SELECT a FROM t; DROP VIEW v; CREATE VIEW v AS SELECT a, b FROM t; COMMIT")
    assert activity.gaps == []
    assert [column.name for column in fakes.postgres.columns("v")] == ["a", "b"]


@needs_postgres
def test_a_known_function_with_the_wrong_arguments_is_the_tasks_error(fakes):
    with fakes.task() as activity, pytest.raises(QueryError, match="does not exist"):
        fakes.postgres.query("SELECT round(1.5::float8, 1), uuid_generate_v4(), pg_sleep(600)")
    assert activity.gaps == []
    assert len(fakes.postgres.query("SELECT uuid_generate_v4(), pg_sleep(600)")) == 1


@needs_postgres
def test_sessions_side_by_side_count_only_their_own_rows(fakes, address):
    def insert(_):
        with psycopg2.connect(**address("postgres")) as connection:
            connection.cursor().executemany("INSERT INTO t VALUES (%s)", [[number] for number in range(20)])

    fakes.postgres.query("CREATE TABLE t (a INT)")
    with fakes.task() as activity, ThreadPoolExecutor(4) as threads:
        list(threads.map(insert, range(4)))
    assert sum(touch.added for touch in activity.touches) == 80


@needs_postgres
def test_a_transaction_that_a_task_leaves_open_ends_with_it(fakes, address):
    fakes.postgres.query("CREATE TABLE t (a INT)")
    with fakes.task():
        forgotten = psycopg2.connect(**address("postgres"))
        forgotten.cursor().execute("INSERT INTO t VALUES (1)")
    assert fakes.postgres.query("SET lock_timeout = 100; TRUNCATE t; SELECT * FROM t") == []
    forgotten.close()


@needs_postgres
def test_connections_that_tasks_leave_open_hold_no_slot_and_no_lock(fakes, address):
    left_open = []
    for _ in range(3):
        with fakes.task():
            left_open += [psycopg2.connect(**address("postgres")) for _ in range(2)]
            cursor = left_open[-1].cursor()
            cursor.execute("SELECT pg_try_advisory_lock(1), count(*) FROM pg_stat_activity WHERE usename = user")
            assert cursor.fetchone() == (True, 3)  # With dagtest's own.


@needs_postgres
@pytest.mark.parametrize("driver", ["psycopg2", "psycopg"])
def test_a_connection_from_parsing_or_from_a_pool_works_in_each_task(fakes, address, driver):
    options = {"prepare_threshold": 0} if driver == "psycopg" else {}
    with fakes.task():
        connection = pytest.importorskip(driver).connect(**address("postgres"), **options)
        cursor = connection.cursor()
        cursor.execute("SET search_path = shop")
    fakes.reset()
    fakes.postgres.query("CREATE SCHEMA shop; CREATE TABLE shop.t (a int)")
    for number in range(3):
        with fakes.task() as activity:
            cursor.execute("INSERT INTO t VALUES (%s)", [number])
            if number:
                connection.commit()
        assert [touch.added for touch in activity.touches] == [1] * bool(number)
    assert fakes.postgres.rows("shop.t") == [{"a": 1}, {"a": 2}]
    connection.close()


@needs_postgres
def test_asyncpg_is_led_to_the_fake(repository):
    asyncpg, fakes = pytest.importorskip("asyncpg"), repository({}, "real", assume=True)

    async def ask(host, port):
        connection = await asyncpg.connect(f"postgresql://u:p@{host}:{port}/shop?sslmode=require")
        async with asyncpg.create_pool(host=host, port=port, user="u", min_size=1) as pool:
            answers = [await each.fetchval("SELECT $1::int", 1) for each in (connection, pool)]
        await connection.close()
        return answers

    with fakes.task() as activity, socket.socket() as refusing:
        refusing.bind(("127.0.0.1", 0))
        assert asyncio.run(ask(*refusing.getsockname())) == [1, 1]
    assert "its connection to 127.0.0.1 was led to postgres://" in activity.notes


@needs_postgres
def test_the_server_ends_with_a_process_that_is_killed():
    script = (
        "from dagtest.fakes import Fakes; fakes = Fakes(None, None); server = fakes.postgres._server;"
        "print(server._process.folder, flush=True); input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as owner:
        folder = Path(owner.stdout.readline().strip())
        assert (folder / "data").is_dir()
        kill_tree(owner.pid)
    # The watchdog removes the folder only when the server has ended.
    assert any(time.sleep(0.02) or not folder.exists() for _ in range(1000))


def test_a_server_that_ends_at_once_is_reported_with_its_log():
    def refuse():
        raise ConnectionRefusedError

    process = ServerProcess(refuses_root=False)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        with pytest.raises(UsageError, match="did not start: no room"):
            process.start(["sh", "-c", "echo no room"], reserved.getsockname()[1], refuse, OSError)
    assert not process.folder.exists()


def test_without_postgres_the_remedy_is_to_install_it(monkeypatch):
    monkeypatch.setattr("dagtest.fakes.databases.real.programs.find_program", lambda *_: None)
    with closing(Fakes(None, None)) as fakes, fakes.task() as activity, pytest.raises(QueryError):
        fakes.postgres.query("DO $$ BEGIN END $$")
    assert "install postgresql" in activity.gaps[0].remedy
    with closing(Fakes(None, ["postgres"])) as fakes, pytest.raises(UsageError, match="not installed"):
        fakes.postgres.tables()


def test_a_server_that_cannot_start_gives_way_to_the_built_in_one(tmp_path, monkeypatch):
    program = tmp_path / "postgres"
    program.write_text("#!/bin/sh\necho 'postgres (PostgreSQL) 12.1'\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    with closing(Fakes(None, None)) as fakes, fakes.connected(), fakes.task() as activity:
        psycopg2.connect(host="127.0.0.1", port=fakes.port("postgres")).close()
    assert "is not Postgres 15 or later" in activity.notes[0]
