"""Proposes an `expect` for a case that has none, from what two runs of it agree on."""

from collections.abc import Callable, Sequence
from typing import Any

from dagtest.cases.matching import Row
from dagtest.cases.results import Results, changed_variables
from dagtest.model.errors import UsageError
from dagtest.services import service_names

MAX_ROWS = 100
MAX_TEXT = 4000

Observed = dict[str, dict[str, Any]]


def observe(results: Results, mask: Callable[[str], str]) -> Observed:
    """All that a run wrote, the values of the tasks that wrote nothing, and the skipped tasks; but no secret."""
    observed: Observed = {}
    for service, name in results.written():
        try:
            value = (
                results.table(service, name)[1]
                if service in service_names("tables")
                else results.content(service, name)
            )
        except UsageError:
            continue  # It was temporary, or has been renamed.
        if value is not None:
            observed.setdefault(service, {})[name] = value
    if variables := changed_variables(results.run):
        observed["variables"] = variables
    for name in dict(results.run.named_tasks()):
        tasks = results.tasks(name)
        has_written = any(touch.mode != "read" for task in tasks for touch in task.touches)
        if all(task.state == "skipped" for task in tasks):
            observed.setdefault("states", {})[name] = "skipped"
        elif not has_written and all(task.state == "success" and task.return_value is not None for task in tasks):
            observed.setdefault("returns", {})[name] = results.returned(name)
    return {
        section: {name: value for name, value in values.items() if mask(repr(value)) == repr(value)}
        for section, values in observed.items()
    }


def steady(first: Observed, second: Observed) -> Observed:
    """Leave out what differs from run to run, such as job ids and a column of UUIDs."""
    agreed: Observed = {}
    for section, values in second.items():
        for name, value in values.items():
            if name not in first.get(section, {}):
                continue
            earlier = first[section][name]
            if section in service_names("tables"):
                agreed.setdefault(section, {})[name] = _steady_rows(earlier, value)
            elif isinstance(value, bytes):
                agreed.setdefault(section, {})[name] = object_form(value if value == earlier else None)
            elif value == earlier:
                agreed.setdefault(section, {})[name] = value
    return agreed


def object_form(content: bytes | None) -> Any:
    """Text that is short enough to read; of anything else, only that it exists."""
    if content is None or len(content) > MAX_TEXT:
        return {"exists": True}
    try:
        return content.decode().replace("\r\n", "\n")
    except UnicodeDecodeError:
        return {"exists": True}


def _steady_rows(first: Sequence[Row], second: Sequence[Row]) -> Any:
    def column(rows: Sequence[Row], name: str) -> list[str]:
        return sorted(repr(row.get(name)) for row in rows)

    names = [name for name in second[0] if column(first, name) == column(second, name)] if second else []
    if second and (len(second) > MAX_ROWS or not names):
        return {"count": len(second)}
    return [{name: row[name] for name in names} for row in second]
