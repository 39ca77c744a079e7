from datetime import date, datetime, timedelta
from decimal import Decimal

import pytest

MOMENT = datetime(2024, 2, 29, 8, 15, 30)


@pytest.fixture(params=["pymysql", "MySQLdb", "mysql.connector", "prepared", "prepared in Python"])
def mysql_cursor(request, address):
    prepared = request.param.startswith("prepared")
    driver = pytest.importorskip("mysql.connector" if prepared else request.param)
    options = {"use_pure": True} if request.param.endswith("Python") else {}
    connection = driver.connect(**address("mysql"), database="shop", **options)
    yield connection, connection.cursor(prepared=True) if prepared else connection.cursor()
    connection.close()


def test_mysql_drivers_round_trip_every_type(mysql_cursor, fakes):
    connection, cursor = mysql_cursor
    cursor.execute(
        "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, a VARCHAR(20), b DECIMAL(6,2), c DATE, d DATETIME,"
        " e TIME, f DOUBLE, g BLOB, h SMALLINT)"
    )
    row = ("it's å \\ 🙂", Decimal("1.50"), MOMENT.date(), MOMENT, timedelta(hours=30), 0.25, b"\xff\0'", None)
    cursor.execute("INSERT INTO t (a, b, c, d, e, f, g, h) VALUES (%s, %s, %s, %s, %s, %s, %s, %s)", row)
    assert (cursor.rowcount, cursor.lastrowid) == (1, 1)
    assert fakes.mysql.rows("shop.t") == []
    connection.commit()
    cursor.execute("SELECT * FROM t WHERE a = %s", (row[0].upper(),))
    assert list(cursor.fetchall()) == [(1, *row)]


def test_only_mysqlclient_sends_several_statements_by_default(address):
    import MySQLdb.cursors
    import pymysql

    with MySQLdb.connect(**address("mysql"), cursorclass=MySQLdb.cursors.DictCursor).cursor() as cursor:
        cursor.execute("SELECT 1 AS a; SELECT 2 AS b")
        assert (cursor.fetchone(), cursor.nextset(), cursor.fetchone()) == ({"a": 1}, True, {"b": 2})
    with pytest.raises(pymysql.ProgrammingError, match="1064"):
        pymysql.connect(**address("mysql")).cursor().execute("SELECT 1; SELECT 2")


def test_mysql_tells_the_table_and_nullability_of_each_column(address, fakes):
    import pymysql

    fakes.mysql.query("CREATE TABLE t (id INT PRIMARY KEY, note TEXT); INSERT INTO t VALUES (1, 'a')")
    cursor = pymysql.connect(**address("mysql")).cursor(pymysql.cursors.DictCursor)
    cursor.execute("SELECT a.id, a.note, b.id FROM t a LEFT JOIN t b ON b.id > a.id")
    assert cursor.fetchall() == [{"id": 1, "note": "a", "b.id": None}]
    assert [column[6] for column in cursor.description] == [False, True, True]


def test_load_data_local(address, fakes, tmp_path):
    import pymysql

    (tmp_path / "in.csv").write_text('id,name,born\n1,"a,b",01.02.2020\n1,twice,\n2,\\N,03.04.2021\n')
    fakes.mysql.query("CREATE TABLE t (id INT PRIMARY KEY, name VARCHAR(9), born DATE)")
    load = (
        "LOAD DATA LOCAL INFILE %s INTO TABLE t FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"' IGNORE 1 LINES"
        " (id, name, @born) SET born = STR_TO_DATE(NULLIF(@born, ''), '%%d.%%m.%%Y')"
    )
    with pytest.raises(pymysql.OperationalError, match="3948"):
        pymysql.connect(**address("mysql")).cursor().execute(load, [str(tmp_path / "in.csv")])
    connection = pymysql.connect(**address("mysql"), local_infile=True, autocommit=True)
    assert connection.cursor().execute(load, [str(tmp_path / "in.csv")]) == 2
    assert fakes.mysql.rows("t") == [
        {"id": 1, "name": "a,b", "born": date(2020, 2, 1)},
        {"id": 2, "name": None, "born": date(2021, 4, 3)},
    ]


def test_a_loop_of_inserts_leaves_savepoints_and_other_sessions_alone(address, fakes):
    import pymysql

    fakes.mysql.query("CREATE TABLE t (id INT PRIMARY KEY, code INT UNIQUE)")
    connection = pymysql.connect(**address("mysql"))
    cursor = connection.cursor()

    def insert(*numbers):
        for number in numbers:
            cursor.execute("INSERT INTO t VALUES (%s, %s)", (number, number))

    insert(1, 2)
    with pytest.raises(pymysql.IntegrityError):
        cursor.execute("INSERT INTO t VALUES (3, 1)")
    with pytest.raises(pymysql.IntegrityError):
        cursor.execute("INSERT INTO t VALUES (9, 9), (1, 1)")
    insert(3)
    assert cursor.execute("SELECT * FROM t") == 3
    insert(4)
    assert cursor.execute("SELECT * FROM t") == 4
    cursor.execute("SAVEPOINT s")
    insert(5, 6)
    cursor.execute("ROLLBACK TO s")
    insert(5)
    connection.commit()
    insert(6, 7)
    assert [row["id"] for row in fakes.mysql.rows("t")] == [1, 2, 3, 4, 5]
