import io
from datetime import datetime, time, timedelta, timezone
from decimal import Decimal
from uuid import UUID

import pytest

MOMENT = datetime(2024, 2, 29, 8, 15, 30)


@pytest.fixture
def hub(either_hub):
    return either_hub


@pytest.mark.parametrize("driver", ["psycopg2", "psycopg", "psycopg in binary", "redshift_connector"])
def test_postgres_drivers_round_trip_every_type(driver, address):
    service = "redshift" if driver.startswith("redshift") else "postgres"
    module = pytest.importorskip(driver.split()[0])
    connection = module.connect(**address(service), **{"database" if service == "redshift" else "dbname": "dev"})
    cursor = connection.cursor(binary=True) if "binary" in driver else connection.cursor()
    cursor.execute(
        "CREATE TABLE t (a VARCHAR(20), b NUMERIC(12,2), c DATE, d TIMESTAMP, e TIMESTAMPTZ, f TIME, g FLOAT8,"
        " h BOOLEAN, i BIGINT, j INT)"
    )
    zoned = MOMENT.replace(tzinfo=timezone.utc)
    row = ["it's å \\", Decimal("-12345.50"), MOMENT.date(), MOMENT, zoned, time(1, 2, 3), 0.25, True, 2**40, None]
    cursor.execute(f"INSERT INTO t VALUES ({', '.join(['%s'] * len(row))})", row)
    assert cursor.rowcount == 1
    cursor.execute("SELECT * FROM t WHERE c = %s AND b < %s", ["2024-02-29", 0])
    assert [list(found) for found in cursor.fetchall()] == [row]
    connection.close()


def test_psycopg_binds_arrays_json_and_uuids(address):
    psycopg = pytest.importorskip("psycopg")
    values = [[1, None], ["a b", ""], UUID(int=7), timedelta(days=1, seconds=2), b"\xff"]
    with psycopg.connect(**address("postgres")) as connection:
        for marks in ("%s", "%b"):
            sql = "SELECT ?::int[], ?::text[], ?, ?, ?, ?".replace("?", marks)
            row = connection.execute(
                sql, [*values, psycopg.types.json.Jsonb({"a": 1})], binary=marks == "%b"
            ).fetchone()
            assert list(row) == [*values, {"a": 1}]
        connection.execute("CREATE TABLE t (a INT)")
        connection.cursor().executemany("INSERT INTO t VALUES (%s)", [(number,) for number in range(20)])
        assert connection.execute("SELECT sum(a) FROM t WHERE a = ANY(%s)", [[1, 19]]).fetchone() == (20,)


def test_copy_in_both_directions(address, fakes):
    psycopg2, psycopg = pytest.importorskip("psycopg2"), pytest.importorskip("psycopg")
    fakes.postgres.query("CREATE TABLE t (id SERIAL, note TEXT, amount INT)")
    with psycopg2.connect(**address("postgres")) as connection, connection.cursor() as cursor:
        cursor.copy_expert(
            "COPY t (note, amount) FROM STDIN CSV HEADER", io.StringIO('n,a\r\n"a,""b""\n",1\r\n"",\r\n')
        )
    with psycopg.connect(**address("postgres")) as connection, connection.cursor() as cursor:
        with cursor.copy("COPY t (note, amount) FROM STDIN") as copy:
            copy.write_row(["tab\there", None])
        with cursor.copy("COPY (SELECT * FROM t ORDER BY id) TO STDOUT WITH (FORMAT csv, HEADER true)") as copy:
            assert b"".join(map(bytes, copy)) == b'id,note,amount\n1,"a,""b""\n",1\n2,"",\n3,tab\there,\n'
        with pytest.raises(psycopg.errors.BadCopyFileFormat, match="line 1"), cursor.copy("COPY t FROM STDIN") as copy:
            copy.write("1\ta\t2\textra\n")


def test_statements_sent_together_are_one_transaction(address, fakes):
    psycopg2 = pytest.importorskip("psycopg2")
    fakes.postgres.query("CREATE TABLE t (a INT PRIMARY KEY)")
    connection = psycopg2.connect(**address("postgres"))
    connection.autocommit = True
    with pytest.raises(psycopg2.errors.UniqueViolation):
        connection.cursor().execute("INSERT INTO t VALUES (1); INSERT INTO t VALUES (1)")
    assert fakes.postgres.rows("t") == []


def test_redshift_connector_cannot_send_several_statements(address):
    driver = pytest.importorskip("redshift_connector")
    connection = driver.connect(**address("redshift"), database="dev")
    with connection, pytest.raises(driver.ProgrammingError, match="multiple commands"):
        connection.cursor().execute("SELECT 1; SELECT 2")


@pytest.mark.parametrize("driver", ["psycopg2", "psycopg"])
def test_named_cursors_read_in_parts(driver, address):
    with pytest.importorskip(driver).connect(**address("postgres")) as connection, connection.cursor("big") as cursor:
        cursor.execute("SELECT * FROM generate_series(1, %s) AS n", [4])
        assert (cursor.fetchone(), cursor.fetchmany(2), list(cursor)) == ((1,), [(2,), (3,)], [(4,)])
        assert cursor.description[0].name == "n"


def test_any_of_an_array_is_unknown_beside_a_null(address):
    arrays = ["ARRAY[1, NULL]", "ARRAY[2, NULL]", "ARRAY[2]", "'{}'::int[]", "NULL::int[]"]
    tests = ", ".join(f"{value} = ANY({array})" for value in ("1", "NULL::int") for array in arrays)
    with pytest.importorskip("psycopg2").connect(**address("postgres")) as connection:
        cursor = connection.cursor()
        cursor.execute(f"SELECT {tests}")
        assert cursor.fetchone() == (True, None, False, False, None, None, None, None, False, None)
    connection.close()
