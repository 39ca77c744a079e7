import os
import subprocess
import sys

import pytest

from dagtest.model.tables import Column
from dagtest.sql import googlesql
from dagtest.sql.googlesql import CatalogScope, CatalogTable, Refused, UnknownRoutine, UnknownTable, Unsupported, Value
from dagtest.sql.googlesql.types import type_sql

ITEM = (Column("sku", "STRING"), Column("count", "INTEGER"))
ORDERS = CatalogTable(
    [
        Column("id", "INTEGER"),
        Column("name", "STRING"),
        Column("day", "DATE"),
        Column("items", "RECORD", "REPEATED", ITEM),
    ],
    googlesql.PARTITION_COLUMNS,
)


def analyse(sql):
    *definitions, statement = googlesql.parse(sql)
    routines = {one.function_declaration.name.dotted: one for one in definitions}
    scope = CatalogScope(
        table=lambda name: ORDERS if name.endswith("shop.orders") else None,
        routine=routines.get,
        variables={"cutoff": Value(Column("", "DATE"))},
        parameters={"least": Value(Column("", "INTEGER"))},
    )
    return ", ".join(f"{one.name} {type_sql(one, quoted=False)}" for one in googlesql.analyse(statement, scope))


@pytest.mark.parametrize(
    ("sql", "columns"),
    [
        ("SELECT orders.id, 1.5 FROM my-project-1.shop.orders", "id INT64,  FLOAT64"),
        ("SELECT i.* FROM `p.shop.orders` o, o.items i", "sku STRING, count INT64"),
        ("SELECT (SELECT MAX(sku) FROM orders.items) AS s FROM shop.orders", "s STRING"),
        ("SELECT _PARTITIONDATE AS d FROM shop.orders WHERE day > cutoff AND id > @least", "d DATE"),
        ("WITH a AS (SELECT id FROM shop.orders) SELECT * FROM a QUALIFY RANK() OVER (ORDER BY id) = 1", "id INT64"),
        ("FROM shop.orders |> AGGREGATE COUNT(*) AS n GROUP BY day", "day DATE, n INT64"),
        ("SELECT MAX_BY(name, id) AS m FROM shop.orders WHERE CONTAINS_SUBSTR(name, 'x')", "m STRING"),
        ("SELECT @@project_id AS p, @@error.message AS m, CAST(1 AS BIGINT) AS n", "p STRING, m STRING, n INT64"),
        ("SELECT AS STRUCT 1 AS a", "a INT64"),
        ("CREATE TABLE d.t (a INT, b STRUCT<c DECIMAL>) PARTITION BY _PARTITIONDATE", "a INT64, b STRUCT<c NUMERIC>"),
        ("CREATE TABLE d.t PARTITION BY day CLUSTER BY id AS SELECT id, day FROM shop.orders", "id INT64, day DATE"),
        ("CREATE VIEW d.v AS SELECT name FROM shop.orders", "name STRING"),
        ("UPDATE shop.orders SET name = 'x' WHERE orders.id = 1", ""),
        ("MERGE shop.orders t USING shop.orders s ON t.id = s.id WHEN NOT MATCHED THEN INSERT ROW", ""),
        ("ALTER TABLE shop.orders ADD COLUMN note STRING", ""),
        ("CREATE FUNCTION d.f(x ANY TYPE) AS ([x]); SELECT d.f('a') AS a", "a ARRAY<STRING>"),
        ("CREATE TEMP FUNCTION f(x INT64) RETURNS BOOL LANGUAGE js AS 'return 1'; SELECT f(1) AS b", "b BOOL"),
        ("CREATE TABLE FUNCTION d.f(n INT64) AS SELECT id FROM shop.orders WHERE id > n; FROM d.f(1)", "id INT64"),
        ("SELECT " + " + ".join("1" * 200) + " AS n", "n INT64"),
    ],
)  # fmt: skip
def test_valid_sql_gives_its_columns(sql, columns):
    assert analyse(sql) == columns


@pytest.mark.parametrize(
    ("sql", "kind", "culprit", "words"),
    [
        ("SELECT 'æø',\n\t1,, 2", "syntax", ", 2", "Syntax error"),
        ("SELECT 'æø' FROM shop.orders\r\n\tWHERE nme = ''", "unknown-name", "nme", "Did you mean name?"),
        ("SELECT 1 FROM shop.orders WHERE id = name", "type", "id = name", "No matching signature for operator ="),
        ("SELECT name, COUNT(*) FROM shop.orders", "grouping", "name", "neither grouped nor aggregated"),
        ("SELECT items.sku FROM shop.orders", "type", "sku", "Cannot access field sku"),
        ("SELECT [1] = [1]", "type", "[1] =", "Equality is not defined"),
        ("SELECT NVL(1, 2)", "unknown-name", "NVL", "Function not found: NVL"),
        ("SELECT @most", "unknown-name", "@most", "Query parameter 'most' not found"),
        ("CREATE TABLE d.t AS SELECT id, id FROM shop.orders", "duplicate-column", "SELECT", "id"),
        ("CREATE TABLE d.t (a STRING) PARTITION BY a", "invalid", "a", "PARTITION BY expression must be"),
        ("CREATE TABLE d.t (a INT64, PRIMARY KEY (a))", "invalid", "PRIMARY", "Enforcement of primary keys"),
        ("CREATE TABLE d.t (a FLOAT)", "unknown-name", "FLOAT", "Type not found: FLOAT"),
        ("DELETE shop.orders", "invalid", "DELETE", "DELETE must have a WHERE clause"),
        ("INSERT shop.orders (nope) VALUES (1)", "unknown-name", "nope", "not present in table shop.orders"),
    ],
)
def test_faults_are_named_and_placed(sql, kind, culprit, words):
    with pytest.raises(Refused) as caught:
        analyse(sql)
    assert words in caught.value.message
    assert caught.value.kind == kind
    assert sql[caught.value.offset :].startswith(culprit)


@pytest.mark.parametrize(
    ("sql", "error"),
    [
        ("SELECT * FROM shop.other", UnknownTable),
        ("SELECT shop.discount(1)", UnknownRoutine),
        ("SELECT * FROM shop.recent(1)", UnknownRoutine),
        ("SELECT SEARCH(name, 'x') FROM shop.orders", Unsupported),
        ("SELECT * FROM ML.PREDICT(MODEL d.m, TABLE shop.orders)", Unsupported),
    ],
)
def test_what_cannot_be_known_is_told_apart(sql, error):
    with pytest.raises(error):
        analyse(sql)


@pytest.mark.parametrize(
    ("sql", "tables"),
    [
        ("WITH t AS (SELECT * FROM t) SELECT * FROM t JOIN d.u USING (a)", ["read t", "read d.u"]),
        ("SELECT * FROM d.t AS d, d.items", ["read d.t"]),
        ("SELECT (SELECT 1 FROM t.items) FROM d.t", ["read d.t"]),
        ("SELECT * FROM d.t AS sales JOIN (SELECT * FROM sales.u) USING (a)", ["read d.t", "read sales.u"]),
        ("MERGE d.t USING d.s ON TRUE WHEN MATCHED THEN DELETE", ["target d.t", "read d.s"]),
        ("UPDATE sales.sales SET a = (SELECT 1 FROM sales.items) WHERE TRUE", ["target sales.sales"]),
        ("CREATE TABLE d.t LIKE d.s", ["read d.s"]),
    ],
)
def test_references(sql, tables):
    assert [f"{role} {path.dotted}" for path, role in googlesql.references(googlesql.parse(sql)[0])] == tables


@pytest.mark.parametrize(
    ("name", "dataset", "full"),
    [
        ("d.t", None, "p.d.t"),
        ("t", "q.d", "q.d.t"),
        ("q:d.t", None, "q.d.t"),
        ("example.com:q.d.t", None, "example.com:q.d.t"),
        ("d.INFORMATION_SCHEMA.TABLES", None, "p.d.INFORMATION_SCHEMA.TABLES"),
    ],
)
def test_names_are_completed(name, dataset, full):
    assert str(googlesql.resolve_table(name, "p", dataset)) == full


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_can_analyse():
    analyse("SELECT 1 AS before_fork")
    if not (child := os.fork()):
        try:
            os._exit(analyse("SELECT TIMESTAMP '2024-01-01 00:00:00 Asia/Tokyo' AS t") != "t TIMESTAMP")
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


def run_python(program, **variables):
    return subprocess.run([sys.executable, "-c", program], env=os.environ | variables, capture_output=True, text=True)


def test_the_package_that_demands_protobuf_6_is_never_imported_and_exit_is_quiet():
    done = run_python("import sys, dagtest.sql.googlesql as g; g.parse('SELECT 1'); print('zetasql' in sys.modules)")
    assert (done.stdout, done.stderr) == ("False\n", "")


def test_a_cache_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "file").touch()
    done = run_python("import dagtest.sql.googlesql as g; g.prepare()", DAGTEST_CACHE_DIR=str(tmp_path / "file/cache"))
    assert f"UsageError: cannot compile BigQuery's SQL engine into {tmp_path}/file/cache" in done.stderr
