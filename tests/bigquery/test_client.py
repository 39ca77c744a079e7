"""Google's own client against the REST API."""

import gzip
import io
import json
from datetime import date, datetime, time, timezone
from decimal import Decimal

import pytest
from google.api_core import exceptions
from google.cloud import bigquery

FIELDS = [bigquery.SchemaField("id", "INT64"), bigquery.SchemaField("name", "STRING")]
MOMENT = datetime(2024, 1, 2, 3, 4, 5, 678000, timezone.utc)
JSON = {"source_format": "NEWLINE_DELIMITED_JSON"}


def query(client, sql, **config):
    return [tuple(row) for row in client.query(sql, bigquery.QueryJobConfig(**config)).result()]


def load(client, data, table="p.d.u", **config):
    data = data if isinstance(data, bytes) else data.encode()
    return client.load_table_from_file(io.BytesIO(data), table, job_config=bigquery.LoadJobConfig(**config)).result()


def cells(fakes, table):
    return [tuple(row.values()) for row in fakes.bigquery.rows(table)]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("INT64", -(2**63)),
        ("FLOAT64", float("inf")),
        ("NUMERIC", Decimal("-1.000000001")),
        ("BIGNUMERIC", Decimal("1e-38")),
        ("BOOL", False),
        ("STRING", "blå 🙂"),
        ("BYTES", b"\x00\xff"),
        ("DATE", date(1, 1, 1)),
        ("TIME", time(23, 59, 59, 999999)),
        ("DATETIME", MOMENT.replace(tzinfo=None)),
        ("TIMESTAMP", MOMENT.replace(year=1960)),
        ("STRING", None),
    ],
)
def test_values_survive_the_round_trip(client, kind, value):
    parameters = [bigquery.ScalarQueryParameter("v", kind, value)]
    assert query(client, "SELECT @v, STRUCT(@v AS a)", query_parameters=parameters) == [(value, {"a": value})]


def test_positional_array_and_struct_parameters(client):
    parameters = [
        bigquery.StructQueryParameter(None, bigquery.ScalarQueryParameter("a", "INT64", 7)),
        bigquery.ArrayQueryParameter(None, "INT64", [1, 3]),
    ]
    assert query(client, "SELECT (?).a + id FROM d.t WHERE id IN UNNEST(?)", query_parameters=parameters) == [
        (8,),
        (10,),
    ]


def test_results_come_in_pages_and_in_order(client):
    sql = "SELECT id, id, 0 FROM d.t ORDER BY 1 DESC"
    for result in client.query(sql).result(page_size=2), client.query_and_wait(sql, page_size=2):
        assert [field.name for field in result.schema] == ["id", "id_1", "f0_"]
        assert [[row.id for row in page] for page in result.pages] == [[3, 2], [1]]


def test_a_dry_run_checks_and_changes_nothing(client, fakes):
    config = bigquery.QueryJobConfig(dry_run=True)
    assert [field.name for field in client.query("SELECT 1 / 0 AS x", config).schema] == ["x"]
    assert client.query("DELETE d.t WHERE TRUE", config).statement_type == "DELETE"
    assert len(fakes.bigquery.rows("d.t")) == 3
    with pytest.raises(exceptions.BadRequest, match="Unrecognized name: x"):
        client.query("SELECT x", config)


ADD = {"write_disposition": "WRITE_APPEND", "schema_update_options": ["ALLOW_FIELD_ADDITION"]}


@pytest.mark.parametrize(
    ("sql", "config", "expected"),
    [
        ("SELECT 9 AS id", {}, "Already Exists"),
        ("SELECT 9 AS id", {"write_disposition": "WRITE_TRUNCATE"}, [(9,)]),
        ("SELECT 9 AS id", {"write_disposition": "WRITE_TRUNCATE_DATA"}, [(9, None)]),
        ("SELECT 'z' AS NAME, 9 AS id", {"write_disposition": "WRITE_APPEND"}, [(3, None), (9, "z")]),
        ("SELECT 9 AS n", {"write_disposition": "WRITE_APPEND"}, "Cannot add fields"),
        ("SELECT 9 AS n", ADD, [(3, None, None), (None, None, 9)]),
        ("SELECT 'x' AS id", ADD, "has changed type from INTEGER to STRING"),
        ("SELECT 1 AS a, 2 AS a", {"write_disposition": "WRITE_TRUNCATE"}, "Duplicate column names"),
        ("DELETE d.t WHERE TRUE", {}, "cannot be set for jobs with DML"),
    ],
)
def test_destination_tables(client, fakes, sql, config, expected):
    if isinstance(expected, str):
        with pytest.raises(exceptions.ClientError, match=expected):
            query(client, sql, destination="p.d.t", **config)
    else:
        query(client, sql, destination="p.d.t", **config)
        assert cells(fakes, "d.t")[-2:] == expected


def test_a_decorator_replaces_one_partition(client, fakes):
    query(client, "CREATE TABLE d.u PARTITION BY day AS SELECT DATE(2024, 1, id) AS day, id FROM d.t")
    config = {"destination": "p.d.u$20240102", "write_disposition": "WRITE_TRUNCATE"}
    query(client, "SELECT DATE '2024-01-02' AS day, 9 AS id", **config)
    client.delete_table("p.d.u$20240101")
    assert [row[1] for row in cells(fakes, "d.u")] == [3, 9]
    with pytest.raises(exceptions.BadRequest, match="different partitions"):
        query(client, "SELECT DATE '2024-01-03' AS day", **config)


@pytest.mark.parametrize(
    ("data", "config", "expected"),
    [
        ('1,""\r\n2,\r\n\r\n', {}, [(1, ""), (2, None)]),
        ("\ufeffid;name\n1;a\n", {"skip_leading_rows": 1, "field_delimiter": ";"}, [(1, "a")]),
        ("id,name\n1,a\n", {}, "Could not parse 'id' as INT64"),
        ("1,a\nx,b\n", {"max_bad_records": 1}, [(1, "a")]),
        ("1\n", {}, "contains only 1 columns"),
        ("1\n", {"allow_jagged_rows": True}, [(1, None)]),
        ("1,a,b\n", {}, "Too many values"),
        ("1,a,b\n", {"ignore_unknown_values": True}, [(1, "a")]),
        ('1,"a\nb"\n', {}, "Missing close quote"),
        ('1,"a\nb"\n', {"allow_quoted_newlines": True}, [(1, "a\nb")]),
        ('1,"a\n', {"quote_character": ""}, [(1, '"a')]),
        ("\\N,\n", {"null_marker": "\\N"}, [(None, "")]),
        (b"1,bl\xe5\n", {"encoding": "ISO-8859-1"}, [(1, "blå")]),
        (gzip.compress(b"1,a\n", mtime=0), {}, [(1, "a")]),
        ('{"ID": "1", "name": 2}\n{}\n', JSON, [(1, "2"), (None, None)]),
        ('{"id": 1, "age": 2}\n', JSON, "No such field: age"),
        ('[{"id": 1}]\n', JSON, "without start of object"),
        ('{"id": 1.5}\n', JSON, "Could not parse"),
    ],
)
def test_loads(client, fakes, data, config, expected):
    if isinstance(expected, str):
        with pytest.raises(exceptions.BadRequest, match=expected):
            load(client, data, schema=FIELDS, **config)
        assert "p.d.u" not in fakes.bigquery.tables()
    else:
        assert load(client, data, schema=FIELDS, **config).output_rows == len(expected)
        assert cells(fakes, "d.u") == expected


@pytest.mark.parametrize(
    ("data", "config", "schema"),
    [
        ("a b,c,d,e\n1,1.5,2024-01-01,true\n2,2,,false\n", {}, "a_b:INTEGER c:FLOAT d:DATE e:BOOLEAN"),
        ("at|n\n2024-01-01 10:00:00|x\n", {}, "at:TIMESTAMP n:STRING"),
        ("name,city\nAda,Oslo\n", {}, "string_field_0:STRING string_field_1:STRING"),
        ("name,city\nAda,Oslo\n", {"skip_leading_rows": 1}, "name:STRING city:STRING"),
        ("1,x\n2,y\n", {}, "int64_field_0:INTEGER string_field_1:STRING"),
        ('{"a": 1, "r": [{"b": true}]}\n{"a": 1.5}\n', JSON, "a:FLOAT r:RECORD"),
    ],
)
def test_autodetect(client, data, config, schema):
    load(client, data, autodetect=True, **config)
    assert " ".join(f"{field.name}:{field.field_type}" for field in client.get_table("p.d.u").schema) == schema


def test_data_frames(client):
    import pandas
    import pandas_gbq

    frame = pandas.DataFrame({"n": [1], "at": [MOMENT], "local": [MOMENT.replace(tzinfo=None)], "tags": [["a"]]})
    client.load_table_from_dataframe(frame, "p.d.u").result()
    assert query(client, "FROM d.u") == [(1, MOMENT, MOMENT.replace(tzinfo=None), ["a"])]
    assert client.query("FROM d.u").to_dataframe()["at"][0] == MOMENT
    for _ in range(2):
        pandas_gbq.to_gbq(frame[["n", "at"]], "made.w", "p", if_exists="append", progress_bar=False)
    assert pandas_gbq.read_gbq("SELECT SUM(n) AS n FROM made.w", "p", progress_bar_type=None).n[0] == 2


@pytest.mark.parametrize("file_format", ["CSV", "NEWLINE_DELIMITED_JSON", "PARQUET"])
def test_what_is_extracted_loads_back(client, fakes, file_format):
    fakes.gcs.put("gs://b/keep", b"")
    query(client, f"CREATE TABLE d.u AS SELECT *, TIMESTAMP '{MOMENT}' AS at_, NUMERIC '1.5' AS n, b'x' AS b FROM d.t")
    config = bigquery.ExtractJobConfig(destination_format=file_format, print_header=False)
    client.extract_table("p.d.u", "gs://b/part-*", job_config=config).result()
    assert fakes.gcs.keys("gs://b/part") == ["gs://b/part-000000000000"]
    config = bigquery.LoadJobConfig(source_format=file_format, schema=client.get_table("p.d.u").schema)
    client.load_table_from_uri("gs://b/part-*", "p.d.w", job_config=config).result()
    assert cells(fakes, "d.w") == cells(fakes, "d.u")


def test_files_through_sql(fakes):
    fakes.gcs.put("gs://b/in/day=2024-01-02/a.csv", "n\n1\n")
    fakes.bigquery.query("""
        CREATE EXTERNAL TABLE d.e (n INT64) WITH PARTITION COLUMNS
          OPTIONS (format = 'CSV', uris = ['gs://b/in/*'], skip_leading_rows = 1, hive_partition_uri_prefix = 'gs://b/in');
        EXPORT DATA OPTIONS (uri = 'gs://b/out/*.json', format = 'JSON') AS SELECT *, _FILE_NAME AS file FROM d.e;
        LOAD DATA OVERWRITE d.t FROM FILES (format = 'JSON', uris = ['gs://b/out/*'])""")
    exported = {"n": "1", "day": "2024-01-02", "file": "gs://b/in/day=2024-01-02/a.csv"}
    assert json.loads(fakes.gcs.get("gs://b/out/000000000000.json")) == exported
    assert cells(fakes, "d.t") == [(1, date(2024, 1, 2), exported["file"])]


def test_streaming_is_all_or_nothing_unless_told_otherwise(client, fakes):
    rows = [{"id": 4}, {"id": "x"}]
    assert [error["errors"][0]["reason"] for error in client.insert_rows_json("p.d.t", rows)] == ["stopped", "invalid"]
    assert len(client.insert_rows_json("p.d.t", rows, skip_invalid_rows=True)) == 1
    assert [row.id for row in client.list_rows("p.d.t", start_index=2)] == [3, 4]


def test_a_schema_may_grow_and_not_shrink(client, fakes):
    table = client.get_table("p.d.t")
    table.schema = [*table.schema, bigquery.SchemaField("day", "DATE")]
    grown = client.update_table(table, ["schema"])
    assert cells(fakes, "d.t")[0] == (1, "a", None)
    with pytest.raises(exceptions.PreconditionFailed):
        client.update_table(table, ["schema"])
    grown.schema = FIELDS
    with pytest.raises(exceptions.BadRequest, match="Field day is missing in new schema"):
        client.update_table(grown, ["schema"])


def test_views_and_routines_through_the_api(client):
    routine = bigquery.Routine("p.d.twice", type_="SCALAR_FUNCTION", language="SQL", body="x * 2")
    routine.arguments = [
        bigquery.RoutineArgument(name="x", data_type=bigquery.StandardSqlDataType(bigquery.StandardSqlTypeNames.INT64))
    ]
    routine = client.create_routine(routine)
    view = bigquery.Table("p.d.v")
    view.view_query = "SELECT d.twice(MAX(id)) AS n FROM d.t"
    client.create_table(view)
    routine.body = "x + x + 1"
    client.update_routine(routine, ["body"])
    assert query(client, "FROM d.v") == [(7,)]


def test_a_script_has_child_jobs_and_a_session_keeps_its_tables(client):
    job = client.query(
        "CREATE TEMP TABLE x AS FROM d.t; DELETE x WHERE id > 1", bigquery.QueryJobConfig(create_session=True)
    )
    assert [child.num_dml_affected_rows for child in client.list_jobs(parent_job=job)] == [2, None]
    session = [bigquery.ConnectionProperty("session_id", job.session_info.session_id)]
    assert query(client, "SELECT id FROM x", connection_properties=session) == [(1,)]


def test_fail_next_fails_one_job(client, fakes):
    fakes.bigquery.fail_next("no quota", reason="quotaExceeded")
    with pytest.raises(exceptions.Forbidden, match="no quota"):
        query(client, "SELECT 1")
    assert query(client, "SELECT 1") == [(1,)]


def test_a_jobs_fields_may_be_in_snake_case_and_its_labels_are_checked(client, fakes):
    destination = {"project_id": "p", "dataset_id": "d", "table_id": "u"}
    config = {"query": {"query": "SELECT 1 AS n", "use_legacy_sql": False, "destination_table": destination}}
    bigquery.QueryJob.from_api_repr(
        {"jobReference": {"projectId": "p", "jobId": "j"}, "configuration": config}, client
    )._begin()
    assert cells(fakes, "d.u") == [(1,)]
    with pytest.raises(exceptions.BadRequest, match='Label value "Data" has invalid characters'):
        query(client, "SELECT 1", labels={"team": "Data"})


@pytest.mark.parametrize(
    ("sql", "error"),
    [
        ("SELECT COUNT(*) FROM `p.d.t`", exceptions.BadRequest),
        ("SELECT n FROM d.v", exceptions.BadRequest),
        ("SELECT id / 2 FROM d.t", exceptions.MethodNotImplemented),
        ("SELECT id FROM d.t, d.t", exceptions.MethodNotImplemented),
    ],
)
def test_legacy_sql_is_run_only_where_the_dialects_agree(client, sql, error):
    query(client, "#standardSQL\nCREATE VIEW d.v AS SELECT 1 AS n", use_legacy_sql=True)
    assert query(client, "SELECT MAX(id) FROM [p:d.t] WHERE name IS NOT NULL", use_legacy_sql=True) == [(2,)]
    with pytest.raises(error):
        query(client, sql, use_legacy_sql=True)


def test_a_decorator_creates_a_table_whose_later_jobs_may_name_its_column(client, fakes):
    query(client, "SELECT DATE '2024-01-01' AS day", destination="p.d.u$20240101")
    assert client.list_partitions("p.d.u") == ["20240101"]
    config = {"time_partitioning": bigquery.TimePartitioning(field="day"), "write_disposition": "WRITE_TRUNCATE"}
    query(client, "SELECT DATE '2024-01-02' AS day", destination="p.d.u$20240102", **config)
    assert client.list_partitions("p.d.u") == ["20240101", "20240102"]


def test_each_file_of_a_wildcard_has_its_header_and_may_be_empty(client, fakes):
    for name, text in ("a", ""), ("b", "id,name\n1,x\n"), ("c", "id,name\n2,y\n"):
        fakes.gcs.put(f"gs://b/{name}.csv", text)
    client.load_table_from_uri("gs://b/*.csv", "p.d.u", job_config=bigquery.LoadJobConfig(autodetect=True)).result()
    assert fakes.bigquery.rows("d.u") == [{"id": 1, "name": "x"}, {"id": 2, "name": "y"}]
