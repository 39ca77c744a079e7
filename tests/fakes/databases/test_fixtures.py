from datetime import date, datetime
from decimal import Decimal

import pytest

from dagtest.fakes.activity import Activity, Stage
from dagtest.fakes.databases import QueryError
from dagtest.fakes.databases.fake import MySql, Postgres, Redshift
from dagtest.model.errors import InputError

ITEMS = "CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, name VARCHAR(4), size ENUM('s', 'm') DEFAULT 'm');"


def test_a_data_file_gets_defaults_and_is_restored_by_reset(start):
    mysql = start(MySql, {"shop/schema.sql": ITEMS, "shop/items.csv": "name\n0150\nNO\n"})
    for _ in range(2):
        mysql.query("INSERT INTO items (name) VALUES ('new'); DELETE FROM items WHERE id = 1")
        assert mysql.query("SELECT * FROM items") == [
            {"id": 2, "name": "NO", "size": "m"},
            {"id": 3, "name": "new", "size": "m"},
        ]
        mysql.reset()
    assert [row["name"] for row in mysql.query("SELECT name FROM items")] == ["0150", "NO"]


def test_a_data_file_alone_gives_a_table(start):
    postgres = start(Postgres, {"crm/leads.csv": "leadId,seen,at\n1,2024-02-29,2024-01-01 10:00:00\n"})
    assert postgres.query("SELECT leadid AS id, seen + 1 AS next, at FROM crm.leads") == [
        {"id": 1, "next": date(2024, 3, 1), "at": datetime(2024, 1, 1, 10)}
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"shop/schema.sql": ITEMS + "\n\nCREATE TABLE t (a INT, a INT);"}, r"schema.sql:3: Duplicate column name 'a'"),
        ({"shop/schema.sql": ITEMS, "shop/items.csv": "id\n1\nx\n"}, r"items.csv:3: .*id"),
        (
            {"shop/schema.sql": ITEMS, "shop/items.csv": "name\na\ntoo long\n"},
            r"items.csv:3: .*too long.*column name",
        ),
        ({"shop/schema.sql": ITEMS, "shop/items.csv": "id\n1\n1\n"}, r"items.csv:3: Duplicate entry '1'"),
    ],
)
def test_a_bad_fixture_is_named(start, files, message):
    with pytest.raises(InputError, match=message):
        start(MySql, files).rows("shop.items")


def test_a_table_without_data_gets_generated_rows_when_it_is_read(start):
    rows = [{"id": 1, "name": "much too long", "size": "?"}, {"id": 1, "name": "twin", "size": "?"}]
    stage = Stage(Activity(), generate_rows=lambda uri, columns: [dict(row) for row in rows])
    mysql = start(MySql, {"shop/schema.sql": ITEMS}, stage)
    assert mysql.query("SELECT * FROM items") == [{"id": 1, "name": "much", "size": "s"}]
    assert stage.activity.notes == ["the rows of mysql://shop.items were generated"]
    mysql.reset()
    assert mysql.query("INSERT INTO items (id) VALUES (1); SELECT COUNT(*) AS n FROM items") == [{"n": 1}]


def test_load_keeps_a_known_tables_definition(start):
    mysql = start(MySql, {"shop/schema.sql": ITEMS})
    mysql.load("items", [{"name": "a"}])
    assert mysql.rows("mysql://shop.items") == [{"id": 1, "name": "a", "size": "m"}]
    mysql.load("items", [{"price": "1.5"}], schema={"price": "NUMERIC"})
    assert mysql.rows("items") == [{"price": Decimal("1.5")}]
    with pytest.raises(QueryError, match=r"no table shop.item.*shop.items"):
        mysql.rows("shop.item")


def test_create_if_not_exists_gives_a_guessed_table_its_definition(start):
    postgres = start(Postgres, {"public/items.csv": "id,price\n7,1.5\n"})
    postgres.query(
        "CREATE TABLE IF NOT EXISTS items (id SERIAL PRIMARY KEY, price NUMERIC(5,2), note TEXT DEFAULT 'x');"
        "INSERT INTO items VALUES (7, 2), (DEFAULT, 3) ON CONFLICT (id) DO UPDATE SET price = excluded.price"
    )
    assert [tuple(map(str, row.values())) for row in postgres.rows("items")] == [("7", "2.00", "x"), ("8", "3.00", "x")]


def test_a_view_may_read_tables_of_later_files(start):
    views = "CREATE VIEW ids AS SELECT id FROM raw.leads; CREATE VIEW broken AS SELECT * FROM raw.absent;"
    postgres = start(Postgres, {"mart/views.sql": views, "raw/leads.csv": "id\n1\n"})
    assert postgres.rows("mart.ids") == [{"id": 1}]
    with pytest.raises(QueryError, match=r"absent table raw.absent, which views.sql:1 uses"):
        postgres.rows("mart.broken")


def test_a_materialized_view_has_the_rows_of_data_files_and_keeps_them_once_refreshed(start):
    ddl = "CREATE TABLE t (a INT); CREATE MATERIALIZED VIEW v AS SELECT sum(a) AS total FROM t WITH NO DATA"
    postgres = start(Postgres, {"public/schema.sql": ddl, "public/t.csv": "a\n1\n2\n"})
    assert postgres.rows("v") == [{"total": 3}]
    assert postgres.query("REFRESH MATERIALIZED VIEW v; DELETE FROM t; SELECT * FROM v") == [{"total": 3}]


def test_a_late_binding_view_of_an_absent_table_takes_a_data_file(start):
    ddl = "CREATE VIEW v AS SELECT * FROM lake.events WITH NO SCHEMA BINDING"
    redshift = start(Redshift, {"public/schema.sql": ddl, "public/v.csv": "a\n1\n"}, s3=None)
    assert redshift.rows("v") == [{"a": 1}]
    redshift.query(ddl.replace(" v ", " w "))
    redshift.load("w", [{"b": 2}])
    assert redshift.rows("w") == [{"b": 2}]


def test_granting_needs_no_fixture_but_is_refused_for_a_dropped_table(start):
    stage = Stage()
    postgres = start(Postgres, {"public/schema.sql": "CREATE TABLE t (a INT)"}, stage)
    stage.activity = Activity()
    postgres.query("GRANT SELECT ON elsewhere TO analysts; DROP TABLE t")
    with pytest.raises(QueryError, match='"t" does not exist'):
        postgres.query("GRANT SELECT ON t TO analysts")
    assert stage.activity.missing == []
