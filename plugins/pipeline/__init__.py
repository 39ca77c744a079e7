"""Saga's way to declare a pipeline: `make_pipeline(fn)` in `dags/<team>/<domain>/<name>.dag.py`.

Airflow imports this package while it is still importing itself, to find the XCom backend, so nothing here may
import Airflow before it is called.
"""

from pipeline.context import SagaContext
from pipeline.factory import make_pipeline
from pipeline.layout import might_contain_dag_callable

__all__ = ["SagaContext", "make_pipeline", "might_contain_dag_callable"]
