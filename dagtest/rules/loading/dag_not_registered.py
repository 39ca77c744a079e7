from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule


@rule("dag-not-registered", Severity.ERROR)
def dag_not_registered(repo: Snapshot) -> Iterator[Problem]:
    """A DAG is written but never reaches Airflow.

    A `@dag` function makes a DAG only when it is called. A `DAG(...)` is found only if it is used in a
    `with` block or is left in a variable of the module. The file loads without an error, and nothing runs.
    """
    imported = {name for file in repo.files + repo.skipped for name in file.imported_names}
    for file in repo.files:
        for factory in file.idle_factories:
            if factory.name not in imported:
                message = f"the @dag function {factory.name} is never called, so there is no DAG"
                yield Problem(factory.location, message, f"call it: {factory.name}()", envs=(file.env,))
        for dag in file.unregistered:
            if not repo.dag(dag.name, file.env):
                message = f"the DAG {dag.name!r} is built but never registered, so Airflow does not see it"
                help = "build it in a `with DAG(...)` block, or keep it in a variable of the module"
                yield Problem(dag.location, message, help, envs=(file.env,), cause="lost", affects=(file.path,))
