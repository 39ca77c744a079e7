"""The repository's files that a load has read, and where things are written in them."""

import ast
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dagtest.inspect.syntax import Module, parse_module, passed_values, spans
from dagtest.model.errors import InputError
from dagtest.model.findings import Location
from dagtest.repo.text import read_text
from dagtest.verdict.frames import Stack


class Sources:
    def __init__(self, root: Path, opened: Sequence[str]) -> None:
        """`opened` may grow, as rendering reads more files."""
        self.root, self.opened = root, opened
        self._texts: dict[str, str] = {}
        self._lines: dict[str, list[str]] = {}
        self._modules: dict[str, Module] = {}

    def text(self, path: str) -> str:
        if path not in self._texts:
            try:
                self._texts[path] = read_text(self.root / path)
            except InputError:
                self._texts[path] = ""
        return self._texts[path]

    def lines(self, path: str) -> list[str]:
        if path not in self._lines:
            self._lines[path] = self.text(path).split("\n")
        return self._lines[path]

    def line(self, location: Location) -> str:
        lines, index = self.lines(location.path), (location.line or 1) - 1
        return lines[index] if index < len(lines) else ""

    def module(self, path: str) -> Module:
        if path not in self._modules:
            self._modules[path] = parse_module(path, self.text(path))
        return self._modules[path]

    def python_files(self) -> list[str]:
        return [path for path in self.opened if path.endswith(".py")]

    def calls(self, stack: Stack) -> Iterator[tuple[Module, ast.Call]]:
        """The calls on a stack, with the decorators of the functions that they call."""
        for frame in stack:
            module = self.module(frame.path)
            for call in module.calls.get(frame.line or 0, ()):
                yield module, call
                if isinstance(call.func, ast.Name):
                    yield from ((module, decorator) for decorator in module.decorators.get(call.func.id, ()))

    def passes(self, frame: Location, text: str) -> bool:
        """Whether a frame's call has this text as an argument."""
        calls = self.module(frame.path).calls.get(frame.line or 0, ())
        values = (value for call in calls for value in passed_values(call))
        return any(isinstance(value, ast.Constant) and value.value == text for value in values)

    def search(self, pattern: str, paths: Iterable[str]) -> Location | None:
        for path in paths:
            if found := re.search(pattern, text := self.text(path), re.MULTILINE):
                return Location(path, text.count("\n", 0, found.end()) + 1)
        return None

    def is_in_constructor(self, frame: Location) -> bool:
        return any(spans(node, frame.line or 0) for node in self.module(frame.path).constructors)
