from pathlib import Path

import pytest
import yaml

from dagtest.fakes.bigquery.errors import BigQueryError
from dagtest.fakes.bigquery.queries import evaluation, session
from dagtest.fakes.bigquery.rewrites import windows
from dagtest.sql.googlesql import binding

CASES = yaml.safe_load(Path(__file__).with_name("statements.yml").read_text(encoding="utf-8"))


def cases(key):
    return [
        pytest.param(case["sql"], case[key], id=" ".join(case["sql"].split())[:70]) for case in CASES if key in case
    ]


@pytest.mark.parametrize(("sql", "rows"), cases("rows"))
def test_gives_bigquerys_rows(fakes, sql, rows):
    got = [list(row.values()) for row in fakes.bigquery.query(sql)]
    assert sorted(got, key=repr) == sorted(rows, key=repr)


@pytest.mark.parametrize(("sql", "words"), cases("error"))
def test_refuses_what_bigquery_refuses(fakes, sql, words):
    with pytest.raises(BigQueryError) as caught:
        fakes.bigquery.query(sql)
    assert words in caught.value.message
    assert 400 <= caught.value.status < 500


@pytest.mark.parametrize(("sql", "words"), cases("unsupported"))
def test_admits_what_it_cannot_run(fakes, sql, words):
    with fakes.task() as activity, pytest.raises(BigQueryError) as caught:
        fakes.bigquery.query(sql)
    assert words in caught.value.message
    assert (caught.value.status, list(map(str, activity.gaps))) == (501, [caught.value.message])


@pytest.mark.parametrize(
    "sql",
    ["LOOP END LOOP", "SELECT COUNT(*) FROM UNNEST(GENERATE_ARRAY(1, 9999)), UNNEST(GENERATE_ARRAY(1, 9999))"],
)
def test_a_runaway_is_stopped_and_the_next_query_works(fakes, monkeypatch, sql):
    with monkeypatch.context() as patch, pytest.raises(BigQueryError, match="took longer"):  # noqa: PT012
        patch.setattr(session, "MAX_JOB_SECONDS", 0.3)
        fakes.bigquery.query(sql)
    assert fakes.bigquery.query("SELECT COUNT(*) AS n FROM d.t") == [{"n": 3}]


def test_a_failed_script_keeps_its_work_except_for_an_open_transaction(fakes):
    with pytest.raises(BigQueryError, match="division by zero"):
        fakes.bigquery.query("DELETE d.t WHERE id = 1; BEGIN TRANSACTION; DELETE d.t WHERE TRUE; SELECT 1 / 0")
    assert [row["id"] for row in fakes.bigquery.rows("d.t")] == [2, 3]


@pytest.mark.parametrize(
    "condition",
    [
        "id > (SELECT AVG(id) FROM d.t)",
        "id IN (SELECT id + 1 FROM d.t)",
        "id + 0.0 IN (SELECT id FROM d.t)",
        "name NOT IN (SELECT name FROM d.t WHERE id != 2)",
        "name NOT IN (SELECT name FROM d.t WHERE FALSE)",
        "name IN (SELECT name FROM w WHERE id IN (SELECT MIN(id) FROM w))",
        "EXISTS (SELECT 1 FROM d.t u WHERE u.id > t.id)",
        "(SELECT COUNT(*) FROM (SELECT 2 AS n FROM d.t) WHERE n > id) > 0",
        "EXISTS (SELECT 1 FROM d.t u WHERE u.name = t.name)",
        "NOT EXISTS (SELECT * FROM w WHERE t.id = w.id + 1 AND w.name != 'b')",
        "EXISTS (SELECT 1 FROM d.t u WHERE u.id = t.id AND name = t.name AND u.id > 1)",
        "EXISTS (SELECT 1 FROM d.t u WHERE u.id = t.id AND FALSE)",
        "EXISTS (SELECT 1 FROM d.t u WHERE u.id / 2 = t.id)",
        "EXISTS (SELECT MAX(id) FROM d.t u WHERE u.id + 9 = t.id)",
        "EXISTS (SELECT 1 FROM (SELECT id AS n, STRUCT(2 AS id) AS t FROM w) WHERE n = t.id)",
        "IF(id > 0, TRUE, (SELECT id FROM d.t) = 1)",
        "(SELECT name FROM d.t u WHERE u.id = t.id + 1)",
        "(SELECT u.id FROM d.t u WHERE u.name = t.name)",
        "(SELECT COUNT(*) FROM w WHERE w.name = t.name AND w.id > 1)",
        "(SELECT IFNULL(SUM(id / 3), -1) FROM d.t u WHERE DIV(u.id, 2) = t.id)",
        "(SELECT u.name FROM d.t u WHERE 9 * SIGN(u.id) = t.id)",
        "(SELECT MAX(u.id) + t.id FROM d.t u WHERE u.name = t.name)",
        "(SELECT ARRAY_AGG(u.id) FROM d.t u WHERE u.id = t.id)",
    ],
)
def test_a_subquery_gives_the_same_when_it_is_computed_once(fakes, monkeypatch, condition):
    sql = f"WITH w AS (SELECT * FROM d.t) SELECT id, {condition} AS holds FROM d.t ORDER BY id"
    for_each_row = fakes.bigquery.query(sql)
    monkeypatch.setattr(evaluation, "MIN_ROWS", 1)
    monkeypatch.setattr(binding, "MAX_PARAMETER_ROWS", 0)
    assert fakes.bigquery.query(sql) == for_each_row


@pytest.mark.parametrize(
    ("left", "right"),
    [
        ("1000000000000000", "1e15"),
        ("NUMERIC '0.00001'", "1e-5"),
        ("0", "-1 * CAST('0' AS FLOAT64)"),
        ("DATE '2024-01-02'", "DATETIME '2024-01-02'"),
        ("INTERVAL 1 MONTH", "INTERVAL 30 DAY"),
        ("STRUCT(1 AS x)", "STRUCT(1 AS y)"),
        ("CAST(NULL AS STRING)", "CAST(NULL AS STRING)"),
    ],
)
def test_a_join_on_which_null_matches_null_finds_equal_values_of_any_type(fakes, left, right):
    sql = f"SELECT COUNT(*) AS n FROM (SELECT {left} AS a) JOIN (SELECT {right} AS b) ON a IS NOT DISTINCT FROM b"
    assert fakes.bigquery.query(sql) == [{"n": 1}]


@pytest.mark.parametrize(
    "query",
    [
        "SELECT id, SUM(v) OVER (ORDER BY k DESC) AS a, AVG(v / 7) OVER (PARTITION BY k ORDER BY id) AS b FROM w",
        "SELECT id, COUNT(*) OVER () AS a, COUNTIF(v > 2) OVER (PARTITION BY k) AS b FROM w",
        "SELECT id, MAX(CAST(v AS STRING)) OVER (PARTITION BY k) || '!' AS a FROM w",
        "SELECT id, AVG(CAST(v AS NUMERIC)) OVER (p ORDER BY id ROWS UNBOUNDED PRECEDING) AS a FROM w "
        "WINDOW p AS (PARTITION BY k)",
        "SELECT id, COUNT(v) OVER p AS a, MIN(v) OVER p AS b FROM w WHERE id > 1 "
        "WINDOW p AS (PARTITION BY k ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)",
        "SELECT k AS id, SUM(SUM(v)) OVER (ORDER BY k NULLS LAST) AS a FROM w GROUP BY 1 HAVING COUNT(*) > 0",
        "SELECT id FROM w QUALIFY v = MAX(v) OVER (PARTITION BY k)",
    ],
)
def test_a_running_aggregate_gives_the_same_when_it_is_computed_in_one_pass(fakes, monkeypatch, query):
    columns = "n AS id, NULLIF(MOD(n, 3), 0) AS k, NULLIF(MOD(n * 7, 5), 2) AS v"
    sql = f"WITH w AS (SELECT {columns} FROM d.t, UNNEST([id, id + 3, id + 6]) n) {query} ORDER BY id"
    for_each_row = fakes.bigquery.query(sql)
    passes, totals = [], windows._totals
    monkeypatch.setattr(windows, "_totals", lambda *given: passes.append(given) or totals(*given))
    monkeypatch.setattr(evaluation, "MIN_ROWS", 1)
    assert fakes.bigquery.query(sql) == for_each_row
    assert len(passes) == query.count(" OVER ")
