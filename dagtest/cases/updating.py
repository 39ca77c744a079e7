"""Writes new expectations into a file of cases."""

import fcntl
import os
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from dagtest.cases.casefile import Case, entries, items, with_node
from dagtest.cases.editing import REMOVED, SharedValueError, YamlEditor
from dagtest.model.errors import InputError
from dagtest.repo.text import read_text, rewrite_text
from dagtest.repo.yamlfile import Node, parse_yaml
from dagtest.repo.yamlwriter import flow


class FileUpdate:
    """Collects the changes to a file's cases and writes them together, as each write has to parse the whole file."""

    def __init__(self, path: Path, source: str, mask: Callable[[str], str]) -> None:
        self._path, self._source, self._mask = path, source, mask
        self._pending: list[tuple[Case, dict[str, Any]]] = []

    def change(self, case: Case, changes: dict[str, Any]) -> tuple[Case, bool]:
        """Change some keys of a case. Return the case as it will be, and whether that differs."""
        new = entries(case.node) | changes
        try:
            added = self._editor.added_text(("tests", case.index), new)
        except SharedValueError:
            cause = "this case cannot be updated without changing a shared anchor; edit it by hand"
            raise InputError(case.source, case.node.line, cause) from None
        node = _as_node(new, case.node, case.node.line)
        if node.data() == case.node.data():
            return case, False
        if self._mask(added) != added:
            raise InputError(case.source, case.node.line, "updating this case would write a secret into the file")
        self._pending.append((case, new))
        return with_node(case, node), True

    def save(self) -> None:
        pending, self._pending = self._pending, []
        if not pending:
            return
        with _locked(self._path.resolve().parent):
            text = read_text(self._path)
            root = parse_yaml(text, self._source)
            tests: list[Any] = list(items(entries(root).get("tests")))
            for case, new in pending:
                if case.index >= len(tests) or tests[case.index].data() != case.node.data():
                    raise InputError(case.source, case.node.line, "the case changed while pytest ran; update it again")
                tests[case.index] = new
            document = entries(root) | {"tests": tests}
            edited = YamlEditor(text).edited(document)
            if not _means(edited, _as_node(document, root, 1)):
                raise InputError(self._source, None, "the file's layout keeps it from being updated; edit it by hand")
            rewrite_text(self._path, edited)

    @cached_property
    def _editor(self) -> YamlEditor:
        return YamlEditor(read_text(self._path))


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """xdist workers update the cases of one file at once. The lock is on its folder, as a write replaces the file."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _as_node(value: Any, old: Node | None, line: int) -> Node:
    """What a changed value reads as once it is written. It keeps the lines of what it replaces."""
    if isinstance(value, Node):
        return value
    if isinstance(value, Mapping):
        lines = {str(key): (old.key_lines if old else {}).get(key, line) for key in value}
        children = {str(key): _as_node(item, entries(old).get(key), lines[str(key)]) for key, item in value.items()}
        return Node(children, line, key_lines=lines)
    if isinstance(value, list | tuple):
        return Node([_as_node(item, None, line) for item in value if item is not REMOVED], line)
    scalar = parse_yaml(flow(value), "value")
    return Node(scalar.value, line, scalar.quoted) if scalar else Node(None, line)


def _means(text: str, wanted: Node) -> bool:
    try:
        root = parse_yaml(text, "edited")
    except InputError:
        return False
    return root is not None and root.data() == wanted.data()
