"""Brings a case's `expect` up to date, changing as little as it can. The results are for `YamlEditor`."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dagtest.cases.casefile import Case, data, entries, items, named
from dagtest.cases.editing import REMOVED
from dagtest.cases.expectations import compare_rows, judges, verdict
from dagtest.cases.filling import Observed, object_form
from dagtest.cases.results import Results, Table
from dagtest.model.errors import InputError, UsageError
from dagtest.repo.fixtures.records import name_key
from dagtest.repo.yamlfile import Node
from dagtest.services import service_names


def refreshed(case: Case, results: Results, proposal: Observed) -> dict[str, Any]:
    """What holds already stays as it is, and so do `file`, `contains`, `exists` and `failure`."""
    if not case.expect:
        return proposal or {"states": {name: task.state for name, task in results.run.named_tasks()}}
    expect: dict[str, Any] = dict(case.expect)
    for section, judge in judges(case, results).items():
        if section in expect and not entries(expect[section]):
            expect[section] = proposal.get(section, expect[section])
            continue
        changes, proposed = {}, proposal.get(section, {})
        for name, node, line in named(case.expect.get(section)):
            is_blank = section not in ("returns", "variables") and node.value in (None, {})
            if is_blank and name in proposed:
                changes[name] = proposed[name]
            elif is_blank or verdict(case, judge, name, node, line):
                with suppress(UsageError, ValueError):  # The case then still fails, and says why.
                    changes[name] = _value(case, results, section, name, node)
        if changes:
            expect[section] = entries(expect[section]) | changes
    return expect


def _value(case: Case, results: Results, section: str, name: str, node: Node) -> Any:
    form: dict[str, Any] = entries(node)
    if section == "variables":
        text = results.variables.get(name)
        return json.loads(text) if text and isinstance(node.value, dict | list) else text
    if section in service_names("tables"):
        new = _table_form(case, form or {"rows": node}, lambda: results.table(section, name))
        return new if form else new["rows"]
    if section not in service_names("objects"):
        return results.returned(name) if section == "returns" else results.tasks(name)[0].state
    if (content := results.content(section, name)) is None:
        return node
    if not form:
        return object_form(content)
    form = form | {"json": json.loads(content)} if "json" in form else form
    return _table_form(case, form, lambda: results.object_rows(section, name))


def _table_form(case: Case, form: dict[str, Any], read: Callable[[], Table]) -> dict[str, Any]:
    new = dict(form)
    if "count" in form:
        new["count"] = len(read()[1])
    if "rows" in form:
        new["rows"] = _rows(case, form, read())
    return new


def _rows(case: Case, form: dict[str, Node], table: Table) -> Any:
    columns, actual = table
    old = items(form["rows"])
    spelling = {name_key(name): name for row in old for name in entries(row)}
    names = [column.name for column in columns]
    if not data(form.get("exact")):
        names = [name for name in names if name_key(name) in spelling] or names
    fresh = [{spelling.get(name_key(name), name): row[name] for name in names} for row in actual]
    try:
        comparison = compare_rows(case, form, table) if old else None
    except InputError:
        comparison = None
    if comparison and comparison.passed:
        return form["rows"]
    if comparison is None or data(form.get("ordered")):
        return fresh + [REMOVED] * (len(old) - len(fresh))

    rows: list[Any] = [row if index in comparison.same else REMOVED for index, row in enumerate(old)]
    for index, other in comparison.changed.items():
        rows[index] = cells = dict[str, Any](entries(old[index]))
        written = {name_key(name): name for name in cells}
        for name, value in comparison.expected[index].items():
            if not comparison.likeness.cells(name, value, actual[other][name]):
                cells[written.get(name_key(name), name)] = actual[other][name]
    return rows + [fresh[index] for index in comparison.unexpected]
