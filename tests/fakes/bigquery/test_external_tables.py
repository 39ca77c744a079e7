import json
from datetime import date

import pytest
from google.api_core import exceptions
from google.cloud import bigquery
from support.bigquery_calls import cells, parquet, query

from dagtest.fakes.bigquery.errors import BigQueryError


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


def test_only_an_external_table_may_require_a_filter_on_hive_keys(client, fakes):
    fakes.gcs.put("gs://b/in/day=2024-01-02/a.parquet", parquet(n=[1]))
    hive = {"mode": "AUTO", "sourceUriPrefix": "gs://b/in", "requirePartitionFilter": True}
    files = {"sourceFormat": "PARQUET", "sourceUris": ["gs://b/in/*"], "hivePartitioningOptions": hive}
    table = bigquery.Table("p.d.e")
    table.external_data_configuration = bigquery.ExternalConfig.from_api_repr(files)
    client.create_table(table)
    assert query(client, "SELECT n FROM d.e WHERE day = '2024-01-02'") == [(1,)]
    with pytest.raises(exceptions.BadRequest, match=r"without a filter over column\(s\) 'day'"):
        query(client, "SELECT n FROM d.e")
    with pytest.raises(exceptions.BadRequest, match="requirePartitionFilter"):
        client.load_table_from_uri(
            "gs://b/in/*", "p.d.u", job_config=bigquery.LoadJobConfig.from_api_repr({"load": files})
        ).result()


def test_an_external_table_may_require_a_filter_on_its_hive_keys(fakes):
    fakes.gcs.put("gs://b/in/day=1/a.csv", "7\n")
    fakes.bigquery.query("""
        CREATE EXTERNAL TABLE d.e (id INT64) WITH PARTITION COLUMNS OPTIONS (
          format = 'CSV', uris = ['gs://b/in/*'],
          hive_partition_uri_prefix = 'gs://b/in', require_hive_partition_filter = TRUE)""")
    assert fakes.bigquery.query("SELECT id FROM d.e WHERE day = 1") == [{"id": 7}]
    with pytest.raises(BigQueryError, match="without a filter over column"):
        fakes.bigquery.query("SELECT id FROM d.e")


def test_an_external_table_that_a_task_makes_is_read_once(client, fakes):
    create = "CREATE EXTERNAL TABLE d.{0} (n INT64) OPTIONS (format = 'CSV', uris = ['gs://b/{0}/*'])"
    fakes.gcs.put("gs://b/words/a.csv", "seven\n")
    with fakes.task() as activity:
        query(client, create.format("empty"))
        with pytest.raises(exceptions.BadRequest, match=r"no query can read it.*seven"):
            query(client, create.format("words"))
    assert activity.missing == ["gs://b/empty/*"]


@pytest.mark.parametrize(("default", "runs"), [(None, True), (False, True), (True, False)])
def test_a_job_that_names_no_dialect_gets_the_projects_default(client, fakes, monkeypatch, default, runs):
    monkeypatch.setattr(fakes.stage, "legacy_sql", default)
    # The client's own methods always name one.
    configuration = {"query": {"query": "SELECT id FROM `p.d.t`"}}
    reference = {"projectId": "p", "jobId": "job"}
    job = bigquery.QueryJob.from_api_repr({"jobReference": reference, "configuration": configuration}, client)
    job._begin()
    assert (job.exception() is None) == runs
