"""Each feature through the command and through pytest, at its usual size and at ten times that, in one round."""

import json
from collections.abc import Callable, Iterator, Sequence
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from typing import NamedTuple

import feature_dags
from repositories import HEAD, taskflow, write_repository, write_totals
from timing import NO_PLUGINS, PYTEST_WITH_DAGTEST, command, commit_all, edit, medians


class Arguments(NamedTuple):
    dagtest: Sequence[str]
    pytest: Sequence[str] | None = None


# A task that is not run would look fast.
_RUN = Arguments(["run", "--fail-on", "not-checked"], ["-m", "dag_run", "--dagtest-fail-on", "not-checked"])
_CHECK = Arguments(["check"], ["-m", "dag_check"])


def table(scratch: Path) -> Iterator[str]:
    insert = partial(_one_dag, feature_dags.INSERT_ROWS)
    features: list[tuple[str, int, Callable[[Path, int], Arguments]]] = [
        ("`--probe`, DAGs", 2, _probe),
        ("A backfill, days", 7, _backfill),
        ("`--fuzz`, examples", 10, _fuzz),
        ("`run --since`, one edit among DAGs", 12, _since),
        ("`import`, tables", 50, _import),
        ("Columns followed from DAG to DAG, pairs", 10, _contracts),
        ("A run on assumed tables, tasks", 10, partial(_one_dag, feature_dags.ASSUMED_TABLES)),
        ("Replies from `http.yml`, requests", 100, _http),
        ("SFTP, files written and read", 10, partial(_one_dag, feature_dags.SFTP_FILES)),
        ("Avro, rows exported and loaded", 1000, partial(_one_dag, feature_dags.AVRO_ROWS)),
        ("`insert_rows` on MySQL, rows", 1000, partial(insert, hook="mysql.hooks.mysql import MySqlHook")),
        ("on Redshift", 1000, partial(insert, hook="amazon.aws.hooks.redshift_sql import RedshiftSQLHook")),
        ("on real Postgres, if installed", 1000, insert),
        ("on the built-in Postgres", 1000, partial(insert, settings="real-databases = []")),
    ]
    yield "| Work | Size | Command | Ten times that | pytest | Ten times that |\n|---|---|---|---|---|---|"
    for number, (name, size, write) in enumerate(features):
        by_command, by_pytest = [], []
        for each in (size, 10 * size):
            root = scratch / f"feature_{number}_{each}"
            arguments = write(root, each)
            by_command.append(_cold(root, "dagtest", *arguments.dagtest))
            by_pytest.append(_cold(root, *PYTEST_WITH_DAGTEST, *arguments.pytest) if arguments.pytest else "")
        yield f"| {name} | {size:,} | {' | '.join(by_command + by_pytest)} |"


def _cold(root: Path, *words: str) -> str:
    """The edits keep one interface from finding the other's results in the cache."""
    if not (root / ".git").exists():
        for file in root.glob("dags/**/*.py"):
            edit(file)
    return f"{medians([command(root, *words, environ=NO_PLUGINS)], 1, warm_up=False)[0]:.1f} s"


def _probe(root: Path, dags: int) -> Arguments:
    (write_repository(root, dags, [taskflow]) / "dagtest.toml").write_text("probe = true\n")
    return Arguments(["run", "--probe"], ["-m", "dag_run"])


def _backfill(root: Path, days: int) -> Arguments:
    first = date(2025, 3, 1)
    dates = f"{first}..{first + timedelta(days - 1)}"
    return Arguments(["run", "--date", dates], _test(write_repository(root, 1, [taskflow]), "taskflow_0", date=dates))


def _fuzz(root: Path, examples: int) -> Arguments:
    columns = [{"name": "road", "type": "STRING"}, {"name": "cars", "type": "FLOAT"}]
    _write(write_totals(root) / "fixtures/bigquery/acme-dwh/roads/counts.schema.json", json.dumps(columns))
    return Arguments(["run", "--fuzz", str(examples)], _test(root, "totals", fuzz=examples))


def _since(root: Path, dags: int) -> Arguments:
    commit_all(write_repository(root, dags, [taskflow]))
    edit(next(root.rglob("taskflow_0.py")))
    return Arguments(["run", "--since", "HEAD"])


def _import(root: Path, tables: int) -> Arguments:
    columns = [
        {"table_schema": "shop", "table_name": f"t{table}", "column_name": f"c{column}", "data_type": "integer"}
        for table in range(tables)
        for column in range(20)
    ]
    (write_repository(root, 1, [taskflow]) / "columns.json").write_text(json.dumps(columns))
    return Arguments(["import", "columns.json", "--service", "postgres"])


def _contracts(root: Path, pairs: int) -> Arguments:
    for number in range(pairs):
        _one_dag(feature_dags.WRITER, root, number, name=f"writer_{number}")
        _one_dag(feature_dags.READER, root, number, name=f"reader_{number}")
    return _CHECK


def _http(root: Path, requests: int) -> Arguments:
    _write(root / "fixtures/http.yml", "- {url: /roads/*, json: {cars: 7}}\n")
    return _one_dag(feature_dags.HTTP_REQUESTS, root, requests)


def _one_dag(
    source: feature_dags.Source,
    root: Path,
    size: int,
    name: str = "feature",
    hook: str = "postgres.hooks.postgres import PostgresHook",
    settings: str = "",
) -> Arguments:
    head = HEAD.format(imports=source.imports.replace("HOOK", hook), name=name, minute=0, hour=0)
    _write(root / "dags" / f"{name}.py", head + source.body.replace("SIZE", str(size)))
    _write(root / "dagtest.toml", settings)
    return _RUN


def _test(root: Path, dag_id: str, **options: object) -> list[str]:
    _write(root / "test_it.py", f"def test_it(dags):\n    dags[{dag_id!r}].run(**{options!r})\n")
    return ["test_it.py"]


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
