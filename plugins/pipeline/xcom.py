"""For `[core] xcom_backend`: lets tasks pass bytes, dates and DataFrames, and stages large values in GCS."""

import json
import os
from types import SimpleNamespace
from typing import Any

from airflow import __version__ as airflow_version

from pipeline.errors import ConfigError
from pipeline.values import TAG, pack, unpack

AIRFLOW_2 = airflow_version.startswith("2.")

if AIRFLOW_2:
    from airflow.models.xcom import BaseXCom
else:
    from airflow.sdk.bases.xcom import BaseXCom

MAX_INLINE_BYTES = 48 * 1024
# Airflow 3's scheduler reads a branch's choice from its database, without this backend.
BRANCH_KEY = "skipmixin_key"


class SagaXComBackend(BaseXCom):
    @staticmethod
    def serialize_value(
        value: Any,
        *,
        key: str | None = None,
        task_id: str | None = None,
        dag_id: str | None = None,
        run_id: str | None = None,
        map_index: int | None = None,
    ) -> Any:
        stored = BaseXCom.serialize_value(pack(value))
        payload = stored if AIRFLOW_2 else json.dumps(stored).encode()
        if len(payload) <= MAX_INLINE_BYTES or key == BRANCH_KEY:
            return stored
        bucket, name = _staging_bucket(), f"xcom/{dag_id}/{run_id}/{task_id}/{map_index}/{key}.json"
        _blob(bucket, name).upload_from_string(payload, content_type="application/json")
        return BaseXCom.serialize_value({TAG: "gcs", "bucket": bucket, "name": name})

    @staticmethod
    def deserialize_value(result: Any) -> Any:
        value = BaseXCom.deserialize_value(result)
        if isinstance(value, dict) and value.get(TAG) == "gcs":
            payload = _blob(value["bucket"], value["name"]).download_as_bytes()
            value = BaseXCom.deserialize_value(SimpleNamespace(value=payload if AIRFLOW_2 else json.loads(payload)))
        return unpack(value)


def _staging_bucket() -> str:
    # Bucket names are global, so a guessed one could be a stranger's. Cloud Composer sets GCS_BUCKET to its own.
    bucket = os.environ.get("SAGA_XCOM_BUCKET") or os.environ.get("GCS_BUCKET")
    if not bucket:
        raise ConfigError(f"a value above {MAX_INLINE_BYTES // 1024} KB is staged in GCS; set SAGA_XCOM_BUCKET")
    return bucket


def _blob(bucket: str, name: str) -> Any:
    from google.cloud.storage import Client

    return Client().bucket(bucket).blob(name)
