"""MySQL's answers that no installed server can confirm. The rest are in tests/extended/databases."""

import pytest

from dagtest.fakes.databases import QueryError
from dagtest.fakes.databases.fake import MySql, Postgres


@pytest.mark.parametrize(
    ("layout", "text"),
    [
        ("", '1\ta\\\tb,"\\\\\n2\t\\N\n'),
        ("FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\"'", '1,"a\tb,\\"\\\\"\n2,\\N\n'),
    ],
)
def test_into_outfile(fakes, tmp_path, layout, text):
    fakes.mysql.load("t", [{"id": 1, "note": 'a\tb,"\\'}, {"id": 2, "note": None}])
    sql = f"SELECT * INTO OUTFILE '{tmp_path / 'out'}' {layout} FROM t"
    fakes.mysql.query(sql)
    assert (tmp_path / "out").read_text() == text
    with pytest.raises(QueryError, match="already exists"):
        fakes.mysql.query(sql)


def test_member_of_and_a_remembered_id(fakes):
    assert fakes.mysql.query("SELECT 4 MEMBER OF ('[1, 4]') a, '4' MEMBER OF ('[4]') b, NULL MEMBER OF ('[]') c") == [
        {"a": 1, "b": 0, "c": None}
    ]
    assert fakes.mysql.query(
        "CREATE TABLE t (id INT AUTO_INCREMENT PRIMARY KEY, name CHAR(1) UNIQUE);"
        "INSERT INTO t (name) VALUES ('a'), ('b');"
        "INSERT INTO t (name) VALUES ('b') ON DUPLICATE KEY UPDATE id = LAST_INSERT_ID(id); SELECT LAST_INSERT_ID() id"
    ) == [{"id": 2}]
    assert [row["Key_name"] for row in fakes.mysql.query("SHOW INDEX FROM t")] == ["PRIMARY", "name"]
    assert fakes.mysql.query("SELECT table_rows FROM information_schema.tables") == [{"table_rows": 2}]


@pytest.mark.parametrize("service", ["mysql", "redshift"])
@pytest.mark.parametrize("query", ["DISTINCT a FROM t", "a FROM t GROUP BY a", "COUNT(*) OVER (PARTITION BY a) FROM t"])
def test_trailing_spaces_give_no_wrong_groups(fakes, service, query):
    database, collation = getattr(fakes, service), "COLLATE utf8mb4_general_ci" * (service == "mysql")
    database.query(f"CREATE TABLE t (a VARCHAR(5) {collation}); INSERT INTO t VALUES ('a '), ('b')")
    assert len(database.query(f"SELECT {query}")) == 2
    with pytest.raises(QueryError, match=r"does not support .* trailing spaces"):
        database.query(f"INSERT INTO t VALUES ('a'); SELECT {query}")


def test_redshift_unloads_a_list_that_ends_in_a_comma(fakes):
    fakes.redshift.load("t", [{"a": 1, "b": 2}])
    with fakes.task():
        fakes.redshift.query("UNLOAD ('SELECT a, b, FROM t') TO 's3://out/t' IAM_ROLE default PARALLEL OFF")
    assert fakes.s3.get("s3://out/t000") == b"1|2\n"


@pytest.mark.parametrize(
    ("kind", "schema", "value"),
    [
        (MySql, "CREATE TABLE t (a SET('7', 'x'), b GEOMETRY)", "7"),
        (Postgres, "CREATE DOMAIN year AS integer CHECK (VALUE > 0); CREATE TABLE t (a year, b tsvector)", 7),
    ],
)
def test_a_dumped_table_of_rare_types_can_be_read(start, kind, schema, value):
    database = start(kind, {"public/data.sql": "INSERT INTO t VALUES ('7', NULL)", "public/schema.sql": schema})
    assert database.rows("t") == [{"a": value, "b": None}]
    with pytest.raises(QueryError, match="does not support writing to a column"):
        database.query("INSERT INTO t VALUES ('0', NULL)")
