"""The repository's files that a load has read, and where things are written in them."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path

from dagtest.engine.frames import Stack
from dagtest.model.errors import InputError
from dagtest.model.findings import Location
from dagtest.repo.text import read_text

Function = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda


class Module:
    """One Python file's syntax tree, indexed in a single walk."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self.lines = path, text, text.split("\n")
        self.calls: dict[int, list[ast.Call]] = defaultdict(list)
        self.functions: list[Function] = []
        self.strings: list[ast.Constant | ast.JoinedStr] = []
        self.keys: dict[str, list[int]] = defaultdict(list)
        """The lines at which each name is a keyword argument or a dict key."""
        self.imports: list[ast.Import | ast.ImportFrom] = []
        try:
            self.tree = ast.parse(text)
        except (SyntaxError, ValueError, RecursionError):
            self.tree = ast.parse("")
        self._index()

    def _index(self) -> None:
        pending: list[ast.AST] = [self.tree]
        while pending:
            node = pending.pop()
            if isinstance(node, ast.JoinedStr) or (isinstance(node, ast.Constant) and isinstance(node.value, str)):
                self.strings.append(node)
                continue
            if isinstance(node, ast.Call):
                # Python names the line of the method, where a chain of calls spans several.
                for line in {node.lineno, node.func.end_lineno or 0}:
                    self.calls[line].append(node)
            elif isinstance(node, Function):
                self.functions.append(node)
            elif isinstance(node, ast.Import | ast.ImportFrom):
                self.imports.append(node)
            for name, line in _own_keys(node):
                self.keys[name].append(line)
            pending += ast.iter_child_nodes(node)

    def function_at(self, first_line: int, name: str) -> Function | None:
        """Find a code object's definition; its first line is that of its first decorator."""
        found = self._by_start.get((first_line, name), [])
        return found[0] if len(found) == 1 else None

    @cached_property
    def _by_start(self) -> dict[tuple[int, str], list[Function]]:
        starts = defaultdict(list)
        for node in self.functions:
            first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            starts[first, getattr(node, "name", "<lambda>")].append(node)
        return starts

    @cached_property
    def decorators(self) -> dict[str, list[ast.Call]]:
        """The calls that decorate each function, by its name."""
        named = (node for node in self.functions if not isinstance(node, ast.Lambda))
        return {node.name: [call for call in node.decorator_list if isinstance(call, ast.Call)] for node in named}

    @cached_property
    def constructors(self) -> list[Function]:
        return [node for node in self.functions if getattr(node, "name", "") == "__init__"]


class Sources:
    def __init__(self, root: Path, opened: Sequence[str]) -> None:
        """`opened` may grow, as rendering reads more files."""
        self.root, self.opened = root, opened
        self._texts: dict[str, str] = {}
        self._lines: dict[str, list[str]] = {}

    def text(self, path: str) -> str:
        if path not in self._texts:
            try:
                self._texts[path] = read_text(self.root / path)
            except InputError:
                self._texts[path] = ""
        return self._texts[path]

    def module(self, path: str) -> Module:
        return _module(path, self.text(path))

    def python_files(self) -> list[str]:
        return [path for path in self.opened if path.endswith(".py")]

    def line(self, location: Location) -> str:
        if location.path not in self._lines:
            self._lines[location.path] = self.text(location.path).split("\n")
        index = (location.line or 1) - 1
        return "".join(self._lines[location.path][index : index + 1])

    def calls(self, stack: Stack) -> Iterator[tuple[Module, ast.Call]]:
        """The calls on a stack, with the decorators of the functions that they call."""
        for frame in stack:
            module = self.module(frame.path)
            for call in module.calls.get(frame.line or 0, ()):
                yield module, call
                for decorator in module.decorators.get(getattr(call.func, "id", ""), ()):
                    yield module, decorator

    def argument(self, stack: Stack, *names: str) -> Location | None:
        """Where the first of these keyword arguments that is given is passed."""
        keywords = [(module, keyword) for module, call in self.calls(stack) for keyword in call.keywords]
        found = (Location(module.path, word.lineno) for name in names for module, word in keywords if word.arg == name)
        return next(found, None)

    def passes(self, frame: Location, text: str) -> bool:
        """Whether a frame's call has this text as an argument."""
        calls = self.module(frame.path).calls.get(frame.line or 0, ())
        values = (value for call in calls for value in (*call.args, *(keyword.value for keyword in call.keywords)))
        return any(isinstance(value, ast.Constant) and value.value == text for value in values)

    def key(self, stack: Stack, name: str) -> Location | None:
        """Where a name is an argument or a dict key: in the stack's calls, else nearest above them, else anywhere."""
        for module, call in self.calls(stack):
            if lines := [line for line in module.keys.get(name, ()) if call.lineno <= line <= (call.end_lineno or 0)]:
                return Location(module.path, min(lines))
        for frame in (*stack, *map(Location, self.python_files())):
            if lines := self.module(frame.path).keys.get(name, []):
                return Location(frame.path, max((n for n in lines if n <= (frame.line or 0)), default=min(lines)))
        return self.search(rf"^[\s\"-]*{re.escape(name)}\"?\s*:", [p for p in self.opened if not p.endswith(".py")])

    def search(self, pattern: str, paths: Iterable[str]) -> Location | None:
        for path in paths:
            if found := re.search(pattern, text := self.text(path), re.MULTILINE):
                return Location(path, text.count("\n", 0, found.end()) + 1)
        return None

    def author_frames(self, stack: Stack, plugins: str) -> Stack:
        """Drop the frames of constructors and plugins, which are not where a task or DAG is written."""

        def is_machinery(frame: Location) -> bool:
            spans = ((node.lineno, node.end_lineno or 0) for node in self.module(frame.path).constructors)
            return frame.path.startswith(f"{plugins}/") or any(
                start <= (frame.line or 0) <= end for start, end in spans
            )

        return tuple(frame for frame in stack if not is_machinery(frame)) or stack


@lru_cache(maxsize=64)
def _module(path: str, text: str) -> Module:
    return Module(path, text)


def _own_keys(node: ast.AST) -> list[tuple[str, int]]:
    if isinstance(node, ast.keyword) and node.arg:
        return [(node.arg, node.lineno)]
    if isinstance(node, ast.Dict):
        return [(str(key.value), key.lineno) for key in node.keys if isinstance(key, ast.Constant)]
    return []
