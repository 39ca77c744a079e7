"""Writes the tables and objects that a case or a stub describes."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from dagtest.fakes.hub import Fakes
from dagtest.model.errors import UsageError
from dagtest.model.suggest import with_suggestion
from dagtest.repo.root import missing_path
from dagtest.services import FakeService, service_named, service_names

_TABLE_KEYS, _OBJECT_KEYS = ("rows", "file", "schema"), ("json", "file")


def write_given(fakes: Fakes, given: Mapping[str, Any], folder: Path) -> None:
    """Replace tables and objects. If a task is running, they count as its writes.

    `given` maps a service to tables, each a list of rows or `{rows | file, schema}`, or to objects, each its text,
    `{json}` or `{file}`. A `file` is found from `folder`.
    """
    for name, contents in given.items():
        service = service_named(name)
        if service is None or service.kind == "replies":
            known = [*service_names("tables"), *service_names("objects")]
            raise UsageError(with_suggestion(f"{name!r} is no service that holds tables or objects", name, known))
        if not isinstance(contents, Mapping):
            raise UsageError(f"{name} must be a mapping from the names of {service.kind} to their contents")
        for key, value in contents.items():
            if service.kind == "tables":
                _write_table(fakes, service, key, value, folder)
            else:
                fakes.get(name).put(key, _content(key, value, folder))


def _write_table(fakes: Fakes, service: FakeService, table: str, value: Any, folder: Path) -> None:
    form = _form(table, value, _TABLE_KEYS) if isinstance(value, Mapping) else {"rows": value}
    if isinstance(form.get("rows"), str):
        raise UsageError(f"{table} must be a list of rows; give a file as {{file: PATH}}")
    database = fakes.get(service.name)
    database.load(table, _file(form, folder) if "file" in form else form.get("rows") or [], schema=form.get("schema"))
    if fakes.stage.activity:
        names = [name for name in database.tables() if f".{name}".endswith(f".{table}")]
        fakes.stage.touch(service.prefix + min(names or [table], key=len), "replace", len(database.rows(table)))


def _content(key: str, value: Any, folder: Path) -> bytes | str:
    if isinstance(value, list) or value is None:
        raise UsageError(f"{key} must be text, {{json: ...}} or {{file: PATH}}")
    if not isinstance(value, Mapping):
        return str(value)
    form = _form(key, value, _OBJECT_KEYS)
    return (
        _file(form, folder).read_bytes()
        if "file" in form
        else json.dumps(form["json"], ensure_ascii=False, default=str)
    )


def _form(name: str, value: Mapping[str, Any], keys: tuple[str, ...]) -> Mapping[str, Any]:
    if not value or value.keys() - keys:
        raise UsageError(f"{name} takes {', '.join(keys)}, but has {', '.join(value) or 'nothing'}")
    if keys[0] in value and "file" in value:
        raise UsageError(f"{name} has both {keys[0]} and file; keep one")
    return value


def _file(form: Mapping[str, Any], folder: Path) -> Path:
    path = folder / str(form["file"])
    if not path.is_file():
        raise UsageError(missing_path(path))
    return path
