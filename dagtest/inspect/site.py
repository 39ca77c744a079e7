"""Where one task or DAG is written."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from dagtest.inspect.locator import Locator
from dagtest.inspect.sources import Sources
from dagtest.inspect.syntax import Module, literal_text, spans
from dagtest.model.findings import Location
from dagtest.verdict.frames import Stack


@dataclass
class Site:
    sources: Sources
    locator: Locator
    stack: Stack
    location: Location

    def __post_init__(self) -> None:
        self._located: dict[tuple[str, str], list[Location]] = {}

    @cached_property
    def _calls(self) -> list[tuple[Module, ast.Call]]:
        return list(self.sources.calls(self.stack))

    def keyword(self, *names: str) -> Location | None:
        """Where the first of these keyword arguments that is given is passed."""
        for name in names:
            for module, call in self._calls:
                for keyword in call.keywords:
                    if keyword.arg == name:
                        return Location(module.path, keyword.lineno)
        return None

    def argument(self, *names: str) -> Location:
        return self.keyword(*names) or self.location

    def value(self, text: str, *fields: str) -> Location:
        """Where a field's value is spelt out, which may be in a list or in the call of a factory."""
        return self._literal(text.__eq__, self.argument(*fields))

    def holding(self, part: str, field: str) -> Location:
        """Like `value`, for the string that holds a part."""
        return self._literal(lambda text: part in text, self.argument(field))

    def _literal(self, matches: Callable[[str], bool], field: Location) -> Location:
        places = [
            Location(module.path, node.lineno)
            for module, call in self._calls
            for node in ast.walk(call)
            if isinstance(node, ast.Constant) and matches(literal_text(node) or "")
        ]
        # An earlier argument, such as the task's id, may have the same text.
        below = (place for place in places if place.path == field.path and (place.line or 0) >= (field.line or 0))
        return next(below, places[0] if places else field)

    def key(self, name: str) -> Location | None:
        """Where a name is an argument or a dict key: in the stack's calls, else nearest above them, else anywhere."""
        if found := self._key_in_calls(name):
            return found
        for frame in (*self.stack, *map(Location, self.sources.python_files())):
            if lines := self.sources.module(frame.path).keys.get(name):
                above = (line for line in lines if line <= (frame.line or 0))
                return Location(frame.path, max(above, default=min(lines)))
        data_files = [path for path in self.sources.opened if not path.endswith(".py")]
        return self.sources.search(rf"^[\s\"-]*{re.escape(name)}\"?\s*:", data_files)

    def _key_in_calls(self, name: str) -> Location | None:
        for module, call in self._calls:
            if lines := [line for line in module.keys.get(name, ()) if spans(call, line)]:
                return Location(module.path, min(lines))
        return None

    def lines(self, text: str, field: str) -> list[Location]:
        """For each line of a field's text, the line that the user would edit."""
        if (text, field) not in self._located:
            self._located[text, field] = self.locator.lines(text, self.stack, self.argument(field))
        return self._located[text, field]

    def columns(self, text: str, field: str) -> list[Location]:
        """Like `lines`, with the column at which each line starts where it stands there unchanged."""
        places = zip(text.split("\n"), self.lines(text, field), strict=True)
        return [Location(at.path, at.line, self.sources.line(at).find(line) + 1 or None) for line, at in places]

    def place(self, text: str, part: str, field: str) -> Location:
        """Where a part of a field's text is written."""
        return self.lines(text, field)[text.count("\n", 0, max(text.find(part), 0))]
