"""`dagtest import`, and finding the schemas that a repository has."""

import csv
import io
import json
from contextlib import closing

import pytest
from support import repos

from dagtest.fakes import Fakes
from dagtest.model.errors import InputError
from dagtest.model.settings import Settings
from dagtest.setup.importing import plan_import
from dagtest.setup.schemas import unused_schemas

BIGQUERY = """\
table_catalog,table_schema,table_name,column_name,ordinal_position,data_type,is_nullable,is_partitioning_column
p,d,t,tags,2,"ARRAY<STRUCT<name STRING, n INT64>>",NO,NO
p,d,t,id,1,INT64,YES,NO
"""
ROWS = list(csv.DictReader(io.StringIO(BIGQUERY)))
SCHEMA = "fixtures/bigquery/p/d/t.schema.json"
POSTGRES = """\
service,table_schema,table_name,column_name,ordinal_position,data_type,udt_name,is_nullable,column_default,unique_keys
postgres,shop,orders,id,1,integer,int4,NO,nextval('orders_id_seq'::regclass),1
postgres,shop,orders,"co""de",2,USER-DEFINED,citext,NO,NULL,2
postgres,shop,orders,state,3,text,text,NO,'new'::text,
"""
MYSQL = """\
TABLE_SCHEMA\tTABLE_NAME\tCOLUMN_NAME\tORDINAL_POSITION\tCOLUMN_TYPE\tIS_NULLABLE\tCOLUMN_DEFAULT\tCOLUMN_KEY\tEXTRA
shop\torders\tid\t1\tint unsigned\tNO\tNULL\tPRI\tauto_increment
shop\torders\tcode\t2\tvarchar(9)\tNO\tNULL\tUNI\t
shop\torders\tstate\t3\tenum('new','paid')\tNO\tnew\t\t
"""


@pytest.fixture
def run(tmp_path):
    def run(name, text, service=None, into="", force=False):
        repos.write(tmp_path, {name: text})
        plan = plan_import(Settings(root=str(tmp_path)), [tmp_path / name], service, into, force)
        plan.apply()
        return plan

    return run


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", BIGQUERY),
        ("a.csv", f"\ufeffColumns\r\n\r\n{BIGQUERY}"),
        ("a.csv", BIGQUERY.replace(",2,", ",2.0,")),
        ("a.json", json.dumps(ROWS)),
        ("a.json", "\n".join(map(json.dumps, ROWS))),
        ("a.json", json.dumps({"SELECT ...": ROWS})),
    ],
)
def test_an_export_becomes_a_schema(run, tmp_path, name, text):
    run(name, text)
    fields = [{"name": "name", "type": "STRING"}, {"name": "n", "type": "INTEGER"}]
    tags = {"name": "tags", "type": "RECORD", "mode": "REPEATED", "fields": fields}
    assert json.loads((tmp_path / SCHEMA).read_text()) == [{"name": "id", "type": "INTEGER"}, tags]


@pytest.mark.parametrize(
    ("service", "text", "insert"),
    [
        ("postgres", POSTGRES, """INSERT INTO shop.orders ("co""de") VALUES ('a') ON CONFLICT ("co""de") DO NOTHING"""),
        ("mysql", MYSQL, "INSERT IGNORE INTO shop.orders (code) VALUES ('a')"),
    ],
)
def test_a_databases_table_keeps_its_keys_and_defaults(run, tmp_path, service, text, insert):
    run("a.csv", text)
    with closing(Fakes(tmp_path / "fixtures")) as fakes:
        database = fakes.get(service)
        database.query(f"{insert}; {insert}")
        assert [list(row.values()) for row in database.rows("shop.orders")] == [[1, "a", "new"]]


def test_a_fixture_is_replaced_only_when_asked(run, tmp_path):
    run("a.csv", BIGQUERY)
    changed = BIGQUERY.replace("id,1", "key,1")
    assert "--force" in run("a.csv", changed).notes[0]
    assert "key" not in (tmp_path / SCHEMA).read_text()
    run("a.csv", changed, force=True)
    assert "key" in (tmp_path / SCHEMA).read_text()


def test_a_table_that_another_fixture_defines_is_left_out(run, tmp_path):
    repos.write(tmp_path, {"fixtures/postgres/shop/schema.sql": "CREATE TABLE orders (id int)"})
    plan = run("a.csv", POSTGRES, force=True)
    assert (plan.edits, "schema.sql has its schema" in plan.notes[0]) == ([], True)


def test_a_name_cannot_lead_out_of_the_fixtures(run):
    assert run("a.csv", POSTGRES.replace(",shop,", ",../..,")).edits == []


def test_existing_ddl_is_imported(run, tmp_path):
    run("a.sql", "CREATE TABLE t (id INT64)", "bigquery", into="p.d")
    assert json.loads((tmp_path / SCHEMA).read_text()) == [{"name": "id", "type": "INTEGER"}]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("a,b\nx,y\n", "a.csv:2: there is no table_name"),
        (POSTGRES.replace("service", "other"), "a.csv:2: cannot tell which database"),
        (POSTGRES.replace("text,text", "text); DROP TABLE x; --,text"), "a.csv:4: the data_type"),
        (POSTGRES.replace("state", "id"), "a.csv:4: shop.orders has the column id twice"),
    ],
)
def test_a_bad_export_is_refused_at_its_line(run, text, words):
    with pytest.raises(InputError, match=words):
        run("a.csv", text)


def test_folders_of_schemas_are_proposed_until_they_are_named(tmp_path):
    files = {
        "schemas/orders.json": '[{"name": "id", "type": "INT64"}]',
        "db/a/1.sql": "CREATE TABLE a (id int)",
        "db/b/2.sql": "create table if not exists s.b\n(id int)",
        "dbt/models/s.yml": "models:\n- name: m\n  columns: []\n",
        "dags/q.sql": "CREATE TEMP TABLE t (id int)",
        "tests/t.sql": "CREATE TABLE t (id int)",
        "package.json": '{"name": "x", "type": "module"}',
    }
    repos.write(tmp_path, files)
    assert unused_schemas(Settings(root=str(tmp_path))) == ["db", "dbt/models", "schemas"]
    assert unused_schemas(Settings(root=str(tmp_path), schemas=["db", "dbt"])) == ["schemas"]
