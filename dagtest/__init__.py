"""The test harness for Apache Airflow DAG repositories."""

from __future__ import annotations

from importlib import import_module

# Every command and every pytest run imports this module, and `typing` alone takes milliseconds.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from dagtest.cases.assertions import assert_rows
    from dagtest.pytest_plugin.errors import TaskFailed, TaskNotRun
    from dagtest.pytest_plugin.library import Dag, Dags
    from dagtest.pytest_plugin.runs import Run

__all__ = ["Dag", "Dags", "Run", "TaskFailed", "TaskNotRun", "assert_rows"]

_MODULES = {
    "assert_rows": "cases.assertions",
    "Dag": "pytest_plugin.library",
    "Dags": "pytest_plugin.library",
    "Run": "pytest_plugin.runs",
    "TaskFailed": "pytest_plugin.errors",
    "TaskNotRun": "pytest_plugin.errors",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'dagtest' has no attribute {name!r}")
    return getattr(import_module(f"dagtest.{_MODULES[name]}"), name)
