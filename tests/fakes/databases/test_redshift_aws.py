"""COPY and UNLOAD through S3, and the Data API. Expected values follow Redshift's reference."""

import gzip
import json
from datetime import datetime
from decimal import Decimal

import pytest

from dagtest.fakes.databases import QueryError

TABLE = "CREATE TABLE t (id INT, name VARCHAR(4), price DECIMAL(5,2), at TIMESTAMP)"
ROW = {"id": 1, "name": "a", "price": Decimal("1.25"), "at": datetime(2024, 2, 29, 8, 0)}


@pytest.fixture
def copy(fakes):
    def loaded(data, options):
        fakes.s3.put("s3://lake/in/part-0", data)
        fakes.redshift.query(f"{TABLE}; COPY t FROM 's3://lake/in/' IAM_ROLE 'arn:aws:iam::1:role/r' {options}")
        return fakes.redshift.rows("t")

    return loaded


@pytest.mark.parametrize(
    ("data", "options", "changes"),
    [
        (b"1|a|1.259|2024-02-29 08:00:00\n", "", {}),
        (b"1|a|1.259|2024-02-29 08:00:00\n", "ROUNDEC COMPUPDATE OFF REGION 'eu-west-1'", {"price": Decimal("1.26")}),
        (b'h\r\n1,"a,b",,\r\n', "FORMAT AS CSV IGNOREHEADER 1", {"name": "a,b", "price": None, "at": None}),
        (b"1\t\t1.25\t2024-02-29T08:00:00Z", r"DELIMITER '\t' TIMEFORMAT 'auto' EMPTYASNULL", {"name": None}),
        (b"1|NA|1.25|29.02.2024 08:00", "NULL AS 'NA' TIMEFORMAT 'DD.MM.YYYY HH:MI'", {"name": None}),
        (b'1|"abcdef"|1.25|\n\n', "REMOVEQUOTES TRUNCATECOLUMNS IGNOREBLANKLINES", {"name": "abcd", "at": None}),
        (b"1\n", "FILLRECORD", {"name": "", "price": None, "at": None}),
        (b"x|a||\n1|a|1.25|1709193600\n", "MAXERROR 5 TIMEFORMAT 'epochsecs'", {}),
        (gzip.compress(b'{"id":1,"Name":"a","price":1.25}', mtime=0), "JSON 'auto' GZIP", {"name": None, "at": None}),
        (b'{"ID": 1, "Name": "a", "price": 1.25}', "JSON 'auto ignorecase'", {"at": None}),
    ],
)  # fmt: skip
def test_copy(copy, data, options, changes):
    assert copy(data, options) == [ROW | changes]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (b"0,1,a,1.25,\n", "CSV", r"Extra column.*in/part-0, line 1"),
        (b"1,a,1.25,\n", "", "Delimiter not found"),
        (b"id,name,price,at\n", "CSV", r'integer: "id" \(column id\)'),
        (b"1.0,a,,\n", "CSV", r'integer: "1.0"'),
        (b"1,abcde,,\n", "CSV", "too long"),
        (b"1,a,,\n", "CSV GZIP", "not compressed"),
        (b"1,a,,\n", "CSV FIXEDWIDTH '0:1'", "dagtest's fake"),
    ],
)
def test_copy_refuses(copy, data, options, message):
    with pytest.raises(QueryError, match=message):
        copy(data, options)


def test_copy_of_nothing_is_a_gap(fakes):
    fakes.redshift.query(TABLE)
    with fakes.task() as activity, pytest.raises(QueryError, match="prefix 'in/' does not exist"):
        fakes.redshift.query(
            "COPY t FROM 's3://lake/in/' credentials\n'aws_access_key_id=A;aws_secret_access_key=hush'"
        )
    assert activity.missing == ["s3://lake/in/"]


@pytest.mark.parametrize(
    ("unload", "load", "key"),
    [
        ("", "", "0000_part_00"),
        ("CSV HEADER GZIP PARALLEL OFF", "CSV IGNOREHEADER 1 GZIP", "000.gz"),
        ("DELIMITER 'a' ADDQUOTES ESCAPE", "DELIMITER 'a' REMOVEQUOTES ESCAPE", "0000_part_00"),
        ("FORMAT AS JSON", "JSON 'auto'", "0000_part_00.json"),
        ("PARQUET", "FORMAT AS PARQUET", "0000_part_00.parquet"),
    ],
)
def test_what_is_unloaded_can_be_copied_back(fakes, unload, load, key):
    redshift = fakes.redshift
    redshift.query(TABLE)
    redshift.load("t", [ROW])
    command = f"UNLOAD ('SELECT * FROM t WHERE name = ''a''') TO 's3://lake/out_' IAM_ROLE default MANIFEST {unload}"
    redshift.query(command)
    assert json.loads(fakes.s3.get("s3://lake/out_manifest"))["entries"][0]["url"] == f"s3://lake/out_{key}"
    with pytest.raises(QueryError, match="ALLOWOVERWRITE"):
        redshift.query(command)
    redshift.query(f"COPY t FROM 's3://lake/out_manifest' IAM_ROLE default MANIFEST {load}")
    assert redshift.rows("t") == [ROW, ROW]


def test_the_data_api(fakes, blocked):
    client = pytest.importorskip("boto3").client("redshift-data")
    place = {"Database": "dev", "ClusterIdentifier": "main"}
    batch = client.batch_execute_statement(Sqls=[TABLE, "INSERT INTO t VALUES (1, 'a''b', 1.5)"], **place)
    assert [part["ResultRows"] for part in client.describe_statement(Id=batch["Id"])["SubStatements"]] == [-1, 1]
    failed = client.batch_execute_statement(Sqls=["DELETE FROM t", "SELECT nope FROM t"], **place)
    assert client.describe_statement(Id=failed["Id"])["Error"] == 'ERROR: column "nope" does not exist'
    parameters = [{"name": "name", "value": "a'b"}]
    query = client.execute_statement(
        Sql="SELECT id, price::decimal(3,1), at FROM t WHERE name = :name", Parameters=parameters, **place
    )
    assert client.get_statement_result(Id=query["Id"])["Records"] == [
        [{"longValue": 1}, {"stringValue": "1.5"}, {"isNull": True}]
    ]


def test_the_data_api_answers_with_the_members_of_its_model(fakes, blocked):
    client = pytest.importorskip("boto3").client("redshift-data")
    query = client.execute_statement(Sql="SELECT 1.5::decimal(3,1) AS n", Database="dev", WorkgroupName="main")
    assert {"RedshiftQueryId", "ResultSize", "WorkgroupName"} <= client.describe_statement(Id=query["Id"]).keys()
    (column,) = client.get_statement_result(Id=query["Id"])["ColumnMetadata"]
    assert (column["typeName"], column["precision"], column["scale"], column["isSigned"]) == ("numeric", 3, 1, True)
