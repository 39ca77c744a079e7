"""A case, and results to judge it by, with no Airflow involved."""

from textwrap import dedent

from dagtest.cases.casefile import read_cases
from dagtest.cases.results import Results
from dagtest.model.runs import DagRun, TaskResult
from dagtest.repo.fixtures.tables import coerce_rows


def cases_in(folder, text):
    path = folder / "x.test.yml"
    path.write_bytes(text if isinstance(text, bytes) else dedent(text).encode())
    return read_cases(path, path.name)


class Canned(Results):
    """Every table holds `rows`, every object `data`, and the one task, `t`, returned `value`."""

    def __init__(self, rows=(), data=None, value=None):
        task = TaskResult(task="t", state="success", return_value=value)
        super().__init__(DagRun(dag="d", env="default", path="d.py", tasks=[task]), None, None)
        self._rows, self._data = list(rows), data

    def table(self, service, name):
        return coerce_rows(self._rows)

    def content(self, service, key):
        return self._data
