"""The Google provider's operators, unmodified, each as a task of one DAG."""

# ruff: noqa: E501

import pytest
from support.engine import Bench, by_name, dag_source

FILES = {
    "fixtures/bigquery/p/d/t.csv": "id,name,day\n1,a,2024-01-01\n2,b,2024-01-02\n",
    "fixtures/bigquery/p/d/t.sql": "CREATE TABLE t (id INT64, name STRING, day DATE) PARTITION BY day",
    "fixtures/bigquery/p/d/plain.csv": "name\na\n",
    "fixtures/bigquery/p/d/stream.csv": "id\n1\n",
    "fixtures/gcs/b/in/rows.csv": "id,name\n7,x\n8,y\n",
}
PRELUDE = """
from airflow.providers.google.cloud.hooks.bigquery import BigQueryHook
from airflow.providers.google.cloud.operators import bigquery as bq
from airflow.providers.google.cloud.sensors import bigquery as sensors
from airflow.providers.google.cloud.transfers.bigquery_to_bigquery import BigQueryToBigQueryOperator
from airflow.providers.google.cloud.transfers.bigquery_to_gcs import BigQueryToGCSOperator
from airflow.providers.google.cloud.transfers.gcs_to_bigquery import GCSToBigQueryOperator
T = dict(project_id="p", dataset_id="d", table_id="t")
NEW = dict(use_legacy_sql=False)
FIELDS = [{"name": "id", "type": "INT64"}, {"name": "name", "type": "STRING"}]
def job(sql, task_id, deferrable=False, **more):
    config = {"query": {"query": sql, "useLegacySql": False, **more}}
    return bq.BigQueryInsertJobOperator(task_id=task_id, configuration=config, deferrable=deferrable)
def hook(use, task_id):
    return PythonOperator(task_id=task_id, python_callable=lambda: use(BigQueryHook(location="US", **NEW)))
"""
SUCCESS = "success"
# By task: its operator and arguments, its state, and its return value or words in its reason.
TASKS = {
    "query": ("job('CREATE TABLE IF NOT EXISTS out.a AS FROM d.t'", SUCCESS, None),
    "invalid": ("job('SELECT nme FROM d.t'", "failed", "Unrecognized name: nme"),
    "missing": ("job('SELECT * FROM d.other'", "not_run", "fixtures/bigquery/p/d/other.csv"),
    "geography": ("job('SELECT ST_GEOGPOINT(1, 2)'", "not_run", "st_geogpoint"),
    "unpartitioned": ("job('SELECT _PARTITIONTIME FROM d.plain'", "not_run", "bigquery/p/d/plain.sql"),
    "check": ("bq.BigQueryCheckOperator(sql='SELECT COUNT(*) FROM d.t', **NEW", SUCCESS, None),
    "check_fails": ("bq.BigQueryCheckOperator(sql='SELECT COUNT(*) = 0 FROM d.t', **NEW", "failed", "Test failed"),
    "check_legacy": ("bq.BigQueryCheckOperator(sql='SELECT COUNT(*) FROM [p:d.plain]', use_legacy_sql=True", SUCCESS, None),
    "value": ("bq.BigQueryValueCheckOperator(sql='SELECT SUM(id) FROM d.t', pass_value=3, **NEW", SUCCESS, None),
    "get_data": ("bq.BigQueryGetDataOperator(**T | {'table_id': 'plain'}, max_results=1, as_dict=True, **NEW", SUCCESS, [{"name": "a"}]),
    "exists": ("sensors.BigQueryTableExistenceSensor(**T", SUCCESS, None),
    "partition": ("sensors.BigQueryTablePartitionExistenceSensor(**T, partition_id='20240102'", SUCCESS, None),
    "extract": ("BigQueryToGCSOperator(source_project_dataset_table='p.d.t', destination_cloud_storage_uris=['gs://b/t-*.csv']", SUCCESS, None),
    "load": ("GCSToBigQueryOperator(bucket='b', source_objects=['in/*.csv'], destination_project_dataset_table='p.out.b', write_disposition='WRITE_TRUNCATE', max_id_key='id'", SUCCESS, None),
}  # fmt: skip
DEFERRED = {f"deferred_{name}": (f"{call}, deferrable=True", *rest) for name, (call, *rest) in TASKS.items()}
TASKS |= DEFERRED | {
    "columns": ("bq.BigQueryColumnCheckOperator(table='d.t', column_mapping={'id': {'min': {'equal_to': 1}}}, **NEW", SUCCESS, None),
    "table_check": ("bq.BigQueryTableCheckOperator(table='d.t', checks={'n': {'check_statement': 'COUNT(*) = 2'}}, **NEW", SUCCESS, None),
    "dataset": ("bq.BigQueryCreateEmptyDatasetOperator(dataset_id='made'", SUCCESS, None),
    "get_dataset": ("bq.BigQueryGetDatasetOperator(dataset_id='d'", SUCCESS, None),
    "list_tables": ("bq.BigQueryGetDatasetTablesOperator(dataset_id='d'", SUCCESS, None),
    "update_dataset": ("bq.BigQueryUpdateDatasetOperator(dataset_id='d', dataset_resource={'description': 'x'}", SUCCESS, None),
    "create": ("bq.BigQueryCreateTableOperator(dataset_id='out', table_id='c', table_resource={'schema': {'fields': FIELDS}}", SUCCESS, None),
    "upsert": ("bq.BigQueryUpsertTableOperator(dataset_id='d', table_resource={'tableReference': {'tableId': 'u'}}", SUCCESS, None),
    "update": ("bq.BigQueryUpdateTableOperator(**T, fields=['description'], table_resource={'description': 'x'}", SUCCESS, None),
    "schema": ("bq.BigQueryUpdateTableSchemaOperator(**T, schema_fields_updates=[{'name': 'id', 'description': 'x'}]", SUCCESS, None),
    "delete": ("bq.BigQueryDeleteTableOperator(deletion_dataset_table='p.d.gone', ignore_if_missing=True", SUCCESS, None),
    "copy": ("BigQueryToBigQueryOperator(source_project_dataset_tables='p.d.t', destination_project_dataset_table='p.out.d'", SUCCESS, None),
    "external": ("GCSToBigQueryOperator(bucket='b', source_objects=['in/rows.csv'], destination_project_dataset_table='p.out.e', external_table=True", SUCCESS, None),
    "interval": ("bq.BigQueryIntervalCheckOperator(table='d.t', metrics_thresholds={'COUNT(*)': 2}, date_filter_column='day', days_back=-1, **NEW", SUCCESS, None),
    "impersonated": ("bq.BigQueryCheckOperator(sql='SELECT 1', impersonation_chain='a@p.iam.gserviceaccount.com', **NEW", SUCCESS, None),
    "absent": ("sensors.BigQueryTableExistenceSensor(**T | {'table_id': 'absent'}", "not_run", "fixtures/bigquery/p/d/absent.csv"),
    "cursor": ("hook(lambda h: h.run('SELECT %(n)s', parameters={'n': 4}, handler=lambda cursor: cursor.fetchall())", SUCCESS, [[4]]),
    "records": ("hook(lambda h: h.get_records('SELECT id FROM d.t WHERE id = 2')", SUCCESS, [[2]]),
    "frame": ("hook(lambda h: int(h.get_df('SELECT id FROM d.t').id.sum())", SUCCESS, 3),
    "stream": ("hook(lambda h: h.insert_all(rows=[{'id': 5}], fail_on_error=True, **T | {'table_id': 'stream'})", SUCCESS, None),
}  # fmt: skip


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    body = "\n".join(f"{call}, task_id={name!r})" for name, (call, _, _) in TASKS.items())
    with Bench(tmp_path_factory.mktemp("operators"), FILES) as bench:
        loaded = bench.load(dag_source(PRELUDE + body))
        assert not loaded.errors, loaded.errors
        yield by_name(bench.run_dag(loaded.dags[0], date="2024-01-02"))


@pytest.mark.parametrize("name", TASKS)
def test_operator(results, name):
    (_, state, expected), result = TASKS[name], results[name]
    assert result.state == state, result.reason
    if state != SUCCESS:
        assert expected in f"{result.reason}; {result.remedy}"
    elif expected:
        assert result.return_value == expected


def test_a_task_reports_its_reads_and_writes(results):
    touches = [(touch.uri, touch.mode, touch.rows, touch.added) for touch in results["query"].touches]
    assert touches == [("bigquery://p.d.t", "read", 2, 0), ("bigquery://p.out.a", "create", 2, 2)]
