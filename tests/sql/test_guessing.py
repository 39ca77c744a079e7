import pytest

from dagtest.model.tables import Column
from dagtest.sql.guessing import columns_used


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
