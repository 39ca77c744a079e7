"""Written text as a pattern with holes, to be matched with the lines of a rendered text."""

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from dagtest.inspect.syntax import String

_HOLE = re.compile(r"\0|\{\{.*?\}\}+|\{%.*?%\}|\{[^{}]*\}|%(?:\(\w+\))?s|[{}]")
_SHORT = 8


class Explained(NamedTuple):
    weight: int
    """How many characters of a rendered line a literal accounts for."""
    lines: Sequence[int]
    """On which lines of its file."""


class Literal:
    """A string in Python code, or a whole file."""

    def __init__(self, path: str, start: int, lines: Iterable[tuple[str, int]]) -> None:
        self.path, self.start = path, start
        self.lines = [(text.strip(), line) for text, line in lines if text.strip()]
        self.explain = cache(self._explain)
        """The tasks of a factory have most of their lines in common."""

    @cached_property
    def _exact(self) -> dict[str, list[int]]:
        exact = defaultdict(list)
        for text, line in self.lines:
            exact[text].append(line)
        return exact

    @cached_property
    def _patterns(self) -> list[tuple[list[str], int]]:
        holed = (entry for entry in self.lines if _HOLE.search(entry[0]))
        return [([piece.strip() for piece in _HOLE.split(text) if piece.strip()], line) for text, line in holed]

    @property
    def has_holes(self) -> bool:
        return bool(self._patterns)

    def _explain(self, text: str) -> Explained:
        if text in self._exact:
            return Explained(len(text) + 1, self._exact[text])
        weights = [(_weight(pieces, text), line) for pieces, line in self._patterns]
        # More may have been joined to its first and last lines.
        weights += [(len(own), line) for own, line in self.lines[:1] if len(own) > _SHORT and text.endswith(own)]
        weights += [(len(own), line) for own, line in self.lines[-1:] if len(own) > _SHORT and text.startswith(own)]
        best = max((weight for weight, _ in weights), default=0)
        return Explained(best, [line for weight, line in weights if weight == best])


def _weight(pieces: list[str], text: str) -> int:
    position = 0
    for piece in pieces:
        if (position := text.find(piece, position)) < 0:
            return 0
        position += len(piece)
    weight = sum(map(len, pieces))
    return weight if weight > 3 else 0


def string_lines(node: String, file_lines: list[str]) -> list[tuple[str, int]]:
    """Each line of a string, with its line in the file. A NUL stands for each field of an f-string."""
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    texts = "".join(str(part.value) if isinstance(part, ast.Constant) else "\0" for part in parts).split("\n")
    first, last = node.lineno, node.end_lineno or node.lineno
    if len(texts) == last - first + 1:
        return [(text, first + index) for index, text in enumerate(texts)]
    # Escapes or adjacent literals make its lines differ from the file's.
    found, line = [], first
    for text in texts:
        start = text.strip().partition("\0")[0][:12]
        line = next((n for n in range(line, min(last, line + 20) + 1) if start in file_lines[n - 1]), line)
        found.append((text, line))
    return found
