"""An environment's Variables, Connections and environment variables, gathered from settings and files."""

import json
from collections.abc import Iterator, Mapping
from io import StringIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from dagtest.model.errors import InputError, UsageError
from dagtest.model.settings import Environment, Settings
from dagtest.repo.connections import parse_connection
from dagtest.repo.text import read_text

if TYPE_CHECKING:
    from dagtest.repo.yamlfile import Node

FILE_SUFFIXES = (".json", ".yml", ".yaml")
_VARIABLE_PREFIX, _CONNECTION_PREFIX = "AIRFLOW_VAR_", "AIRFLOW_CONN_"


def resolve_environment(environment: Environment, settings: Settings) -> Environment:
    """Later sources win: shared fixtures, the environment's fixtures, its named files, then the settings."""
    environ = _dotenv(settings.path(environment.dotenv)) if environment.dotenv else {}
    environ |= environment.environ
    return replace(
        environment,
        variables=_variables(environment, settings, environ),
        connections=_connections(environment, settings, environ),
        environ={
            name: text for name, text in environ.items() if not name.startswith((_VARIABLE_PREFIX, _CONNECTION_PREFIX))
        },
    )


def _variables(environment: Environment, settings: Settings, environ: Mapping[str, str]) -> dict[str, str]:
    values: dict[str, Any] = {}
    for file in _files(settings, "variables", environment.name, environment.variables_file):
        values |= {key: _variable_value(node) for key, node, _ in _entries(file, "key")}
    values |= _in_environ(environ, _VARIABLE_PREFIX, [*values, *environment.variables]) | environment.variables
    return {key: value if isinstance(value, str) else json.dumps(value, default=str) for key, value in values.items()}


def _connections(environment: Environment, settings: Settings, environ: Mapping[str, str]) -> dict[str, Any]:
    connections = {}
    for file in _files(settings, "connections", environment.name, environment.connections_file):
        for name, node, line in _entries(file, "conn_id"):
            try:
                connections[name] = parse_connection(node.data())
            except ValueError as error:
                raise InputError(file, line, f"connection {name!r}: {error}") from None
    stated = _in_environ(environ, _CONNECTION_PREFIX, list(connections)) | environment.connections
    for name, value in stated.items():
        try:
            connections[name] = parse_connection(value)
        except ValueError as error:
            raise UsageError(f"connection {name!r} of environment {environment.name}: {error}") from None
    return connections


def _in_environ(environ: Mapping[str, str], prefix: str, known: list[str]) -> dict[str, str]:
    """Airflow looks a key up in capitals, so one environment variable answers each spelling of it."""
    names = [name.removeprefix(prefix) for name in environ if name.startswith(prefix)]
    keys = [*map(str.lower, names), *names, *known]
    by_capitals = {name.upper(): environ[prefix + name] for name in names}
    return {key: by_capitals[key.upper()] for key in keys if key.upper() in by_capitals}


def _files(settings: Settings, kind: str, env: str, named: str | None) -> list[Path]:
    folder = settings.path(settings.fixtures)
    present = sorted(folder.iterdir()) if folder.is_dir() else []
    files = []
    for stem in (kind, f"{kind}.{env}".lower()):
        found = [file for file in present if file.stem.lower() == stem and file.suffix.lower() in FILE_SUFFIXES]
        if len(found) > 1:
            raise InputError(found[1], None, f"{found[0].name} says the same kind of thing; keep one of the two")
        files += found
    return files + ([settings.path(named)] if named else [])


def _entries(file: Path, name_field: str) -> Iterator[tuple[str, "Node", int]]:
    """Each entry of a mapping, or of a list of records, with its name and its line."""
    from dagtest.repo.yamlfile import read_yaml

    node = read_yaml(file)
    if node is None:
        return
    if isinstance(node.value, dict):
        yield from ((name, item, node.key_lines[name]) for name, item in node.value.items())
        return
    for item in node.value if isinstance(node.value, list) else [node]:
        record = item.value
        if not isinstance(record, dict) or name_field not in record:
            raise InputError(file, item.line, f"expected a mapping by name, or records that each have a {name_field!r}")
        yield str(record[name_field].value), record.get("value") or record.get("val") or item, item.line


def _variable_value(node: "Node") -> Any:
    """`airflow variables export` wraps a Variable that has a description."""
    if isinstance(node.value, dict) and node.value.keys() == {"value", "description"}:
        node = node.value["value"]
    # A Variable is text, so `1.10` must keep its zero.
    return node.value if isinstance(value := node.data(), float) else value


def _dotenv(file: Path) -> dict[str, str]:
    from dotenv.parser import parse_stream
    from dotenv.variables import parse_variables

    environ: dict[str, str] = {}
    for binding in parse_stream(StringIO(read_text(file))):
        if binding.error:
            raise InputError(file, binding.original.line, "expected NAME=value")
        if binding.key:
            value = binding.value or ""
            # As in Compose and a shell, single quotes keep a `$`. This machine's own variables are not production's.
            is_literal = binding.original.string.partition("=")[2].lstrip().startswith("'")
            expanded = (atom.resolve(environ) for atom in parse_variables(value))
            environ[binding.key] = value if is_literal else "".join(expanded)
    return environ
