"""Holding a settings table to its keys and types, with errors that name the line and say what is allowed."""

import re
from typing import Any, get_args, get_type_hints

import msgspec

from dagtest.model.settings import Conventions, Environment, Limits, OperatorEntry, Settings
from dagtest.model.suggest import with_suggestion
from dagtest.repo.root import SettingsFile

Table = dict[str, Any]

_KINDS = {
    "array": "a list in [brackets]",
    "bool": "true or false",
    "float": "a number",
    "int": "a whole number",
    "object": "a table",
    "str": "text in quotes",
}


def to_settings(table: Table, file: SettingsFile) -> Settings:
    _refuse_unknown_keys(table, Settings, file)
    _refuse_unknown_keys(table.get("conventions"), Conventions, file)
    _refuse_unknown_keys(table.get("limits"), Limits, file)
    for key, section in (("environments", Environment), ("operators", OperatorEntry)):
        entries = table.get(key, {})
        if not isinstance(entries, dict) or not all(isinstance(entry, dict) for entry in entries.values()):
            raise file.error(key, f"{key} must be tables by name, such as [{key}.NAME]")
        for entry in entries.values():
            _refuse_unknown_keys(entry, section, file)
    environments = [entry | {"name": name} for name, entry in table.get("environments", {}).items()]
    dotted = {"airflow": _dotted(table["airflow"])} if isinstance(table.get("airflow"), dict) else {}
    try:
        settings = msgspec.convert(table | dotted | {"environments": environments}, Settings)
    except msgspec.ValidationError as error:
        cause, _, place = str(error).partition(" - at ")
        key = re.findall(r"[a-z][\w-]*", place)[-1]
        subject = f"each value of {key!r}" if place.endswith("]`") else f"the setting {key!r}"
        raise file.error(key, f"{subject} must be {_allowed(key, cause)}") from None
    _check_conventions(settings.conventions, file)
    for key, limit in table.get("limits", {}).items():
        if limit <= 0:
            raise file.error(key, f"the setting {key!r} must be above 0")
    for option in settings.airflow:
        if "." not in option:
            raise file.error(option, f"the Airflow option {option!r} must be written as section.key")
    return settings


def _allowed(key: str, cause: str) -> str:
    """Put msgspec's complaint in the words of TOML."""
    if expected := re.match(r"Expected `([^`]+)`", cause):
        return " or ".join(_KINDS[kind] for kind in expected[1].split(" | ") if kind in _KINDS)
    choices = get_type_hints(Settings)[key.replace("-", "_")]
    while not isinstance(get_args(choices)[-1], str):
        choices = [kind for kind in get_args(choices) if kind is not type(None)][-1]
    return " or ".join(f'"{choice}"' for choice in get_args(choices))


def _check_conventions(conventions: Conventions, file: SettingsFile) -> None:
    values = msgspec.to_builtins(conventions)
    for key in ("name-pattern", "dag-id-pattern", "task-id-pattern"):
        try:
            re.compile(values[key] or "")
        except re.error as error:
            raise file.error(key, f"{key} is not a regular expression: {error}") from None
    for key in ("path", "dag-id", "project-pattern"):
        if re.search("[{}]", re.sub(r"\{\w+\}", "", values[key] or "")):
            raise file.error(key, f"{key} has a stray brace; a placeholder is written as {{name}}")


def _refuse_unknown_keys(table: object, section: type[msgspec.Struct], file: SettingsFile) -> None:
    known = set(section.__struct_encode_fields__) - {"root", "name"}
    for key in table if isinstance(table, dict) else ():
        if key not in known:
            raise file.error(key, with_suggestion(f"unknown setting {key!r}", key, known))


def _dotted(table: Table) -> Table:
    """Accept `core.key = 1`, which TOML nests, as well as `"core.key" = 1`."""
    flat: Table = {}
    for key, value in table.items():
        flat |= {f"{key}.{inner}": item for inner, item in value.items()} if isinstance(value, dict) else {key: value}
    return {key.lower(): value for key, value in flat.items()}
