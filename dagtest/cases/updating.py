"""Writes a case's new `expect` into its file."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dagtest.cases.casefile import Case, entries, items, read_cases
from dagtest.cases.editing import edit
from dagtest.model.errors import InputError
from dagtest.repo.text import read_text, rewrite_text
from dagtest.repo.yamlfile import Node, parse_yaml


def update_case(case: Case, changes: Callable[[Case], dict[str, Any]], mask: Callable[[str], str]) -> tuple[Case, bool]:
    """Change some keys of a case, as the file has it now. Return the new case, and whether the file changed."""
    with _locked(case.path.resolve().parent):
        text, current = read_text(case.path), read_cases(case.path, case.source)[case.index]
        old = parse_yaml(text, case.source)
        tests: list[Any] = list(items(entries(old)["tests"]))
        tests[case.index] = entries(current.node) | changes(current)
        edited = edit(text, entries(old) | {"tests": tests})
        if edited != text:
            _refuse_side_effects(current, old, edited)
            added = "\n".join(set(edited.split("\n")) - set(text.split("\n")))
            if mask(added) != added:
                raise InputError(
                    case.source, current.node.line, "updating this case would write a secret into the file"
                )
            rewrite_text(case.path, edited)
        return read_cases(case.path, case.source)[case.index], edited != text


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """xdist workers update the cases of one file at once. The lock is on its folder, as a write replaces the file."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _refuse_side_effects(case: Case, old: Node | None, edited: str) -> None:
    def others(root: Node | None) -> Any:
        document = root.data() if root else {}
        own = document["tests"].pop(case.index)
        return document, {key: value for key, value in own.get("given", {}).items() if key != "date"}

    try:
        is_safe = others(old) == others(parse_yaml(edited, case.source))
    except InputError:
        is_safe = False
    if not is_safe:
        cause = (
            "this case cannot be updated without changing more of the file, as with a shared anchor; edit it by hand"
        )
        raise InputError(case.source, case.node.line, cause)
