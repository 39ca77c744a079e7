"""Collects the SQL that one rendered operator would send, and the tables and objects that it names."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dagtest.inspect.site import Site
from dagtest.inspect.values import as_list, dig, known
from dagtest.load.session import AirflowSession
from dagtest.model.code import Gap, Misuse
from dagtest.model.dags import Task
from dagtest.model.settings import Environment
from dagtest.model.sql import MADE_UP, SqlText, TableChange
from dagtest.model.tables import Access, Column, Mode

# sqlglot's names, where they are not the connection's type.
_DIALECTS = {
    "google_cloud_platform": "bigquery", "gcpbigquery": "bigquery", "mssql": "tsql", "hiveserver2": "hive",
    "hive_cli": "hive", "spark_sql": "spark",
}  # fmt: skip
_SAME_NAME = ("mysql", "postgres", "redshift", "snowflake", "oracle", "sqlite", "trino", "presto", "databricks",
              "athena", "teradata", "exasol", "drill", "druid", "clickhouse", "duckdb")  # fmt: skip


@dataclass
class Usage:
    session: AirflowSession
    env: Environment
    operator: Any
    site: Site
    facts: Task
    conn_ids: set[str]
    """The database connections of the whole DAG."""

    def get(self, *path: str) -> Any:
        return dig(self.operator, *path)

    def sql(self, field: str, value: Any, dialect: str | None, **how: Any) -> None:
        """Add a field's statement, or its list of them."""
        for text in as_list(value):
            if text == MADE_UP or not isinstance(text, str):
                if not self.facts.template_faults and not self.facts.gaps:
                    self.gap(field, f"the SQL of {field} is known only when the task runs; try `dagtest run`")
            elif text.strip():
                self.facts.sql.append(SqlText(text=text, dialect=dialect, lines=self.site.columns(text, field), **how))

    def database_sql(self, field: str, conn_id: Any, hook_type: str | None = None, **how: Any) -> None:
        """Add SQL that goes through a connection, whose type gives the dialect."""
        conn_id = conn_id if known(conn_id) else ""
        driver = self.session.connection_type(conn_id, self.env, hook_type)
        service = self.session.service_type(conn_id, self.env, hook_type) or ""
        dialect = service if service in _SAME_NAME else _DIALECTS.get(service)
        connection = self.env.connections.get(conn_id, {})
        if dialect == "bigquery":
            how = {"project": self.project(conn_id)}
        else:
            how |= {"driver": driver if driver != dialect else None, "server": self.server(conn_id)}
            how["namespace"] = (self.get("database") or connection.get("schema")) if dialect == "mysql" else None
        self.sql(field, self.get(*field.split(".")), dialect, **how)

    def server(self, conn_id: Any) -> str | None:
        """A MySQL table's name holds its database; another engine's does not."""
        connection = self.env.connections.get(conn_id, {}) if known(conn_id) else {}
        database = None if connection.get("conn_type") == "mysql" else self.get("database") or connection.get("schema")
        host, port = connection.get("host"), connection.get("port")
        if host:
            return f"{host}:{port or ''}/{database or ''}"
        return f"{conn_id} of {self.env.name}" if known(conn_id) and self._has_rival(conn_id) else None

    def _has_rival(self, conn_id: str) -> bool:
        """Whether the DAG has another connection of its kind, which may well lead to another database."""
        kind = self.session.service_type(conn_id, self.env)
        others = self.conn_ids - {conn_id}
        return any(self.session.service_type(other, self.env) in (kind, None) or not kind for other in others)

    def project(self, conn_id: Any = None) -> str | None:
        """The Google project of names that give none."""
        if self.get("project_id"):
            return str(self.get("project_id"))
        extra = dig(self.env.connections.get(conn_id or self.get("gcp_conn_id")), "extra") or {}
        named = extra.get("project") or extra.get("extra__google_cloud_platform__project")
        return named or self.env.environ.get("GOOGLE_CLOUD_PROJECT")

    def access(self, field: str, uri: str | None, mode: Mode, **how: Any) -> Access | None:
        if uri is None or not known(uri) or "*" in uri:
            return None
        partition = None
        if uri.startswith("bigquery://"):
            uri, _, partition = uri.partition("$")
            if re.fullmatch(r"\d{4}-\d\d-\d\d", partition):
                self.refuse(field, "BigQuery takes no dashes in the partition after $; use ds_nodash", near="$")
        return Access(uri, mode, self.site.argument(field), partition=partition or None, **how)

    def touch(self, field: str, uri: str | None, mode: Mode, **how: Any) -> None:
        if access := self.access(field, uri, mode, **how):
            self.facts.declared.append(access)

    def change(
        self, field: str, uri: str | None, mode: Mode, columns: Sequence[Column] | None = None, like: str | None = None
    ) -> None:
        """A write that may give a table another schema."""
        if access := self.access(field, uri, mode):
            self.facts.declared.append(access)
            self.facts.changes.append(TableChange(access, list(columns) if columns else None, like))

    def refuse(self, field: str, reason: str, near: str = "") -> None:
        """The operator, or its service, would refuse an argument. `near` is a text to point at."""
        location = self.site.holding(near, field) if near else self.site.argument(field)
        self.facts.misuses.append(Misuse("argument", location, field, reason))

    def gap(self, field: str, reason: str) -> None:
        self.facts.gaps.append(Gap(self.site.argument(field), reason))


def object_uri(scheme: str, bucket: Any, key: Any) -> str | None:
    if isinstance(key, str) and key.startswith(f"{scheme}://"):
        return key
    return f"{scheme}://{bucket.removeprefix(f'{scheme}://')}/{key}" if known(bucket) and known(key) else None
