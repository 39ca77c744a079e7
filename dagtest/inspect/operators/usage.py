"""Collects the SQL that one rendered operator would send, and the tables and objects that it names."""

import re
from dataclasses import dataclass
from typing import Any

from dagtest.airflow.providers import uses_psycopg3
from dagtest.inspect.scope import FileScope
from dagtest.inspect.site import Site
from dagtest.inspect.values import as_list, dig, known
from dagtest.load.session import AirflowSession
from dagtest.model.code import TRY_RUN, Gap, Misuse
from dagtest.model.dags import Task
from dagtest.model.findings import Location
from dagtest.model.obstacles import Cause
from dagtest.model.settings import Environment
from dagtest.model.sql import MADE_UP, SqlText, TableChange
from dagtest.model.tables import Access, Mode

# sqlglot's names, where they are not the connection's type.
_DIALECTS = {
    "google_cloud_platform": "bigquery", "gcpbigquery": "bigquery", "mssql": "tsql", "hiveserver2": "hive",
    "hive_cli": "hive", "spark_sql": "spark",
}  # fmt: skip
_SAME_NAME = ("mysql", "postgres", "redshift", "snowflake", "oracle", "sqlite", "trino", "presto", "databricks",
              "athena", "teradata", "exasol", "drill", "druid", "clickhouse", "duckdb")  # fmt: skip
_HOOK_PARAMETERS = ("hook_params", "sql_hook_params", "source_hook_params", "destination_hook_params")


@dataclass
class Usage:
    scope: FileScope
    operator: Any
    site: Site
    facts: Task
    conn_ids: set[str]
    """The database connections of the whole DAG."""

    @property
    def session(self) -> AirflowSession:
        return self.scope.session

    @property
    def env(self) -> Environment:
        return self.scope.env

    def get(self, *path: str) -> Any:
        return dig(self.operator, *path)

    def sql(self, field: str, value: Any, dialect: str | None, head: str = "", **how: Any) -> None:
        """Add a field's statement, or its list of them. `head` is a line that the service puts before it."""
        for text in as_list(value):
            if text == MADE_UP or not isinstance(text, str):
                if not self.facts.template_faults and not self.facts.gaps:
                    self.gap(field, f"the SQL of {field} is known only when the task runs", TRY_RUN)
            elif text.strip():
                lines = self.site.columns(text, field)
                if head:
                    text, lines = f"{head}\n{text}", [self.site.argument(field), *lines]
                self.facts.sql.append(SqlText(text=text, dialect=dialect, lines=lines, **how))

    def database_sql(self, field: str, conn_id: Any, hook_type: str | None = None, **how: Any) -> None:
        """Add SQL that goes through a connection, whose type gives the dialect."""
        conn_id = conn_id if known(conn_id) else ""
        driver, dialect = self.session.connection_type(conn_id, self.env, hook_type), self._dialect(conn_id, hook_type)
        if dialect == "bigquery":
            how = {"project": self.project(conn_id), "legacy": self._hook_is_legacy(conn_id)}
        else:
            how |= {"driver": driver if driver != dialect else None, "server": self.server(conn_id)}
            how["namespace"] = self._database(conn_id) if dialect == "mysql" else None
            how["binds_on_server"] = bool(driver == "postgres" and how.get("parameters") and uses_psycopg3())
        self.sql(field, self.get(*field.split(".")), dialect, connection=conn_id or None, **how)

    def database_table(self, field: str, conn_id: Any, hook_type: str | None, mode: Mode) -> None:
        """Add a read or write of the table that a field names."""
        self.touch(field, self.database_uri(field, conn_id, hook_type), mode, server=self.server(conn_id))

    def database_uri(self, field: str, conn_id: Any, hook_type: str | None) -> str | None:
        dialect = self._dialect(conn_id if known(conn_id) else "", hook_type)
        if not known(table := self.get(field)) or dialect not in ("mysql", "postgres", "redshift"):
            return None
        schema = self.get("schema") or (self._database(conn_id) if dialect == "mysql" else "public")
        parts = [*([schema] if isinstance(schema, str) else []), *re.sub('["`]', "", table).split(".")]
        return f"{dialect}://{'.'.join(parts[-2:])}".lower()

    def _dialect(self, conn_id: str, hook_type: str | None) -> str | None:
        service = self.session.service_type(conn_id, self.env, hook_type) or ""
        return service if service in _SAME_NAME else _DIALECTS.get(service)

    def _database(self, conn_id: str) -> Any:
        return self.get("database") or dig(self.env.connections.get(conn_id), "schema")

    def _hook_is_legacy(self, conn_id: str) -> bool:
        """BigQueryHook sends legacy SQL unless told otherwise, which a connection that nobody supplied may do."""
        extra = dig(self.env.connections.get(conn_id), "extra")
        choices = [self.get(field, "use_legacy_sql") for field in _HOOK_PARAMETERS]
        choices += [dig(extra, "use_legacy_sql"), dig(extra, "extra__google_cloud_platform__use_legacy_sql")]
        chosen = next((choice for choice in choices if choice is not None), conn_id in self.env.connections)
        return str(chosen).lower() == "true"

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
        """The Google project that a job runs in."""
        return str(self.get("project_id") or "") or self.connection_project(conn_id)

    def connection_project(self, conn_id: Any = None) -> str | None:
        extra = dig(self.env.connections.get(conn_id or self.get("gcp_conn_id")), "extra") or {}
        named = extra.get("project") or extra.get("extra__google_cloud_platform__project")
        return named or self.env.environ.get("GOOGLE_CLOUD_PROJECT")

    def access(self, field: str, uri: str | None, mode: Mode, **how: Any) -> Access | None:
        """A URI that ends in `*` stands for all that lies under a prefix, or in a dataset."""
        if uri is None or not known(uri):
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

    def mention(self, field: str, uri: str | None) -> None:
        """The operator looks at a table or object, and takes none of its content."""
        self.touch(field, uri, "read", metadata_only=True)

    def change(self, field: str, uri: str | None, mode: Mode, keeps_schema: bool = False, **how: Any) -> None:
        """A write that may give a table another schema. `how` holds the fields of a TableChange."""
        if access := self.access(field, uri, mode, keeps_schema=keeps_schema):
            self.add_change(TableChange(access, **how))

    def add_change(self, change: TableChange) -> None:
        self.facts.declared.append(change.access)
        self.facts.changes.append(change)

    def refuse(self, field: str, reason: str, near: str = "") -> None:
        """The operator, or its service, would refuse an argument. `near` is a text to point at."""
        self.refuse_at(self.site.holding(near, field) if near else self.site.argument(field), field, reason)

    def refuse_at(self, location: Location, field: str, reason: str) -> None:
        self.facts.misuses.append(Misuse("argument", location, field, reason))

    def gap(self, field: str, reason: str, remedy: str | None = None, cause: Cause = "unsupported") -> None:
        self.facts.gaps.append(Gap(self.site.argument(field), reason, cause, remedy))


def object_uri(scheme: str, bucket: Any, key: Any) -> str | None:
    if isinstance(key, str) and key.startswith(f"{scheme}://"):
        return key
    return f"{scheme}://{bucket.removeprefix(f'{scheme}://')}/{key}" if known(bucket) and known(key) else None
