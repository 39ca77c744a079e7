"""The test harness for Apache Airflow DAG repositories."""

from __future__ import annotations

from importlib import import_module

# Every command and every pytest run imports this module, and `typing` alone takes milliseconds.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from dagtest.testing import Dag, Dags, Run, TaskFailed, TaskNotRun, assert_rows

__all__ = ["Dag", "Dags", "Run", "TaskFailed", "TaskNotRun", "assert_rows"]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'dagtest' has no attribute {name!r}")
    return getattr(import_module("dagtest.testing"), name)
