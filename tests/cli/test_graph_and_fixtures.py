"""`graph` and `init --fixtures`, on a repository with one good file and one broken."""

import json

import pytest
from support.cli import invoke
from support.repos import write

from dagtest.model.errors import UsageError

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
    broken = "from airflow import DAG\nimport no_such_module\n"
    return write(tmp_path_factory.mktemp("repo"), {"dags/sales.py": SALES, "dags/broken.py": broken})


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
    assert json.loads(starter.read_text()) == [each | {"description": "guessed by dagtest"} for each in expected]

    starter.write_text(edited := json.dumps([*expected, {"name": "note", "type": "STRING"}]))
    assert "Nothing to change" in invoke("init", root, "--fixtures")[1]
    assert starter.read_text() == edited


def test_fixtures_do_not_mix_with_other_setup(root):
    with pytest.raises(UsageError, match="run of its own"):
        invoke("init", root, "--fixtures", "--saga")
