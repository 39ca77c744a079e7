"""Correct Airflow repositories of any size. Every DAG creates what it reads, so all of them can be dry-run."""

import random
from collections.abc import Callable, Sequence
from pathlib import Path

Shape = Callable[[str, int, int], tuple[str, str]]
"""From a DAG's name, its number of tasks and a number to vary by: its imports and its body."""

HEAD = """import pendulum
from airflow import DAG
{imports}

with DAG("{name}", schedule="{minute} {hour} * * *", start_date=pendulum.datetime(2025, 1, 6), catchup=False):
"""


def bigquery(name: str, tasks: int, amount: int) -> tuple[str, str]:
    queries = [f"SELECT id, DATE '{{{{ ds }}}}' AS day, id * {amount} AS total FROM UNNEST(GENERATE_ARRAY(1, 20)) id"]
    queries += [
        f"SELECT id, day, SUM(total) + {amount} AS total FROM `acme-dwh.{name}.t{step}` "
        "WHERE day <= '{{ ds }}' GROUP BY id, day"
        for step in range(tasks - 1)
    ]
    body = "".join(
        f"""    t{step} = BigQueryInsertJobOperator(
        task_id="t{step}",
        configuration={{"query": {{"useLegacySql": False, "query": '''
            CREATE OR REPLACE TABLE `acme-dwh.{name}.t{step}` AS {query}
        '''}}}},
    )
"""
        for step, query in enumerate(queries)
    )
    imports = "from airflow.providers.google.cloud.operators.bigquery import BigQueryInsertJobOperator"
    return imports, f"{body}    {' >> '.join(f't{step}' for step in range(tasks))}\n"


def mysql(name: str, tasks: int, amount: int) -> tuple[str, str]:
    imports = """from airflow.providers.amazon.aws.transfers.sql_to_s3 import SqlToS3Operator
from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator"""
    body = """    fill = SQLExecuteQueryOperator(
        task_id="fill",
        conn_id="mysql_default",
        sql=[
            "CREATE TABLE IF NOT EXISTS NAME (id INT PRIMARY KEY, day DATE, total INT)",
            "REPLACE INTO NAME VALUES (1, '{{ ds }}', AMOUNT), (2, '{{ ds }}', 7)",
        ],
    )
    for least in range(TASKS - 1):
        fill >> SqlToS3Operator(
            task_id=f"export_{least}",
            sql_conn_id="mysql_default",
            query="SELECT id, total FROM NAME WHERE day = '{{ ds }}' AND total > " + str(least),
            s3_bucket="exports",
            s3_key="NAME/{{ ds }}/" + f"{least}.csv",
            replace=True,
        )
"""
    return imports, _fill(body, name, tasks, amount)


def taskflow(name: str, tasks: int, amount: int) -> tuple[str, str]:
    body = """
    @task
    def extract(day):
        return {"day": day, "amounts": list(range(AMOUNT))}

    @task
    def scale(batch, factor):
        return sum(batch["amounts"]) * factor

    @task
    def total(parts):
        return sum(parts)

    batch = extract("{{ ds }}")
    total([scale.override(task_id=f"scale_{n}")(batch, n) for n in range(TASKS - 2)])
"""
    return "from airflow.decorators import task", _fill(body, name, tasks, amount)


def write_totals(root: Path) -> Path:
    """A repository of one DAG, `totals`, that sums a table which the caller supplies."""
    imports, _ = bigquery("", 1, 0)
    query = (
        "CREATE OR REPLACE TABLE `acme-dwh.roads.sums` AS "
        "SELECT road, SUM(cars) AS cars FROM `acme-dwh.roads.counts` GROUP BY road"
    )
    job = {"query": {"query": query, "useLegacySql": False}}
    (root / "dags").mkdir(parents=True)
    task = f"    BigQueryInsertJobOperator(task_id='sum', configuration={job})\n"
    (root / "dags" / "totals.py").write_text(HEAD.format(imports=imports, name="totals", minute=0, hour=0) + task)
    return root


def _fill(body: str, name: str, tasks: int, amount: int) -> str:
    return body.replace("NAME", name).replace("TASKS", str(tasks)).replace("AMOUNT", str(amount))


def write_repository(
    root: Path, files: int, shapes: Sequence[Shape] = (bigquery, mysql, taskflow), tasks: int | None = None
) -> Path:
    rng = random.Random(0)
    for number in range(files):
        shape = shapes[number % len(shapes)]
        name = f"{shape.__name__}_{number}"
        imports, body = shape(name, tasks or rng.randint(5, 11), rng.randint(10, 99))
        path = root / "dags" / f"team_{number // 20}" / f"{name}.py"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(
            HEAD.format(imports=imports, name=name, minute=rng.randrange(60), hour=rng.randrange(24)) + body
        )
    (root / "dagtest.toml").write_text("")
    return root
