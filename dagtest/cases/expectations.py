"""Judges a run by a case's `expect`."""

import difflib
import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from dagtest.cases.casefile import DATABASES, STORES, Case, data, entries, named
from dagtest.cases.comparison import Comparison, Options, compare
from dagtest.cases.diffs import row_diff, show_rows
from dagtest.cases.matching import Likeness
from dagtest.cases.results import Results
from dagtest.model.errors import InputError
from dagtest.model.runs import TaskResult
from dagtest.repo.fixtures.tables import Table
from dagtest.repo.yamlfile import Node

_MAX_DIFF_LINES = 40
_MAX_DIFFED_LINES = 2000
_MAX_LINE = 200

Judge = Callable[[str, Node], str | None]


def foreseen(case: Case, results: Results) -> list[TaskResult]:
    """The tasks that the case itself expects not to pass."""
    wanted = [(name, node.value, line) for name, node, line in named(case.expect.get("states"))]
    if task := entries(case.expect.get("failure")).get("task"):
        wanted.append((str(task.value), "failed", task.line))
    tasks = []
    for name, state, line in wanted:
        with case.at(line):
            tasks += [task for task in results.tasks(name) if task.state == state]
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


def judges(case: Case, results: Results) -> dict[str, Judge]:
    return {
        "states": partial(_state, results),
        "returns": partial(_return_value, results),
        **{service: partial(_table, case, results, service) for service in DATABASES},
        **{service: partial(_object, case, results, service) for service in STORES},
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
    text, part = content.decode(errors="backslashreplace"), form.get("contains")
    if not form:
        return _text_diff(str(node.value), text)
    if "json" in form:
        if fault := _json_diff(form["json"].data(), text, data(form.get("tolerance"), 0)):
            return fault
    elif "file" in form:
        if fault := _text_diff(case.file(form["file"]).read_bytes().decode("utf-8-sig", "backslashreplace"), text):
            return fault
    elif part and isinstance(part.value, str) and part.value not in text:
        return f"it does not contain {part.value!r}\n{_clipped(text.splitlines())}"
    tabular = {name: value for name, value in form.items() if name not in ("file", "contains")}
    tabular |= {"contains": part} if part and isinstance(part.value, list) else {}
    is_tabular = not tabular.keys().isdisjoint(("rows", "contains", "count"))
    return _rows(case, tabular, results.object_rows(service, key)) if is_tabular else None


def _text_diff(expected: str, actual: str) -> str | None:
    """Line ends do not count, since an editor or git may change those of the case."""
    wanted, got = (text.removeprefix("\ufeff").replace("\r\n", "\n").removesuffix("\n") for text in (expected, actual))
    if wanted == got:
        return None
    old, new = wanted.split("\n"), got.split("\n")
    first = next((index for index, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), len(old))
    window = slice(max(0, min(first, len(new)) - 2), first + _MAX_DIFFED_LINES)
    lines = [f"{line[0]} {line[1:]}" for line in islice(difflib.unified_diff(old[window], new[window], n=2), 3, None)]
    return f"it differs (- expected, + actual)\n{_clipped([line if line[0] != '@' else '...' for line in lines])}"


def _clipped(lines: list[str]) -> str:
    shown = [f"  {line[:_MAX_LINE]}" for line in lines[:_MAX_DIFF_LINES]]
    return "\n".join(shown + ["  ..."] * (len(lines) > _MAX_DIFF_LINES))


def _json_diff(expected: Any, text: str, tolerance: float) -> str | None:
    try:
        return _value_diff(expected, json.loads(text), tolerance)
    except (ValueError, RecursionError):
        return f"it is not JSON\n{_clipped(text.splitlines())}"


def _value_diff(expected: Any, actual: Any, tolerance: float = 0) -> str | None:
    if Likeness(tolerance).values(expected, actual):
        return None
    wanted, got = (json.dumps(value, ensure_ascii=False) for value in (expected, actual))
    if len(wanted) + len(got) <= _MAX_LINE / 2:
        return f"it is {got}, not {wanted}"
    return _text_diff(*(json.dumps(each, ensure_ascii=False, indent=2, sort_keys=True) for each in (expected, actual)))


def _return_value(results: Results, name: str, node: Node) -> str | None:
    if idle := next((task for task in results.tasks(name) if task.state != "success"), None):
        return f"it returned nothing, as its state is {idle.state}"
    return _value_diff(node.data(), results.returned(name))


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
