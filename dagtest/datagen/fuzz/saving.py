"""A failing input as a YAML case."""

from pathlib import PurePosixPath
from typing import Any

import msgspec

from dagtest.datagen.fuzz.inputs import Inputs, Tables
from dagtest.model.runs import DagRun, RunRequest
from dagtest.repo.yamlwriter import block, flow
from dagtest.services import service_of


def case_text(run: DagRun, request: RunRequest, inputs: Inputs, tables: Tables, task: str, error: str) -> str:
    """The case fails until the task is fixed."""
    env = None if run.env == "default" else run.env
    given = _present(
        {"env": env, "date": request.date, "conf": request.conf, "variables": request.variables, "stubs": request.stubs}
    )
    for uri, rows in tables.items():
        service, table = service_of(uri), inputs.tables[uri]
        assert service is not None
        # Without its schema, a table would get the types and columns of these few rows.
        form = {"schema": msgspec.to_builtins(table.columns), "rows": rows} if table.is_inferred else rows
        given.setdefault(service.name, {})[uri.removeprefix(service.prefix)] = form
    case = _present({"tasks": request.tasks, "with-upstream": request.with_upstream, "given": given})
    path = PurePosixPath(run.path)
    lines = [
        f"# {path.with_name(path.stem.removesuffix('.dag') + '.test.yml')}",
        *block({"dag": run.dag}, 0),
        "tests:",
        f"  - name: {flow(f'{task} raises no {error}')}",
        *(["    # A column that a row leaves out is NULL, or its default."] if any(tables.values()) else []),
        *block(case | {"expect": {"states": {task: "success"}}}, 4),
    ]
    return "\n".join(lines) + "\n"


def _present(values: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value}
