"""The schemas that the `schemas` setting names."""

import json

import pytest
from support import repos
from support.sql import step

from dagtest.model.errors import UsageError
from dagtest.sql.analysis import Analyser
from dagtest.sql.schemas.known import name_of
from dagtest.sql.schemas.repository import RepositorySchemas

FIELDS = json.dumps([{"name": "id", "type": "INT64"}, {"name": "amount", "type": "NUMERIC"}])
TABLE = "CREATE TABLE orders (id int, amount numeric);"
PG, BQ = "postgres://shop.orders", "bigquery://p.shop.orders"
SOURCES = "sources:\n- name: shop\n  tables:\n  - name: orders\n    columns: [{name: id}, {name: amount}]\n"
CONTRACT = """
models:
- name: orders
  config: {contract: {enforced: true}}
  columns: [{name: id, data_type: int}, {name: amount, data_type: numeric}]
"""
CATALOG = {
    "metadata": {"dbt_schema_version": "v1"},
    "nodes": {
        "model.x.orders": {
            "metadata": {"database": "p", "schema": "shop", "name": "orders"},
            "columns": {
                "amount": {"name": "amount", "type": "NUMERIC", "index": 2},
                "id": {"name": "id", "type": "INT64", "index": 1},
            },
        }
    },
}
MANIFEST = {
    "metadata": {"dbt_schema_version": "v12", "adapter_type": "postgres"},
    "nodes": {"m": {"schema": "shop", "alias": "orders", "columns": {"a": {"name": "id"}, "b": {"name": "amount"}}}},
}
ALEMBIC = "from alembic import op\nrevision = {!r}\ndown_revision = {!r}\ndef upgrade():\n    {}\n"
REVISIONS = {
    "z.py": ALEMBIC.format(
        "a", None, "op.create_table('orders', sa.Column('id', sa.Integer), sa.Column('n', sa.Text))"
    ),
    "y.py": ALEMBIC.format(
        "b", "a", "with op.batch_alter_table('orders') as t: t.alter_column('n', new_column_name='amount')"
    ),
}
SURE, PARTLY = ("id amount", True), ("id amount", False)


def find(folder, files, uri, entry="db"):
    repos.write(folder / "db", files)
    return RepositorySchemas(folder, [entry]).find(name_of(uri, None))


@pytest.mark.parametrize(
    ("files", "uri", "expected"),
    [
        ({"orders_schema.json": FIELDS}, BQ, SURE),
        ({"orders.json": "\ufeff" + FIELDS, "package.json": "{}"}, BQ, SURE),
        ({"orders/schema.json": FIELDS}, BQ, SURE),
        ({"shop/orders.json": FIELDS, "mart/orders.json": FIELDS.replace("amount", "n")}, BQ, SURE),
        ({"mart/orders.json": FIELDS}, BQ, PARTLY),
        ({"mart.orders.json": FIELDS}, BQ, None),
        ({"orders.json": FIELDS}, PG, None),
        ({"a.sql": TABLE}, PG, SURE),
        ({"a.sql": TABLE}, BQ, None),
        ({"a.sql": TABLE.replace(";", " ENGINE=InnoDB;")}, PG, None),
        ({"a.sql": TABLE.replace("orders", "crm.orders")}, PG, None),
        ({"a.sql": f"SET search_path TO crm;\n{TABLE}"}, PG, None),
        (
            {"a.sql": "CREATE TABLE `my-project.shop.orders` (id INT64, amount NUMERIC)"},
            "bigquery://my-project.shop.orders",
            SURE,
        ),
        ({"a.sql": "CREATE TABLE `{{ project }}.shop.orders` (id INT64, amount NUMERIC)"}, BQ, SURE),
        ({"a.sql": "CREATE TABLE orders (id bit varying(3), amount numeric, CHECK (amount > 0)) USING x"}, PG, SURE),
        (
            {"a.sql": "ALTER TABLE orders ADD amount int; DROP TABLE orders", "b.sql": "CREATE TABLE orders (id int)"},
            PG,
            SURE,
        ),
        ({"a.sql": TABLE, "old/a.sql": "CREATE TABLE orders (id int)"}, PG, PARTLY),
        ({"a.sql": "CREATE VIEW orders AS SELECT * FROM o", "b.sql": TABLE.replace("orders", "o")}, PG, SURE),
        ({"a.sql": "CREATE VIEW orders AS SELECT * FROM orders"}, PG, None),
        ({"V2__a.sql": TABLE.replace("orders", "o"), "V10__b.sql": "ALTER TABLE o RENAME TO orders"}, PG, SURE),
        ({"1_a.up.sql": TABLE, "2_a.down.sql": "DROP TABLE orders"}, PG, SURE),
        ({"1_a.sql": f"-- +goose Up\n{TABLE}\n-- +goose Down\nDROP TABLE orders;"}, PG, SURE),
        ({"1_a.sql": TABLE, "2_b.sql": "DROP TABLE orders"}, PG, None),
        (REVISIONS, PG, SURE),
        (REVISIONS | {"x.py": ALEMBIC.format("c", "b", "op.add_column('orders', extra())")}, PG, None),
        ({"s.yml": SOURCES}, PG, PARTLY),
        ({"s.yml": SOURCES, "a.sql": TABLE}, PG, SURE),
        ({"s.yml": CONTRACT}, PG, SURE),
        ({"catalog.json": json.dumps(CATALOG), "s.yml": SOURCES}, BQ, SURE),
        ({"manifest.json": json.dumps(MANIFEST)}, PG, PARTLY),
        ({"manifest.json": json.dumps(MANIFEST)}, BQ, None),
    ],
)
def test_a_table_is_found_and_is_sure_only_if_the_files_are(tmp_path, files, uri, expected):
    known = find(tmp_path, files, uri)
    assert (known and (" ".join(known.names), not known.names_doubt)) == expected


@pytest.mark.parametrize(
    ("entry", "uri", "is_found"),
    [
        ("db for postgres", PG, True),
        ("db for bigquery://*.raw.*", BQ, False),
        ("d*/*.json for bigquery://*.shop.*", BQ, True),
    ],
)
def test_an_entry_may_say_which_tables_it_describes(tmp_path, entry, uri, is_found):
    assert bool(find(tmp_path, {"orders.json": FIELDS}, uri, entry)) == is_found


@pytest.mark.parametrize(
    ("file", "column", "is_sure"),
    [("a.sql", "amuont", True), ("a.sql", "amounts", True), ("a.sql", "legacy_fee", False), ("V1__a.sql", "fee", True)],
)
def test_a_file_that_may_be_outdated_is_sure_only_of_misspellings(tmp_path, file, column, is_sure):
    repos.write(tmp_path, {f"db/{file}": TABLE})
    facts = Analyser(None, tmp_path, ["db"]).analyse([step("it", f"SELECT {column} FROM orders", "postgres")])
    assert [error.is_sure for error in facts["it"].errors] == [is_sure]


@pytest.mark.parametrize(
    ("text", "column", "errors", "is_unchecked"),
    [
        ("%s", "amuont", {True}, False),
        ("%s", "legacy_fee", set(), True),
        ('{"id": "p:shop.orders", "tableReference": {}, "schema": {"fields": %s}}', "legacy_fee", {False}, False),
    ],
)
def test_a_table_may_have_more_columns_than_a_load_sends(tmp_path, text, column, errors, is_unchecked):
    repos.write(tmp_path, {"db/orders.json": text % '[{"name": "amount", "type": "INT64"}]'})
    facts = Analyser(None, tmp_path, ["db"]).analyse([step("it", f"SELECT {column} FROM p.shop.orders", "bigquery")])
    assert ({error.is_sure for error in facts["it"].errors}, bool(facts["it"].gaps)) == (errors, is_unchecked)


def test_an_entry_that_matches_nothing_is_refused(tmp_path):
    with pytest.raises(UsageError, match="names 'nowhere'"):
        find(tmp_path, {}, PG, "nowhere")


@pytest.mark.parametrize(
    ("files", "kind", "path"),
    [
        ({"db/orders.json": FIELDS}, "unknown-name", "q.sql"),
        (
            {"fixtures/bigquery/p/shop/orders.sql": "CREATE TABLE orders (id INT64)", "db/x": ""},
            "unknown-name",
            "q.sql",
        ),
        ({"db/orders.json": FIELDS.replace("INT64", "INTGER")}, "fixture", "db/orders.json"),
        ({"db/orders.json": FIELDS, "fixtures/bigquery/p/shop/orders.csv": "amont\n1\n"}, None, None),
    ],
)
def test_check_uses_them_where_there_is_no_fixture(tmp_path, files, kind, path):
    repos.write(tmp_path, files)
    facts = Analyser(tmp_path / "fixtures", tmp_path, ["db"]).analyse([step("it", "SELECT amont FROM shop.orders")])
    assert {(error.kind, error.location.path) for error in facts["it"].errors} == ({(kind, path)} if kind else set())
