"""Replies written in YAML: those of fixtures/http.yml, and those that a case is given."""

import re
from pathlib import Path
from typing import Any

from dagtest.model.errors import InputError
from dagtest.model.suggest import did_you_mean
from dagtest.repo.root import missing_path
from dagtest.repo.yamlfile import Node, read_yaml

_FILE_NAMES = ("http.yml", "http.yaml")
_KEYS = ("url", "method", "status", "json", "body", "file", "headers")
_CONTENTS = ("json", "body", "file")


def replies_files(fixtures: Path | None) -> list[Path]:
    """The cache learns from these looks that a result depends on the file, even while there is none."""
    return [path for name in _FILE_NAMES if fixtures and (path := fixtures / name).is_file()]


def read_replies(path: Path) -> list[Node]:
    """The file is a list of replies, which may stand under `http` as it does in a case."""
    root = read_yaml(path)
    if root and isinstance(root.value, dict) and list(root.value) == ["http"]:
        root = root.value["http"]
    if root is None or root.value is None:
        return []
    if not isinstance(root.value, list):
        raise InputError(path, root.line, "write a list of replies, each starting with '- url:'")
    return root.value


def reply_options(reply: Node, path: Path, folder: Path) -> dict[str, Any]:
    """The arguments of `HttpStubs.add`. `path` names the reply's file in messages, and `folder` holds it."""
    if not isinstance(own := reply.value, dict) or "url" not in own:
        raise InputError(path, reply.line, "a reply must be a mapping with a 'url'")
    options: dict[str, Any] = {}
    for key, node in own.items():
        if key not in _KEYS:
            advice = did_you_mean(key, _KEYS) or f"it takes {', '.join(_KEYS)}"
            raise InputError(path, reply.key_lines[key], f"unknown key {key!r} in a reply; {advice}")
        options[key] = _value(key, node, path)
    if len(contents := [key for key in own if key in _CONTENTS]) > 1:
        raise InputError(path, reply.line, f"{contents[0]!r} and {contents[1]!r} exclude each other; keep one")
    if "file" in options:
        file = folder / options.pop("file")
        if not file.is_file():
            raise InputError(path, own["file"].line, missing_path(file))
        options["body"] = file.read_bytes()
    return options


def _value(key: str, node: Node, path: Path) -> Any:
    """Text stays as it is written, so that `1.10` keeps its zero."""
    if key == "json":
        return node.data()
    if key == "body" and node.value is None:
        return ""
    if key == "headers":
        if not isinstance(node.value, dict):
            raise InputError(path, node.line, "'headers' must be a mapping")
        return {name: _value("header", item, path) for name, item in node.value.items()}
    if not isinstance(node.value, str):
        raise InputError(path, node.line, f"a reply's {key} must be text")
    return int(node.value) if key == "status" and re.fullmatch(r"\d{3}", node.value) else node.value
