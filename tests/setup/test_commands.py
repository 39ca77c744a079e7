"""`graph` and `init --fixtures`, on a repository with one good file and one broken."""

import json

import pytest
from click.testing import CliRunner

from dagtest.cli import dagtest
from dagtest.model.errors import UsageError
from dagtest.model.settings import Settings
from dagtest.setup.starters import schema_path

SALES = """\
from airflow import DAG
from airflow.providers.google.cloud.operators.bigquery import BigQueryInsertJobOperator

def query(name, sql):
    job = {"query": {"query": sql, "useLegacySql": False}}
    return BigQueryInsertJobOperator(task_id=name, project_id="shop", configuration=job)

with DAG("sales", schedule=None):
    query("first", "SELECT order_id FROM shop.raw.orders") >> query("second", "SELECT SUM(amount) FROM shop.raw.orders")
"""


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("repo")
    (root / "dags").mkdir()
    (root / "dags" / "sales.py").write_text(SALES)
    (root / "dags" / "broken.py").write_text("from airflow import DAG\nimport no_such_module\n")
    return root


def invoke(*arguments):
    result = CliRunner().invoke(dagtest, [*map(str, arguments)], catch_exceptions=False, standalone_mode=False)
    return result.return_value, result.output


def test_graph_draws_a_dag_by_id_or_file(root, monkeypatch):
    monkeypatch.chdir(root)
    code, text = invoke("graph", "sales")
    assert code == 0
    assert "  ● first  BigQueryInsertJobOperator\n  │   reads bigquery://shop.raw.orders\n" in text
    assert invoke("graph", "dags/sales.py", "--format", "dot", "--view", "dags", "-o", "out/g.dot") == (0, "")
    assert 'label="sales"' in (root / "out" / "g.dot").read_text()


def test_graph_names_what_it_could_not_draw(root):
    code, text = invoke("graph", root)
    assert code == 1
    assert "dags/broken.py is not drawn" in text
    assert "● second" in text


def test_a_starter_has_the_columns_of_every_task_and_is_never_overwritten(root):
    pytest.importorskip("wasmtime")
    starter = root / "fixtures/bigquery/shop/raw/orders.schema.json"
    assert "may hide what else is missing" in invoke("init", root, "--fixtures")[1]
    expected = [{"name": "order_id", "type": "INTEGER"}, {"name": "amount", "type": "FLOAT"}]
    assert json.loads(starter.read_text()) == expected

    starter.write_text(edited := json.dumps([*expected, {"name": "note", "type": "STRING"}]))
    assert "Nothing to change" in invoke("init", root, "--fixtures")[1]
    assert starter.read_text() == edited


@pytest.mark.parametrize("uri", ["gs://b/k.csv", "mysql://../../x.t", "mysql://...t", "bigquery://p.d.events_*"])
def test_a_starter_is_only_written_under_a_plain_name(uri):
    assert schema_path(Settings(), uri) is None


def test_fixtures_do_not_mix_with_other_setup(root):
    with pytest.raises(UsageError, match="run of its own"):
        invoke("init", root, "--fixtures", "--saga")
