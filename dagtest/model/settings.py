"""A repository's settings, after its preset and its fixture files have been applied."""

from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from dagtest.model.errors import UsageError
from dagtest.model.suggest import with_suggestion


class Section(Struct, rename="kebab", kw_only=True, forbid_unknown_fields=True):
    """A table of the settings file."""


class Environment(Section):
    name: str = "default"
    production: bool = False
    variables: dict[str, Any] = {}
    """Text, as Airflow stores it, once the settings are loaded."""
    connections: dict[str, Any] = {}
    """Dicts of conn_type, host, schema, login, password, port and extra (a dict), once the settings are loaded."""
    environ: dict[str, str] = {}
    variables_file: str | None = None
    connections_file: str | None = None
    dotenv: str | None = None
    owns: list[str] = []
    """Globs of the tables and objects that only this environment may write, such as `s3://lake-prod/*`."""


class OperatorEntry(Section):
    """Where an operator class keeps its SQL, and what it reads and writes."""

    sql: list[str] = []
    dialect: str | None = None
    connection: str | None = None
    reads: list[str] = []
    writes: list[str] = []


class Conventions(Section):
    """Rules of layout and naming. Each is off until it is given."""

    path: str | None = None
    """Where a DAG file lies in its DAG folder, such as `{team}/{domain}/{name}.dag.py`."""
    name_pattern: str | None = None
    dag_id: str | None = None
    dag_id_pattern: str | None = None
    task_id_pattern: str | None = None
    config_files: list[str] = []
    project_pattern: str | None = None


class Limits(Section):
    load_seconds: float = 30
    task_seconds: float = 60
    memory_mb: int = 4096


class Settings(Section):
    root: str = "."
    preset: Literal["airflow", "saga"] = "airflow"
    dag_folders: list[str] = field(default_factory=lambda: ["dags"])
    plugins_folder: str = "plugins"
    import_roots: list[str] = []
    """Once loaded, all that goes on `sys.path`: DAG, plugins and config folders included."""
    fixtures: str = "fixtures"
    schemas: list[str] = []
    """Files, folders and globs that hold the repository's own table schemas: JSON, DDL, migrations and dbt."""
    exclude: list[str] = []
    environments: list[Environment] = []
    airflow: dict[str, str | int | float | bool] = {}
    """Airflow options by `section.key`."""
    deploy_paths: dict[str, str] = {}
    """Absolute folders of the deployment, each with its folder in the checkout."""
    external_dags: list[str] = []
    select: list[str] = []
    ignore: list[str] = []
    severity: dict[str, Literal["error", "warning"]] = {}
    baseline: str = "dagtest-baseline.json"
    rule_files: list[str] = []
    operators: dict[str, OperatorEntry] = {}
    conventions: Conventions = field(default_factory=Conventions)
    limits: Limits = field(default_factory=Limits)
    real_databases: list[Literal["mysql", "postgres"]] | None = None
    """Unset, Postgres is real where it is installed."""
    bigquery_legacy_sql: bool | None = None
    """The project's default for a query job that leaves `useLegacySql` out."""
    probe: bool = False
    daemon: bool = False
    stubs: dict[str, Any] = {}
    """Return values of tasks that no dry run should execute, by `dag_id.task_id`; globs are allowed."""
    stub_writes: dict[str, dict[str, Any]] = {}
    """The tables and objects that a stub leaves, by the stub's key and then as in a case's `given`."""

    def path(self, relative: str) -> Path:
        return Path(self.root, relative)

    def environment(self, name: str | None = None) -> Environment:
        """Find an environment by name. The default is the first that is not production."""
        if name is None:
            return min(self.environments, key=lambda environment: environment.production)
        for environment in self.environments:
            if environment.name.casefold() == name.casefold():
                return environment
        names = [environment.name for environment in self.environments]
        raise UsageError(with_suggestion(f"no environment is named {name!r} (known: {', '.join(names)})", name, names))
