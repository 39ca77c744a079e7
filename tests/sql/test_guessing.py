import pytest

from dagtest.model.tables import Column
from dagtest.sql.guessing import columns_used, guess_columns


@pytest.mark.parametrize(
    ("sql", "dialect", "table", "expected"),
    [
        (
            "SELECT road, SUM(km) AS total FROM `p.d.t` WHERE day = '2024-01-01' AND lanes > 2 ORDER BY total",
            "bigquery",
            "p.d.t",
            {"road": "STRING", "km": "FLOAT", "day": "DATE", "lanes": "INTEGER"},
        ),
        (
            "SELECT o.total, c.name FROM orders o JOIN customers c USING (customer_id) WHERE c.active",
            "mysql",
            "shop.customers",
            {"name": "STRING", "customer_id": "INTEGER", "active": "BOOLEAN"},
        ),
        (
            "INSERT INTO t (id, created_at) SELECT a, b FROM u",
            "postgres",
            "public.t",
            {"id": "INTEGER", "created_at": "TIMESTAMP"},
        ),
        ("UPDATE t SET price = 1.5 WHERE sku = %(sku)s", "postgres", "public.t", {"price": "FLOAT", "sku": "STRING"}),
        (
            "SELECT session_id, current_stage, level, t.user, current_user FROM t",
            "postgres",
            "t",
            {"session_id": "INTEGER", "current_stage": "STRING", "level": "STRING", "user": "STRING"},
        ),
        ("SELECT city, MAX(u.city) FROM t JOIN u ON t.id = u.id", "postgres", "t", {"id": "INTEGER"}),
        (
            "WITH a AS (SELECT * FROM u WHERE city = '') SELECT city FROM t JOIN a ON t.id = a.id",
            "postgres",
            "t",
            {"id": "INTEGER"},
        ),
        ("WITH a AS (SELECT km FROM t) SELECT SUM(km) FROM a", "postgres", "t", {"km": "FLOAT"}),
        ("SELECT CONCAT(id, '-') FROM t", "postgres", "t", {"id": "INTEGER"}),
        ("SELECT CONCAT(id, '-') FROM d.t", "bigquery", "d.t", {"id": "STRING"}),
        ("CREATE INDEX i ON s.t (order_id, LOWER(name))", "postgres", "s.t", {"order_id": "INTEGER", "name": "STRING"}),
        ("SELECT a FROM other", "mysql", "t", {}),
        ("SELEC nonsense", "mysql", "t", {}),
    ],
)
def test_columns_and_types_follow_from_their_use(sql, dialect, table, expected):
    assert {column.name: column.type for column in columns_used(sql, dialect, table)} == expected


def test_paths_give_records_and_unnest_gives_lists():
    assert columns_used(
        "SELECT l.address.country, tag FROM d.leads l, UNNEST(l.tags) tag", "bigquery", "p.d.leads"
    ) == [
        Column("address", "RECORD", fields=(Column("country", "STRING"),)),
        Column("tags", "STRING", "REPEATED"),
    ]


OTHER = [Column("code", "NUMERIC"), Column("label", "STRING")]


@pytest.mark.parametrize(
    ("sql", "before", "expected"),
    [
        ("INSERT INTO d.t VALUES (1, 'a')", "x", "column_1 INTEGER, column_2 STRING"),
        ("INSERT INTO d.t SELECT *, CURRENT_DATE() AS d FROM d.other", "", "code NUMERIC, label STRING, d DATE"),
        ("SELECT y FROM d.t WHERE x IS NULL", "x", "x BYTES, y STRING"),
        ("SELECT label, km FROM d.t JOIN d.other o ON kind = o.code", "", "km STRING, kind NUMERIC"),
        ("WITH a AS (SELECT *, 1 AS one FROM d.t) SELECT SUM(km), MAX(one) FROM a", "", "km FLOAT"),
        (
            "MERGE d.t t USING d.other s ON t.k = s.code WHEN NOT MATCHED THEN INSERT (n) VALUES (label)",
            "",
            "k NUMERIC, n STRING",
        ),
        ("INSERT INTO d.other SELECT a AS b, id FROM d.t", "", "a NUMERIC, id STRING"),
        ("INSERT INTO d.other (label, code) SELECT a, b FROM d.t", "", "a STRING, b NUMERIC"),
        ("SELECT * FROM d.t", "", "column_1 STRING"),
    ],
)
def test_a_guess_fits_the_statement_and_the_tables_that_exist(sql, before, expected):
    tables = {"d.other": OTHER, "p.d.t": [Column(name, "BYTES") for name in before]}
    columns = guess_columns("bigquery://p.d.t", sql, columns_of=tables.get)
    assert ", ".join(f"{column.name} {column.type}" for column in columns) == expected


@pytest.mark.parametrize(
    ("use", "kind"),
    [
        ("c ->> 'a' = '1' AND c > 1", "JSON"),
        ("COALESCE(c -> 'a' ->> 'b', '') = ''", "JSON"),
        ("LOWER(c #>> '{a}') = ''", "JSON"),
        ("jsonb_array_length(c) > 1", "JSON"),
        ("TIMEZONE('UTC', c) AT TIME ZONE 'EST' IS NULL", "TIMESTAMP"),
        ("c < TIMEZONE('UTC', now())", "TIMESTAMP"),
    ],
)
def test_postgres_operators_tell_a_columns_type(use, kind):
    assert columns_used(f"SELECT 1 FROM t WHERE {use}", "postgres", "t") == [Column("c", kind)]
