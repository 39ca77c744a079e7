"""What the pytest fixtures hand to a test. These names are stable."""

from dagtest.cases.assertions import assert_rows
from dagtest.model.runs import TaskResult
from dagtest.testing.dags import Dag, Dags
from dagtest.testing.errors import TaskFailed, TaskNotRun
from dagtest.testing.runs import Run
from dagtest.testing.stores import Http, ObjectStore, TableStore

__all__ = [
    "Dag",
    "Dags",
    "Http",
    "ObjectStore",
    "Run",
    "TableStore",
    "TaskFailed",
    "TaskNotRun",
    "TaskResult",
    "assert_rows",
]
