"""A failing input as a YAML case."""

from pathlib import PurePosixPath
from typing import Any

from dagtest.cases.fuzz.inputs import Tables
from dagtest.cases.naming import SUFFIXES
from dagtest.model.runs import DagRun, RunRequest
from dagtest.repo.yamlwriter import block, flow


def case_text(run: DagRun, request: RunRequest, tables: Tables, task: str, error: str) -> str:
    """The case fails until the task is fixed."""
    env = None if run.env == "default" else run.env
    given = _present(
        {"env": env, "date": request.date, "conf": request.conf, "variables": request.variables, "stubs": request.stubs}
    )
    for uri, rows in tables.items():
        service, _, name = uri.partition("://")
        given.setdefault(service, {})[name] = rows
    case = _present({"tasks": request.tasks, "with-upstream": request.with_upstream, "given": given})
    path = PurePosixPath(run.path)
    lines = [
        f"# {path.with_name(path.stem.removesuffix('.dag') + SUFFIXES[0])}",
        *block({"dag": run.dag}, 0),
        "tests:",
        f"  - name: {flow(f'{task} raises no {error}')}",
        *block(case | {"expect": {"states": {task: "success"}}}, 4),
    ]
    return "\n".join(lines) + "\n"


def _present(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}
