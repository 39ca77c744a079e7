"""Every DAG through Airflow's own `dag.test()`."""

from airflow.models import DagBag

for dag in DagBag("dags").dags.values():
    assert dag.test().state == "success"
