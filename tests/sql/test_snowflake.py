"""Snowflake's columns, reads and writes."""

import pytest
from support.sql import check

GIVEN = """
CREATE OR REPLACE TRANSIENT TABLE raw.shop.orders (id NUMBER, doc VARIANT, total NUMBER(9, 2), placed TIMESTAMP_NTZ);
CREATE TABLE mart.shop.orders (id NUMBER, net NUMBER);
"""


def in_raw(sql):
    return check(f"USE ROLE etl; USE DATABASE raw; USE SCHEMA shop; {sql}", "snowflake", GIVEN)


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT doc:customer.name::string, o.doc['a'], f.value FROM orders o, LATERAL FLATTEN(input => doc:items) f",
        "SELECT total * 2 AS twice, twice + 1 FROM orders WHERE twice > 1",
        "SELECT DATEADD(d, 1, placed), DATE_TRUNC(mon, placed), DATEDIFF(hh, placed, CURRENT_DATE) FROM shop.orders",
        "SELECT LAST_DAY(placed, qtr), DATE_PART(dow, placed), TIMEADD(mi, 1, placed) FROM orders",
        "SELECT id, SUM(total) FROM orders GROUP BY ALL",
        "SELECT * EXCLUDE doc FROM orders QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY placed) = 1",
        "INSERT INTO mart.shop.orders SELECT * ILIKE '%t%' FROM orders",
        "SELECT $1, o.$2, $threshold, :bound FROM orders o",
        "SELECT column1 FROM VALUES (1), (2)",
        "SELECT FILTER(doc, x -> x > 1) FROM orders",
        "SELECT net FROM mart.shop.orders AT (OFFSET => -60)",
        "SELECT m FROM orders MATCH_RECOGNIZE (ORDER BY id MEASURES COUNT(*) AS m PATTERN (a) DEFINE a AS id > 0)",
        "ALTER TABLE orders ADD COLUMN a INT, b INT; SELECT a, b FROM orders",
        "ALTER TABLE orders SWAP WITH mart.shop.orders; SELECT net FROM orders",
        "MERGE INTO mart.shop.orders t USING orders s ON t.id = s.id WHEN MATCHED THEN UPDATE SET t.net = s.total",
        "DECLARE n INT; BEGIN LET x := 1; SELECT COUNT(*) INTO :n FROM orders; RETURN n; END;",
    ],
)
def test_working_sql_has_no_error(sql):
    assert in_raw(sql).errors == []


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT net FROM orders",
        "SELECT net:a FROM shop.orders",
        "INSERT INTO orders (id, net) VALUES (1, 2)",
        "CREATE TABLE c CLONE orders; UPDATE c SET net = 1",
    ],
)
def test_a_column_of_another_databases_table_is_an_error(sql):
    assert [error.message.split(" in ")[0] for error in in_raw(sql).errors] == ["there is no column net"]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("INSERT OVERWRITE INTO t SELECT * FROM b.c.d", {"raw.shop.t": "replace", "b.c.d": "read"}),
        ("COPY INTO t FROM @landing/x FILE_FORMAT = (TYPE = CSV)", {"raw.shop.t": "append"}),
        ("COPY INTO @landing/x FROM (SELECT * FROM t)", {"raw.shop.t": "read"}),
        ("TRUNCATE TABLE t; DROP TABLE IF EXISTS s.u", {"raw.shop.t": "replace", "raw.s.u": "drop"}),
    ],
)
def test_reads_and_writes(sql, expected):
    assert {access.uri.removeprefix("snowflake://"): access.mode for access in in_raw(sql).accesses} == expected
