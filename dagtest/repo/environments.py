"""An environment's Variables, Connections and environment variables, gathered from settings and files."""

import json
from io import StringIO
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from msgspec.structs import replace

from dagtest.model.errors import InputError, UsageError
from dagtest.model.settings import Environment, Settings
from dagtest.model.suggest import with_suggestion
from dagtest.repo.text import read_text

CONNECTION_FIELDS = ("conn_type", "host", "schema", "login", "password", "port", "extra")
_OTHER_FIELDS = ("conn_id", "description", "id", "is_encrypted", "is_extra_encrypted", "team_name", "uri")


def resolve_environment(environment: Environment, settings: Settings) -> Environment:
    """Later sources win: shared fixtures, the environment's fixtures, its named files, then the settings."""
    environ = _dotenv(settings.path(environment.dotenv)) if environment.dotenv else {}
    environ |= environment.environ
    variables: dict[str, Any] = {}
    for file in _files(settings, "variables", environment.name, environment.variables_file):
        variables |= {key: _exported_value(value) for key, (value, _) in _entries(file, "key").items()}
    variables |= _take(environ, "AIRFLOW_VAR_") | environment.variables

    connections = {}
    for file in _files(settings, "connections", environment.name, environment.connections_file):
        for name, (value, line) in _entries(file, "conn_id").items():
            try:
                connections[name] = parse_connection(value)
            except ValueError as error:
                raise InputError(file, line, f"connection {name!r}: {error}") from None
    for name, value in (_take(environ, "AIRFLOW_CONN_") | environment.connections).items():
        try:
            connections[name] = parse_connection(value)
        except ValueError as error:
            raise UsageError(f"connection {name!r} of environment {environment.name}: {error}") from None

    texts = {
        key: value if isinstance(value, str) else json.dumps(value, default=str) for key, value in variables.items()
    }
    return replace(environment, variables=texts, connections=connections, environ=environ)


def parse_connection(value: Any) -> dict[str, Any]:
    """Read a Connection given as a URI, as JSON text or as a mapping. Errors never repeat the value."""
    if isinstance(value, str):
        value = json.loads(value) if value.lstrip().startswith("{") else {"uri": value}
    if not isinstance(value, dict):
        raise ValueError("expected a URI or a mapping of fields")
    fields = {key.lower().replace("-", "_").replace("extra_dejson", "extra"): item for key, item in value.items()}
    for key in fields:
        if key not in CONNECTION_FIELDS + _OTHER_FIELDS:
            raise ValueError(with_suggestion(f"unknown field {key!r}", key, CONNECTION_FIELDS))
    if fields.get("uri"):
        fields = _parse_uri(str(fields["uri"]))
    if not fields.get("conn_type"):
        raise ValueError("conn_type is missing")
    extra, port = fields.get("extra") or {}, fields.get("port") or None
    extra = json.loads(extra) if isinstance(extra, str) else extra
    if not isinstance(extra, dict):
        raise ValueError("extra must be a mapping, or the JSON text of one")
    if port is not None and not str(port).isdecimal():
        raise ValueError("port must be a number")
    texts = {key: None if fields.get(key) is None else str(fields[key]) for key in CONNECTION_FIELDS}
    conn_type = str(fields["conn_type"]).lower().replace("postgresql", "postgres").replace("-", "_")
    return texts | {"conn_type": conn_type, "port": port and int(port), "extra": extra}


def _parse_uri(uri: str) -> dict[str, Any]:
    conn_type, _, rest = uri.partition("://")
    # Airflow allows the host a protocol of its own: http://https://example.com.
    protocol, nested, _ = rest.partition("://")
    has_protocol = bool(nested) and protocol.isalnum()
    parts = urlsplit(rest if has_protocol else f"//{rest}")
    host, _, port = parts.netloc.rpartition("@")[2].partition(":")
    query = dict(parse_qsl(parts.query, keep_blank_values=True))
    return {
        "conn_type": conn_type if rest or uri.endswith("://") else None,
        "host": f"{protocol}://" * has_protocol + unquote(host) or None,
        "port": port,
        "schema": unquote(parts.path[1:]) or None,
        "login": parts.username and unquote(parts.username),
        "password": parts.password and unquote(parts.password),
        "extra": query.get("__extra__", query),
    }


def _files(settings: Settings, kind: str, env: str, named: str | None) -> list[Path]:
    folder = settings.path(settings.fixtures)
    present = sorted(folder.iterdir()) if folder.is_dir() else []
    files = []
    for stem in (kind, f"{kind}.{env}".lower()):
        found = [file for file in present if file.name.lower() in (f"{stem}.json", f"{stem}.yml", f"{stem}.yaml")]
        if len(found) > 1:
            raise InputError(found[1], None, f"{found[0].name} says the same kind of thing; keep one of the two")
        files += found
    return files + ([settings.path(named)] if named else [])


def _entries(file: Path, name_field: str) -> dict[str, tuple[Any, int]]:
    """Each entry of a mapping, or of a list of records, with its line."""
    from dagtest.repo.yamlfile import read_yaml

    node = read_yaml(file)
    if node is None:
        return {}
    if isinstance(node.value, dict):
        return {name: (item.data(), node.key_lines[name]) for name, item in node.value.items()}
    entries = {}
    for item in node.value if isinstance(node.value, list) else [node]:
        record = item.data()
        if not isinstance(record, dict) or name_field not in record:
            raise InputError(file, item.line, f"expected a mapping by name, or records that each have a {name_field!r}")
        name = str(record.pop(name_field))
        entries[name] = (record.get("value", record.get("val", record)), item.line)
    return entries


def _exported_value(value: Any) -> Any:
    """`airflow variables export` wraps a Variable that has a description."""
    return value["value"] if isinstance(value, dict) and value.keys() == {"value", "description"} else value


def _dotenv(file: Path) -> dict[str, str]:
    from dotenv.parser import parse_stream

    environ = {}
    for binding in parse_stream(StringIO(read_text(file))):
        if binding.error:
            raise InputError(file, binding.original.line, "expected NAME=value")
        if binding.key:
            environ[binding.key] = binding.value or ""
    return environ


def _take(environ: dict[str, str], prefix: str) -> dict[str, str]:
    names = [name for name in environ if name.startswith(prefix)]
    return {name.removeprefix(prefix).lower(): environ.pop(name) for name in names}
