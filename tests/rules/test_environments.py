"""What each environment may write, through every kind of operator."""

import pytest
from support.repos import settings_of

from dagtest import api

SETTINGS = """
bigquery-legacy-sql = false
[environments.dev]
connections.google_cloud_default = { conn_type = "google_cloud_platform", extra = { project = "acme-dev" } }
owns = ["bigquery://acme-dev.*", "gs://shared/*", "gs://lake/dev/*"]
[environments.prod]
production = true
connections.google_cloud_default = { conn_type = "google_cloud_platform", extra = { project = "acme-prod" } }
owns = ["bigquery://acme-prod.*", "gs://shared/*", "gs://lake/*", "gs://mixed/prod/*", "s3://lake/*"]
"""
IMPORTS = """
from airflow import DAG
from airflow.providers.amazon.aws.operators.s3 import *
from airflow.providers.google.cloud.operators.bigquery import *
from airflow.providers.google.cloud.operators.gcs import *
from airflow.providers.google.cloud.transfers.gcs_to_bigquery import *
from airflow.providers.google.cloud.transfers.gcs_to_gcs import *
"""
PRODUCTION, OTHER = "writes-production", "writes-other-environment"
LOAD = 'bucket="in", source_objects="a", project_id="acme-prod", destination_project_dataset_table='
CASES = [
    ("GCSDeleteObjectsOperator", 'bucket_name="lake", prefix="in/"', PRODUCTION),
    ("GCSDeleteObjectsOperator", 'bucket_name="lake", prefix="dev/in/"', OTHER),
    ("GCSDeleteObjectsOperator", 'bucket_name="mixed", prefix="p"', PRODUCTION),
    ("GCSDeleteBucketOperator", 'bucket_name="mixed"', PRODUCTION),
    ("GCSSynchronizeBucketsOperator", 'source_bucket="in", destination_bucket="lake"', PRODUCTION),
    ("GCSSynchronizeBucketsOperator", 'source_bucket="lake", destination_bucket="shared"', None),
    ("GCSToGCSOperator", 'source_bucket="lake", source_objects=["a/*"], move_object=True', PRODUCTION),
    ("GCSListObjectsOperator", 'bucket="lake"', None),
    ("S3DeleteObjectsOperator", 'bucket="lake", prefix="in/"', PRODUCTION),
    ("S3DeleteBucketOperator", 'bucket_name="lake"', PRODUCTION),
    ("BigQueryDeleteDatasetOperator", 'project_id="acme-prod", dataset_id="d"', PRODUCTION),
    ("BigQueryDeleteDatasetOperator", 'dataset_id="e"', None),
    ("BigQueryInsertJobOperator", 'configuration={"query": {"query": "TRUNCATE TABLE `acme-dev.d.t`"}}', OTHER),
    ("GCSToBigQueryOperator", LOAD + '"f.t"', None),
    ("GCSToBigQueryOperator", LOAD + '"acme-prod.g.t"', PRODUCTION),
]


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    dags = "".join(
        f"with DAG('d{index}', schedule=None):\n    {operator}(task_id='t', {arguments})\n"
        for index, (operator, arguments, _) in enumerate(CASES)
    )
    settings = settings_of(tmp_path_factory.mktemp("owners"), {"dagtest.toml": SETTINGS, "dags/a.py": IMPORTS + dags})
    return api.check(settings, cache=False).findings


@pytest.mark.parametrize("index", range(len(CASES)), ids=lambda index: f"{index}-{CASES[index][0]}")
def test_a_write_into_what_another_environment_owns_is_found(findings, index):
    assert [finding.rule for finding in findings if finding.dag == f"d{index}"] == list(filter(None, CASES[index][2:]))
