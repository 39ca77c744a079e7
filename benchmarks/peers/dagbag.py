"""The usual DagBag test."""

from airflow.models import DagBag


def test_no_import_errors() -> None:
    bag = DagBag("dags")
    assert bag.dags
    assert not bag.import_errors
