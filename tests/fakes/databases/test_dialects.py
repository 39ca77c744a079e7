"""Where the dialects part ways. The suite in tests/extended compares many more statements with real servers."""

from datetime import date, datetime
from decimal import Decimal

import pytest

from dagtest.fakes.databases import QueryError

TABLE = """
    CREATE TABLE t (id INT PRIMARY KEY, s VARCHAR(3), n DECIMAL(4,1));
    INSERT INTO t VALUES (1, 'a', 2.5), (2, 'A', NULL)
"""
ERROR = object()


@pytest.mark.parametrize(
    ("sql", "mysql", "postgres"),
    [
        ("SELECT 7 / id FROM t WHERE id = 2", Decimal("3.5000"), 3),
        ("SELECT 1 / (id - 1) FROM t WHERE id = 1", None, ERROR),
        ("SELECT count(*) FROM t WHERE id <> 1 AND 1 / (id - 1) = 1", 1, 1),
        ("SELECT avg(id) FROM t", Decimal("1.5000"), Decimal("1.5")),
        ("SELECT sum(id) FROM t", Decimal(3), 3),
        ("SELECT round(n) FROM t WHERE id = 1", Decimal(3), Decimal(3)),
        ("SELECT count(DISTINCT s) FROM t", 1, 2),
        ("SELECT count(*) FROM t WHERE s IN (SELECT s FROM t WHERE id = 1)", 2, 1),
        ("SELECT count(*) FROM (SELECT s FROM t UNION SELECT 'a') AS u", 1, 2),
        ("SELECT count(*) FROM (SELECT s FROM t EXCEPT SELECT 'a') AS u", 0, 1),
        ("SELECT count(*) FROM (SELECT s FROM t WHERE id = 2 INTERSECT SELECT 'a') AS u", 1, 0),
        ("SELECT count(date_trunc('day', nullif(DATE '2024-01-01' + id, '2024-01-02'))) FROM t", ERROR, 1),
        ("SELECT replace(s, 'a', 'x') FROM t WHERE id = 2", "A", "A"),
        ("SELECT lpad(s, -1, 'x') FROM t WHERE id = 2", None, ""),
        ("SELECT count(*) FROM t WHERE s LIKE 'A%'", 2, 1),
        ("SELECT count(*) FROM t WHERE s = 0", 2, ERROR),
        ("SELECT id FROM t ORDER BY n LIMIT 1", 2, 1),
        ("SELECT id > 1 FROM t WHERE id = 2", 1, True),
        ("SELECT concat(s, n) FROM t WHERE id = 2", None, "A"),
        ("SELECT greatest(id, n) FROM t WHERE id = 2", None, Decimal("2.0")),
        ("SELECT length('å')", 2, 1),
        ("SELECT DATE '2024-01-31' + INTERVAL '1' MONTH", date(2024, 2, 29), datetime(2024, 2, 29)),
        ("SELECT CAST('2023-02-29' AS DATE)", None, ERROR),
        ("SELECT s FROM t GROUP BY id HAVING id = 2", "A", "A"),
        ("SELECT s FROM t GROUP BY n", ERROR, ERROR),
        ("SELECT count(*) AS c FROM t HAVING c > 1", 2, ERROR),
        ("UPDATE t SET id = id + 10, n = id WHERE id = 1; SELECT max(n) FROM t", Decimal("11.0"), Decimal("1.0")),
        ("INSERT INTO t VALUES (3, 'long', 0)", ERROR, ERROR),
        ("INSERT INTO t VALUES (3, 'b', 1.25); SELECT n FROM t WHERE id = 3", Decimal("1.3"), Decimal("1.3")),
        ("INSERT INTO t VALUES (3); SELECT count(*) FROM t", ERROR, 3),
        ("DELETE FROM t WHERE id IN (SELECT min(id) FROM t); SELECT count(*) FROM t", ERROR, 1),
        ("BEGIN; DELETE FROM t; CREATE TABLE u (a INT); ROLLBACK; SELECT count(*) FROM t", 0, 2),
    ],
)
def test_each_dialect_gives_its_own_answer(fakes, sql, mysql, postgres):
    for database, expected in ((fakes.mysql, mysql), (fakes.postgres, postgres)):
        database.query(TABLE)
        if expected is ERROR:
            with pytest.raises(QueryError, match=r"^(?!dagtest's fake)"):
                database.query(sql)
        else:
            assert [repr(value) for row in database.query(sql) for value in row.values()] == [repr(expected)]
