"""What kind of service a connection id stands for."""

import json
import re
from collections.abc import Mapping
from typing import Any

from dagtest.model.settings import Settings
from dagtest.repo.airflowignore import walk

# Those of Airflow's default ids that the words below would get wrong or miss.
_DEFAULT_IDS = {"airflow_db": "mysql", "emr_default": "emr", "fs_default": "fs"}

# In order of precedence: `aws_redshift` and `postgres_redshift` are Redshift.
_WORDS = {
    "redshift": "redshift",
    "mysql": "mysql",
    "mariadb": "mysql",
    "postgres": "postgres",
    "postgresql": "postgres",
    "pg": "postgres",
    "snowflake": "snowflake",
    "mssql": "mssql",
    "oracle": "oracle",
    "sqlite": "sqlite",
    "trino": "trino",
    "presto": "presto",
    "databricks": "databricks",
    "bigquery": "gcpbigquery",
    "bq": "gcpbigquery",
    "google": "google_cloud_platform",
    "gcp": "google_cloud_platform",
    "gcs": "google_cloud_platform",
    "aws": "aws",
    "s3": "aws",
    "slack": "slack",
    "smtp": "smtp",
    "sftp": "sftp",
    "ssh": "ssh",
    "kubernetes": "kubernetes",
    "http": "http",
}
_DATABASE_TYPES = tuple(_WORDS.values())[: list(_WORDS).index("google")]
_REDSHIFT_PORT = 5439


def connection_type(conn_id: str, supplied: Mapping[str, Any] | None, hook_type: str | None = None) -> str | None:
    """Take the type from the fixtures, the hook that asks, Airflow's default ids, or else the words of the id."""
    if supplied and supplied.get("conn_type"):
        return str(supplied["conn_type"])
    return hook_type or _DEFAULT_IDS.get(conn_id) or _named_type(conn_id)


def service_type(conn_id: str, conn_type: str, supplied: Mapping[str, Any] | None) -> str:
    """Return the type of what answers at the other end, as a Postgres connection often leads to Redshift."""
    fields = supplied or {}
    is_redshift = (
        _named_type(conn_id) == "redshift"
        or "redshift" in (fields.get("host") or "")
        or fields.get("port") == _REDSHIFT_PORT
        or (fields.get("extra") or {}).get("redshift")
    )
    return "redshift" if conn_type == "postgres" and is_redshift else conn_type


def parse_connection(text: str) -> dict[str, Any]:
    """Read a URI or JSON as Airflow does."""
    from airflow.models.connection import Connection

    parsed = Connection.from_json(text) if text.lstrip().startswith("{") else Connection(uri=text)
    fields = {name: getattr(parsed, name) for name in ("conn_type", "host", "schema", "login", "password", "port")}
    return fields | {"extra": json.loads(parsed.extra or "{}")}


def type_in_repository(conn_id: str, settings: Settings) -> str | None:
    """Take the type from a hook, or an argument such as `postgres_conn_id`, that is given this id in any file."""
    quoted = rf"""['"]{re.escape(conn_id)}['"]"""
    texts = _sources(settings)
    constants = {
        name for text in texts for name in re.findall(rf"^(\w+)\s*(?::\s*str\s*)?=\s*{quoted}", text, re.MULTILINE)
    }
    given = "|".join([quoted, *(rf"(?:\w+\.)*{name}\b" for name in constants)])
    use = re.compile(rf"(?:(\w+)Hook\(\s*(?:\w+\s*=\s*)?|(\w+)_conn_id\s*=\s*)(?:{given})")
    words = (hook or argument for text in texts for hook, argument in use.findall(text))
    return next(filter(None, map(_named_type, words)), None)


def only_database(settings: Settings) -> str | None:
    """The one kind of database whose provider the repository imports, if there is just one."""
    providers = {name for text in _sources(settings) for name in re.findall(r"airflow\.providers\.([\w.]+)", text)}
    kinds = set(filter(_DATABASE_TYPES.__contains__, map(_named_type, providers)))
    return kinds.pop() if len(kinds) == 1 and kinds <= {"mysql", "postgres", "redshift"} else None


def _sources(settings: Settings) -> list[str]:
    folders = map(settings.path, settings.import_roots)
    files = sorted({folder / path for folder in folders for path in walk(folder, None) if str(path).endswith(".py")})
    return [file.read_text(errors="replace") for file in files]


def _named_type(conn_id: str) -> str | None:
    words = set(re.findall(r"s3|[a-z]+", conn_id.lower()))
    return next((conn_type for word, conn_type in _WORDS.items() if word in words), None)
