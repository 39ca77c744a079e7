"""Query jobs, through Google's own client."""

from datetime import date, time, timedelta
from decimal import Decimal

import pytest
from google.api_core import exceptions
from google.cloud import bigquery
from support.bigquery_calls import MOMENT, cells, query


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
        (
            "SELECT 9 AS id",
            ADD | {"schema_update_options": ["ALLOW_FIELD_ADD"]},
            "Invalid value for schemaUpdateOptions",
        ),
        ("SELECT 9 AS id", ADD | {"priority": "FAST"}, "Invalid value for priority"),
        ("SELECT 'x' AS id", ADD, "has changed type from INTEGER to STRING"),
        ("SELECT 1 AS a, 2 AS a", {"write_disposition": "WRITE_TRUNCATE"}, "Duplicate column names"),
        ("DELETE d.t WHERE TRUE", {}, "Cannot set destination table in jobs with DML"),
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


@pytest.mark.parametrize(
    ("sql", "config", "refusal"),
    [
        ("DELETE d.t WHERE TRUE", {"write_disposition": "WRITE_TRUNCATE"}, "write disposition in jobs with DML"),
        ("DROP TABLE d.t", {"create_disposition": "CREATE_NEVER"}, "create disposition in jobs with DDL"),
        ("DROP TABLE d.t; SELECT 1", {"write_disposition": "WRITE_APPEND"}, "cannot be set for scripts"),
    ],
)
def test_only_a_query_takes_dispositions(client, fakes, sql, config, refusal):
    with pytest.raises(exceptions.BadRequest, match=refusal):
        query(client, sql, **config)
    assert len(cells(fakes, "d.t")) == 3


def test_of_a_list_of_queries_only_the_first_runs(client, fakes):
    config = {"query": {"query": ["DELETE d.t WHERE id = 1", "DELETE d.t WHERE id = 2"], "useLegacySql": False}}
    with fakes.task() as activity:
        job = bigquery.QueryJob.from_api_repr({"jobReference": {"projectId": "p"}, "configuration": config}, client)
        job.result()
    assert [row[0] for row in cells(fakes, "d.t")] == [2, 3]
    assert "only the first" in activity.notes[0]


def test_a_job_reports_what_clients_compute_with(client):
    job = client.query("UPDATE d.t SET name = 'x' WHERE id > 1")
    job.result()
    assert (job.destination.table_id, job.num_dml_affected_rows, job.slot_millis > 0) == ("t", 2, True)
    assert [one.job_id for one in client.list_jobs(min_creation_time=job.created)] == [job.job_id]
    assert list(client.list_jobs(min_creation_time=job.created + timedelta(seconds=1))) == []


def test_a_script_may_answer_with_its_first_select(client):
    options = bigquery.ScriptOptions(key_result_statement="FIRST_SELECT")
    assert query(client, "SELECT 1; SELECT 2", script_options=options) == [(1,)]


@pytest.mark.parametrize(
    ("ran_in", "asked_in", "is_found"),
    [
        ("EU", None, True),
        ("EU", "US", False),
        ("us-east1", None, False),
        ("us-east1", "US-EAST1", True),
        (None, "EU", True),
    ],
)
def test_asking_for_a_job_in_another_location_is_noted(client, fakes, ran_in, asked_in, is_found):
    job_id = client.query("SELECT 1", location=ran_in).job_id
    with fakes.task() as activity:
        assert client.get_job(job_id, location=asked_in).state == "DONE"
    assert (not activity.notes) == is_found


def test_a_job_sees_only_the_datasets_of_its_location(client):
    query(client, "CREATE SCHEMA eu OPTIONS (location = 'EU'); CREATE TABLE eu.t AS FROM d.t")
    query(client, "CREATE SCHEMA us OPTIONS (location = 'US')")
    assert client.query("FROM eu.t").location == "EU"
    assert client.query("FROM eu.t, d.t AS other", location="eu").result().total_rows == 9
    with pytest.raises(exceptions.NotFound, match="p:eu was not found in location US"):
        client.query("FROM eu.t", location="US").result()
    with pytest.raises(exceptions.NotFound, match="was not found in location"):
        query(client, "CREATE TABLE us.t AS FROM eu.t")


def test_a_guessed_type_is_not_held_against_a_task(client, fakes):
    fakes.bigquery.load("p.d.u", [{"price": 1}])
    with fakes.task() as activity, pytest.raises(exceptions.BadRequest):
        query(client, "SELECT 1.5 AS price", destination="p.d.u", write_disposition="WRITE_APPEND")
    assert str(activity.gaps[0]).endswith("add fixtures/bigquery/p/d/u.schema.json")
