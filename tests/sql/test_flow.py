"""Schemas from fixtures, and from task to task."""

import json

import pytest
from support import repos
from support.sql import analyse, check, step

from dagtest.model.findings import Location
from dagtest.model.sql import SqlStep, SqlText, TableChange
from dagtest.model.tables import Access, Column
from dagtest.sql.analysis import Analyser

CREATE = "CREATE TABLE d.t (id INT, road TEXT)"
TABLE = "bigquery://p.d.t"


def pg(task_id, sql=None, after=()):
    return step(task_id, sql, "postgres", after)


def outcome(facts):
    return "error" if facts.errors else "gap" if facts.gaps else "pass"


@pytest.fixture
def write(tmp_path):
    return lambda name, text: repos.write(tmp_path / "fixtures", {name: text})


@pytest.mark.parametrize(
    ("between", "upstream", "column", "expected"),
    [
        (pg("b", after=["a"]), ["b"], "road", "pass"),
        (pg("b", after=["a"]), ["b"], "lanes", "error"),
        (pg("b", after=["a"]), [], "lanes", "gap"),
        (SqlStep("b", ["a"], opaque=True), ["b"], "roads", "error"),
        (pg("b", "ALTER TABLE d.t ADD lanes INT", ["a"]), ["b"], "lanes", "pass"),
        (pg("b", "ALTER TABLE d.t ADD lanes INT", ["a"]), ["a"], "lanes", "gap"),
        (pg("b", "ALTER TABLE d.t ADD lanes INT", ["read"]), ["a"], "lanes", "error"),
        (pg("b", "CREATE TABLE IF NOT EXISTS d.t (lanes INT)", ["a"]), ["b"], "lanes", "error"),
        (pg("b", "CALL migrate()", ["a"]), ["b"], "lanes", "gap"),
        (SqlStep("b", ["a"], opaque=True), ["b"], "lanes", "gap"),
        (SqlStep("b", ["a"], opaque=True), ["b"], "raod", "error"),
        (SqlStep("b", ["a"], opaque=True), ["a"], "lanes", "error"),
    ],
)
def test_a_schema_is_only_as_sure_as_the_tasks_between(between, upstream, column, expected):
    steps = [pg("read", f"SELECT {column} FROM d.t", upstream), between, pg("a", CREATE)]
    assert outcome(Analyser(None).analyse(steps)["read"]) == expected


def test_loads_copies_and_destinations_carry_schemas():
    steps = [
        SqlStep("load", changes=[TableChange(Access(TABLE, "replace"), [Column("id", "INTEGER")])]),
        SqlStep("copy", ["load"], changes=[TableChange(Access(f"{TABLE}2", "replace"), like=TABLE)]),
        step("query", "SELECT id AS n FROM d.t2", after=["copy"], destination=Access(f"{TABLE}3", "replace")),
    ]
    assert outcome(analyse(*steps, step("read", "SELECT n + 1 FROM d.t3", after=["query"]))) == "pass"
    assert outcome(analyse(*steps, step("read", "SELECT id FROM d.t3", after=["query"]))) == "error"


def test_a_table_that_is_appended_to_may_have_more_columns():
    load = SqlStep("load", changes=[TableChange(Access(TABLE, "append"), [Column("id", "INTEGER")])])
    assert outcome(analyse(load, step("read", "SELECT other FROM d.t", after=["load"]))) == "gap"


def test_guessed_types_give_a_gap_and_declared_ones_an_error(write):
    fixtures = write("bigquery/p/d/t.csv", "id,zip\n1,1234\n")
    sql = "SELECT id FROM d.t WHERE zip = '1234'"
    assert "t.schema.json" in check(sql, fixtures=fixtures).gaps[0].reason
    assert "fixtures/bigquery/p/d/t.csv" in check("SELECT road FROM d.t", fixtures=fixtures).errors[0].help
    assert outcome(check("SELECT id, zip FROM d.t GROUP BY id", fixtures=fixtures)) == "error"
    assert outcome(check("SELECT 1 + 'a' FROM d.t", fixtures=fixtures)) == "error"
    write("bigquery/p/d/t.schema.json", json.dumps([{"name": name, "type": "INTEGER"} for name in ("id", "zip")]))
    assert check(sql, fixtures=fixtures).errors[0].kind == "type"


MYSQLDUMP = """/*!40101 SET NAMES utf8mb4 */;
DROP TABLE IF EXISTS `nps`;
CREATE TABLE `nps` (`id` int NOT NULL AUTO_INCREMENT, `score` smallint, PRIMARY KEY (`id`)) ENGINE=InnoDB;
INSERT INTO `nps` VALUES (1,9);
DELIMITER ;;
CREATE TRIGGER x BEFORE INSERT ON nps FOR EACH ROW BEGIN SET NEW.score = 1; END ;;
DELIMITER ;
ALTER TABLE nps ADD COLUMN note text;
"""
PG_DUMP = """\\restrict key
CREATE TABLE prod.nps (id integer NOT NULL, score smallint);
ALTER TABLE prod.nps OWNER TO postgres;
COPY prod.nps (id, score) FROM stdin;
1\tit's
\\.
ALTER TABLE ONLY prod.nps ADD COLUMN note text;
ALTER TABLE ONLY prod.nps ADD CONSTRAINT nps_pkey PRIMARY KEY (id);
"""


@pytest.mark.parametrize(("dialect", "dump"), [("mysql", MYSQLDUMP), ("postgres", PG_DUMP)], ids=["mysql", "postgres"])
def test_dumps_declare_tables(write, dialect, dump):
    fixtures = write(f"{dialect}/prod/dump.sql", dump)
    assert outcome(check("SELECT id, score, note FROM prod.nps", dialect, fixtures=fixtures)) == "pass"
    assert outcome(check("SELECT grade FROM nps", dialect, fixtures=fixtures, namespace="prod")) == "error"


def test_an_unreadable_fixture_is_an_error_in_that_file(write):
    fixtures = write("postgres/d/t.csv", "id,road\n1,E6\n2\n")
    (error,) = check("SELECT id FROM d.t", "postgres", fixtures=fixtures).errors
    assert (error.kind, error.location) == ("fixture", Location("fixtures/postgres/d/t.csv", 3))


def test_errors_point_into_the_users_file():
    lines = [Location("dag.py", 10, 9), Location("part.sql", 4, 1)]
    sql = SqlText(text="SELECT id\nFROM d.t WHERE nope", dialect="postgres", lines=lines)
    assert analyse(pg("a", CREATE), SqlStep("b", ["a"], [sql])).errors[0].location == Location("part.sql", 4, 16)


def test_a_long_chain_and_a_cycle():
    chain = [pg(f"t{n}", "SELECT id FROM d.t", [f"t{n - 1}"]) for n in range(1, 2000)]
    assert outcome(analyse(pg("t0", CREATE), *chain, pg("end", "SELECT nope FROM d.t", ["t1999"]))) == "error"
    assert outcome(analyse(pg("a", CREATE, ["b"]), pg("b", "SELECT nope FROM d.t", ["a"]))) == "gap"
