"""What one task or DAG writes, against what another reads."""

import pytest
from msgspec.structs import replace
from support.sql import analyse, check, check_in_shop, step

from dagtest.model.sql import SqlStep
from dagtest.sql.analysis import Analyser

BUILD = "CREATE OR REPLACE TABLE d.sales AS SELECT 'a' AS shop, 1 AS gross"


def kinds(facts):
    return [error.kind for error in facts.errors]


def shapes(*steps):
    return [replace(one, dag_id="build") for facts in Analyser(None).analyse(steps).values() for one in facts.shapes]


@pytest.mark.parametrize(
    ("writers", "sql", "expected"),
    [
        ([[step("a", BUILD)]], "SELECT revenue FROM d.sales", ["unknown-name"]),
        ([[step("a", BUILD)]], "SELECT SUM(shop) FROM d.sales", ["type"]),
        ([[step("a", BUILD)]], "SELECT gross FROM d.sales", []),
        (
            [[step("a", BUILD), step("b", "ALTER TABLE d.sales DROP COLUMN gross", after="a")]],
            "SELECT gross FROM d.sales",
            ["unknown-name"],
        ),
        ([[step("a", BUILD), SqlStep("python", ["a"], opaque=True)]], "SELECT revenue FROM d.sales", []),
        ([[step("a", BUILD)], [step("a", BUILD.replace("gross", "net"))]], "SELECT revenue FROM d.sales", []),
        (
            [[step("a", BUILD)], [step("a", "ALTER TABLE d.sales ADD COLUMN revenue INT64")]],
            "SELECT revenue FROM d.sales",
            [],
        ),
    ],
)
def test_a_reader_is_checked_against_what_other_dags_surely_leave(writers, sql, expected):
    facts = analyse(replace(step("read", sql), shared=[shape for dag in writers for shape in shapes(*dag)]))
    assert kinds(facts) == expected
    assert all("DAG build at q.sql:1" in error.help for error in facts.errors)


@pytest.mark.parametrize(("connection", "expected"), [("dwh", ["unknown-name"]), ("app", [])])
def test_a_databases_table_is_shared_through_one_connection_only(connection, expected):
    written = shapes(step("a", "CREATE TABLE sales (shop text)", "postgres", connection="dwh"))
    reader = step("read", "SELECT revenue FROM sales", "postgres", connection=connection)
    assert kinds(analyse(replace(reader, shared=written))) == expected


@pytest.mark.parametrize(
    ("condition", "is_wrong"),
    [
        ("customer_id IN (SELECT customer_id FROM customers)", True),
        ("(id, total) NOT IN (SELECT id, total FROM customers)", True),
        ("EXISTS (SELECT 1 FROM customers WHERE customer_id = o.customer_id)", True),
        ("customer_id IN (SELECT id FROM customers)", False),
        ("EXISTS (SELECT 1 FROM customers c WHERE c.id = customer_id)", False),
        ("total + id IN (SELECT total + 1 FROM customers)", False),
        ("customer_id IN (SELECT customer_id FROM unknown)", False),
    ],
)
def test_a_subquery_that_compares_an_outer_column_with_itself(condition, is_wrong):
    facts = check_in_shop(f"DELETE FROM orders o WHERE {condition}", "postgres")
    assert kinds(facts) == ["outer-column"] * is_wrong


@pytest.mark.parametrize(
    ("selected", "load", "is_wrong"),
    [
        ("b, a", "COPY t FROM 's3://lake/x/' CSV", True),
        ("a, b", "COPY t (b, a) FROM 's3://lake/x/' CSV", True),
        ("b, a", "COPY public.t (b, a) FROM 's3://lake/x/' CSV", False),
        ("b AS c, a AS d", "COPY t FROM 's3://lake/x/' CSV", False),
        ("b, a", "COPY t FROM 's3://lake/y/' CSV", False),
        ("b, a", "COPY t FROM 's3://lake/x/' JSON 'auto'", False),
    ],
)
def test_an_export_and_a_load_in_different_orders(selected, load, is_wrong):
    given = f"CREATE TABLE t (a int, b int); UNLOAD ('SELECT {selected} FROM s') TO 's3://lake/x/' CSV"
    assert kinds(check(load, "redshift", given)) == ["column-order"] * is_wrong
