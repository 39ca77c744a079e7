"""Tables and objects that pass from one DAG or task to another."""

from support import repos

from dagtest import api
from dagtest.model.runs import RunRequest
from dagtest.repo.settings import load_settings

DAG = """
from airflow import DAG
from airflow.decorators import task
from airflow.providers.google.cloud.hooks.gcs import GCSHook
from airflow.providers.google.cloud.operators.bigquery import BigQueryInsertJobOperator

with DAG({name!r}, schedule=None):
    save = task(lambda: GCSHook().upload("lake", "taps/dt=2024-01-01/a.jsonl", data="{{}}"), task_id="save")
    job = {{"query": {{"query": {sql!r}, "useLegacySql": False}}}}
    sql = BigQueryInsertJobOperator(task_id="sql", configuration=job)
    {wiring}
"""


def workspace(folder, wiring="", **sql):
    repos.write(
        folder, {f"dags/{name}.py": DAG.format(name=name, sql=text, wiring=wiring) for name, text in sql.items()}
    )
    return api.Workspace(load_settings(folder))


def test_a_column_is_followed_from_dag_to_dag_in_check_and_in_a_run(tmp_path):
    with workspace(
        tmp_path,
        a="SELECT revenue FROM `acme-dwh.d.copy`",
        b="CREATE OR REPLACE TABLE `acme-dwh.d.copy` AS SELECT * FROM `acme-dwh.d.sales`",
        c="CREATE OR REPLACE TABLE `acme-dwh.d.sales` AS SELECT 1 AS gross",
    ) as repository:
        (checked,) = repository.check().findings
        (ran,) = repository.run(["dags/a.py"], RunRequest(env="default", assume=True)).findings
    assert (checked.path, "DAG b at dags/b.py" in checked.help) == ("dags/a.py", True)
    assert "Unrecognized name: revenue" in ran.message


def test_a_run_finds_a_prefix_that_misses_what_python_wrote(tmp_path):
    external = "CREATE EXTERNAL TABLE `acme-dwh.d.t` (a INT64) OPTIONS (format = 'JSON', uris = ['gs://lake/{}/*'])"
    prefixes = {"near": "kiosk/taps", "label": "taps/day=2024-01-01", "right": "taps", "other": "clicks"}
    with workspace(
        tmp_path, "save() >> sql", **{key: external.format(one) for key, one in prefixes.items()}
    ) as repository:
        report = repository.run([], RunRequest(env="default", assume=True))
    assert sorted((finding.rule, finding.dag) for finding in report.findings) == [
        ("read-misses-write", "label"),
        ("read-misses-write", "near"),
    ]
