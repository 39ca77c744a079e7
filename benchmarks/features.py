"""Each feature at its usual size and at ten times that, in one round."""

import json
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from functools import partial
from pathlib import Path

from repositories import HEAD, taskflow, write_repository
from timing import NO_PLUGINS, PYTEST_WITH_DAGTEST, Work, command, commit_all, edit, medians

_HOOKS = {
    "MySQL": "mysql.hooks.mysql import MySqlHook",
    "Postgres": "postgres.hooks.postgres import PostgresHook",
    "Redshift": "amazon.aws.hooks.redshift_sql import RedshiftSQLHook",
}
_INSERT_ROWS = """
    @task
    def insert():
        hook = Hook()
        hook.run("CREATE TABLE counts (id INT, road VARCHAR(9))", autocommit=True)
        hook.insert_rows("counts", [(number, f"E{number}") for number in range(ROWS)])
        assert hook.get_first("SELECT COUNT(*) FROM counts")[0] == ROWS

    insert()
"""


def table(scratch: Path) -> Iterator[str]:
    features: list[tuple[str, int, Callable[[Path, int], Work]]] = [
        ("`run --probe`, DAGs", 2, _probe),
        ("`pytest` with `probe = true`, DAGs", 2, _probe_under_pytest),
        ("`run --date FROM..TO`, days", 7, _backfill),
        ("`run --since`, one edit among DAGs", 12, _since),
        ("`import`, tables", 50, _import),
        *((f"`insert_rows` on {name}, rows", 1000, partial(_insert_rows, hook)) for name, hook in _HOOKS.items()),
    ]
    yield "| Work | Size | Time | Ten times that |\n|---|---|---|---|"
    for number, (name, size, prepare) in enumerate(features):
        works = [prepare(scratch / f"feature_{number}_{each}", each) for each in (size, 10 * size)]
        usual, tenfold = medians(works, 1, warm_up=False)
        yield f"| {name} | {size:,} | {usual:.1f} s | {tenfold:.1f} s |"


def _probe(root: Path, dags: int) -> Work:
    return command(write_repository(root, dags, [taskflow]), "dagtest", "run", "--probe")


def _probe_under_pytest(root: Path, dags: int) -> Work:
    (write_repository(root, dags, [taskflow]) / "dagtest.toml").write_text("probe = true\n")
    return command(root, *PYTEST_WITH_DAGTEST, environ=NO_PLUGINS)


def _backfill(root: Path, days: int) -> Work:
    first = date(2025, 3, 1)
    dates = f"{first}..{first + timedelta(days - 1)}"
    return command(write_repository(root, 1, [taskflow]), "dagtest", "run", "--date", dates)


def _since(root: Path, dags: int) -> Work:
    commit_all(write_repository(root, dags, [taskflow]))
    edit(next(root.rglob("taskflow_0.py")))
    return command(root, "dagtest", "run", "--since", "HEAD")


def _import(root: Path, tables: int) -> Work:
    columns = [
        {"table_schema": "shop", "table_name": f"t{table}", "column_name": f"c{column}", "data_type": "integer"}
        for table in range(tables)
        for column in range(20)
    ]
    (write_repository(root, 1, [taskflow]) / "columns.json").write_text(json.dumps(columns))
    return command(root, "dagtest", "import", "columns.json", "--service", "postgres")


def _insert_rows(hook: str, root: Path, rows: int) -> Work:
    imports = f"from airflow.decorators import task\nfrom airflow.providers.{hook} as Hook"
    head = HEAD.format(imports=imports, name="insert", minute=0, hour=0)
    (root / "dags").mkdir(parents=True)
    (root / "dags" / "insert.py").write_text(head + _INSERT_ROWS.replace("ROWS", str(rows)))
    (root / "dagtest.toml").write_text("")
    return command(root, "dagtest", "run", "--fail-on", "not-checked")
