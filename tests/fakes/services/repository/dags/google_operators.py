"""Each task returns what the test expects of it; those named `gap_*` must not count as run."""

import shutil
import subprocess
import sys
from datetime import datetime
from pathlib import Path

from airflow import DAG
from airflow.decorators import task
from airflow.models.baseoperator import chain
from airflow.providers.google.cloud.hooks.gcs import GCSHook
from airflow.providers.google.cloud.operators import gcs
from airflow.providers.google.cloud.sensors import gcs as sensors
from airflow.providers.google.cloud.transfers.gcs_to_gcs import GCSToGCSOperator
from airflow.providers.google.cloud.transfers.gcs_to_local import GCSToLocalFilesystemOperator
from airflow.providers.google.cloud.transfers.local_to_gcs import LocalFilesystemToGCSOperator

PEOPLE = "in/people.csv"
ACCOUNT = "loader@p.iam.gserviceaccount.com"


@task
def hook():
    storage = GCSHook(gcp_conn_id="keyed", impersonation_chain=[ACCOUNT])
    storage.upload("work", "packed.gz", data="text", gzip=True, metadata={"a": "1"})
    storage.compose("work", ["copy/people.csv", "up/people.csv"], "both.csv")
    with storage.provide_file(object_url="gs://work/both.csv") as file:
        return len(Path(file.name).read_text().splitlines()), storage.get_metadata("work", "packed.gz")


@task
def in_a_subprocess():
    code = f"""
import google.auth.transport.requests
from google.cloud import storage
credentials, project = google.auth.default()
credentials.refresh(google.auth.transport.requests.Request())
print(project, storage.Client().bucket("lake").get_blob("{PEOPLE}").size)
"""
    return subprocess.check_output([sys.executable, "-c", code], text=True).split()


with DAG("google_operators", start_date=datetime(2024, 1, 1), schedule=None):
    chain(
        gcs.GCSCreateBucketOperator(task_id="create", bucket_name="work", location="EU", labels={"a": "b"}),
        GCSToGCSOperator(
            task_id="copy",
            source_bucket="lake",
            source_objects=["in/"],
            match_glob="**/*.csv",
            destination_bucket="work",
            destination_object="copy/",
            impersonation_chain=ACCOUNT,
        ),
        GCSToLocalFilesystemOperator(task_id="download", bucket="lake", object_name=PEOPLE, filename="/tmp/people.csv"),
        LocalFilesystemToGCSOperator(task_id="upload", src="/tmp/people.csv", dst="up/", bucket="work"),
        gcs.GCSFileTransformOperator(
            task_id="transform",
            source_bucket="lake",
            source_object=PEOPLE,
            destination_bucket="work",
            destination_object="transformed.csv",
            transform_script=[shutil.which("cp")],
        ),
        gcs.GCSSynchronizeBucketsOperator(
            task_id="synchronise", source_bucket="lake", destination_bucket="work", destination_object="mirror"
        ),
        gcs.GCSBucketCreateAclEntryOperator(task_id="bucket_acl", bucket="work", entity="allUsers", role="READER"),
        gcs.GCSObjectCreateAclEntryOperator(
            task_id="object_acl", bucket="lake", object_name=PEOPLE, entity="allUsers", role="READER"
        ),
        hook(),
        gcs.GCSDeleteObjectsOperator(task_id="delete", bucket_name="work", prefix="copy/"),
        gcs.GCSListObjectsOperator(task_id="list", bucket="work", match_glob="**/*.csv"),
        gcs.GCSDeleteBucketOperator(task_id="drop", bucket_name="work"),
    )
    in_a_subprocess()
    for deferrable in (False, True):
        options = {"bucket": "lake", "deferrable": deferrable}
        sensors.GCSObjectExistenceSensor(task_id=f"exists_{deferrable}", object=PEOPLE, **options)
        sensors.GCSObjectsWithPrefixExistenceSensor(task_id=f"prefix_{deferrable}", prefix="in/", **options)
        sensors.GCSObjectUpdateSensor(
            task_id=f"updated_{deferrable}", object=PEOPLE, ts_func=lambda _: datetime(2020, 1, 1), **options
        )
        sensors.GCSObjectExistenceSensor(task_id=f"gap_exists_{deferrable}", object="absent.csv", **options)
        sensors.GCSObjectsWithPrefixExistenceSensor(task_id=f"gap_prefix_{deferrable}", prefix="absent/", **options)
    GCSToLocalFilesystemOperator(task_id="gap_download", bucket="lake", object_name="absent.csv", filename="a.csv")
