"""Sets up what a case is given."""

from pathlib import Path
from typing import Any

from dagtest.cases.casefile import Case, data, entries, items, named
from dagtest.fakes import Fakes
from dagtest.fakes.given import write_given
from dagtest.fakes.web.replies import reply_options
from dagtest.model.runs import RunRequest
from dagtest.repo.fixtures.schema import to_columns
from dagtest.repo.yamlfile import Node
from dagtest.services import service_names


def request_of(case: Case, env: str) -> RunRequest:
    own, given = entries(case.node), case.given
    tasks = data(own.get("tasks"), [])
    return RunRequest(
        env=env,
        tasks=[tasks] if isinstance(tasks, str) else tasks,
        with_upstream=data(own.get("with-upstream"), False),
        date=data(given.get("date")),
        conf=data(given.get("conf"), {}),
        variables={key: _text_or_data(node) for key, node in entries(given.get("variables")).items()},
        stubs=data(given.get("stubs"), {}),
    )


def qualified(service: str, table: str, project: str | None) -> str:
    """A BigQuery table with no project is in the environment's own, where the repository names one."""
    return f"{project}.{table}" if service == "bigquery" and project and table.count(".") == 1 else table


def supply(case: Case, fakes: Fakes, project: str | None) -> None:
    for service in (*service_names("tables"), *service_names("objects")):
        for name, node, line in named(case.given.get(service)):
            with case.at(line):
                write_given(fakes, {service: {qualified(service, name, project): _form(case, node)}}, Path())
    for reply in items(case.given.get("http")):
        with case.at(reply.line):
            fakes.http.add(**reply_options(reply, Path(case.source), case.path.parent))


def _form(case: Case, node: Node) -> Any:
    """Rows stay nodes, which keep each value's text and line."""
    if isinstance(node.value, str):
        return node.value
    form: dict[str, Any] = dict(entries(node) or {"rows": node})
    if "schema" in form:
        form["schema"] = to_columns(form["schema"], case.source)
    if "file" in form:
        form["file"] = case.file(form["file"])
    if "json" in form:
        form["json"] = form["json"].data()
    return form


def _text_or_data(node: Node) -> Any:
    """A Variable is text, so `1.10` must keep its zero."""
    return node.value if isinstance(node.value, str) else node.data()
