"""Judges a run by a case's `expect`."""

from collections.abc import Callable, Iterator
from functools import partial

from dagtest.cases.casefile import Case, data, entries, items, named
from dagtest.cases.comparison import Comparison, Options, compare
from dagtest.cases.diffs import row_diff, show_rows
from dagtest.cases.results import Results, Table
from dagtest.cases.text_diffs import clipped, json_diff, text_diff, value_diff
from dagtest.model.errors import InputError
from dagtest.model.runs import TaskResult
from dagtest.model.suggest import with_suggestion
from dagtest.repo.yamlfile import Node
from dagtest.services import service_names

Judge = Callable[[str, Node], str | None]
"""Given a name and what is expected of it, says what is wrong."""


def foreseen(case: Case, results: Results) -> list[TaskResult]:
    """The tasks that the case itself expects not to pass."""
    wanted = [(name, node.value, line) for name, node, line in named(case.expect.get("states"))]
    if task := entries(case.expect.get("failure")).get("task"):
        wanted.append((str(task.value), "failed", task.line))
    tasks = []
    earlier = [(own, task) for run in results.run.earlier for own, task in run.named_tasks()]
    for name, state, line in wanted:
        with case.at(line):
            tasks += [task for task in results.tasks(name) if task.state == state]
            tasks += [task for own, task in earlier if (own, task.state) == (name, state)]
    return tasks


def mismatches(case: Case, results: Results) -> Iterator[str]:
    """Each starts with the file and line of the expectation."""
    for section, judge in judges(case, results).items():
        for name, node, line in named(case.expect.get(section)):
            if text := verdict(case, judge, name, node, line):
                yield text
    if form := entries(case.expect.get("failure")):
        task = form["task"]
        if text := verdict(case, partial(_failure, results), str(task.value), case.expect["failure"], task.line):
            yield text


def unused_tables(case: Case, results: Results) -> Iterator[str]:
    """A given table with a mistyped name is simply made, and the tasks read another. That may explain a failure."""
    for service in service_names("tables"):
        used = results.used(service)
        for name, _, line in named(case.given.get(service)):
            if not any(f".{other}".casefold().endswith(f".{name}".casefold()) for other in used):
                yield with_suggestion(f"{case.source}:{line}: no task used the given table {name}", name, used)


def judges(case: Case, results: Results) -> dict[str, Judge]:
    return {
        "states": partial(_state, results),
        "returns": partial(_return_value, results),
        "variables": partial(_variable, results),
        **{service: partial(_table, case, results, service) for service in service_names("tables")},
        **{service: partial(_object, case, results, service) for service in service_names("objects")},
    }


def verdict(case: Case, judge: Judge, name: str, node: Node, line: int) -> str | None:
    try:
        with case.at(line):
            fault = judge(name, node)
    except InputError as error:
        return str(error)
    return fault and f"{case.source}:{line}: {name}: {fault}"


def compare_rows(case: Case, form: dict[str, Node], table: Table) -> Comparison | None:
    options = Options(
        exact=data(form.get("exact"), False),
        ordered=data(form.get("ordered"), False),
        tolerance=data(form.get("tolerance"), 0),
        contains="contains" in form,
    )
    rows = case.file(form["file"]) if "file" in form else form.get("rows") or form.get("contains")
    return None if rows is None else compare(rows, *table, options, case.source)


def _rows(case: Case, form: dict[str, Node], table: Table) -> str | None:
    columns, rows = table
    names = [column.name for column in columns]
    try:
        comparison = compare_rows(case, form, table)
    except InputError as error:
        raise InputError(error.path, error.line, f"{error.cause}\n{show_rows(names, rows)}") from None
    if comparison and not comparison.passed:
        return row_diff(comparison)
    if (count := data(form.get("count"), len(rows))) != len(rows):
        return f"the count of rows is {len(rows):,}, not {count:,}\n{show_rows(names, rows)}"
    return None


def _table(case: Case, results: Results, service: str, name: str, node: Node) -> str | None:
    return _rows(case, entries(node) or {"rows": node}, results.table(service, name))


def _object(case: Case, results: Results, service: str, key: str, node: Node) -> str | None:
    form, content = entries(node), results.content(service, key)
    if not data(form.get("exists"), True):
        return None if content is None else "the object exists"
    if content is None:
        return f"there is no such object; {results.alternatives(service, key)}"
    text = content.decode(errors="backslashreplace")
    if not form:
        return text_diff(str(node.value), text)
    if fault := _content(case, form, text):
        return fault
    # For an object, `file` and a `contains` that is text concern its content, not its rows.
    tabular = {name: item for name, item in form.items() if name != "file" and (name != "contains" or items(item))}
    if tabular.keys().isdisjoint(("rows", "contains", "count")):
        return None
    return _rows(case, tabular, results.object_rows(service, key))


def _content(case: Case, form: dict[str, Node], text: str) -> str | None:
    if "json" in form:
        return json_diff(form["json"].data(), text, data(form.get("tolerance"), 0))
    if "file" in form:
        return text_diff(case.file(form["file"]).read_bytes().decode(errors="backslashreplace"), text)
    part = form["contains"].value if "contains" in form else None
    if isinstance(part, str) and part not in text:
        return f"it does not contain {part!r}\n{clipped(text.splitlines())}"
    return None


def _return_value(results: Results, name: str, node: Node) -> str | None:
    if idle := next((task for task in results.tasks(name) if task.state != "success"), None):
        return f"it returned nothing, as its state is {idle.state}"
    return value_diff(node.data(), results.returned(name))


def _variable(results: Results, key: str, node: Node) -> str | None:
    """A Variable is text. A list or a mapping is compared as JSON, and null means that it is not set."""
    text = results.variables.get(key)
    if text is None:
        return None if node.value is None else with_suggestion("the Variable is not set", key, results.variables)
    if node.value is None:
        return f"the Variable is set, to {text!r}"
    if isinstance(node.value, str):
        return None if text == node.value else f"it is {text!r}, not {node.value!r}"
    return json_diff(node.data(), text, 0)


def _state(results: Results, name: str, node: Node) -> str | None:
    other = next((task for task in results.tasks(name) if task.state != node.value), None)
    return f"its state is {other.state}, not {node.value}" if other else None


def _failure(results: Results, name: str, node: Node) -> str | None:
    tasks, part = results.tasks(name), entries(node).get("contains")
    reasons = [task.reason or "" for task in tasks if task.state == "failed"]
    if not reasons:
        return f"it was to fail, but its state is {tasks[0].state}"
    if part and not any(str(part.value) in reason for reason in reasons):
        return f"its error does not contain {part.value!r}: {reasons[0]}"
    return None
