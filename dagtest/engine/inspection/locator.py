"""Finds, for each line of a rendered text, the line that the user would edit.

The text may have passed through f-strings, `format`, concatenation, Jinja and includes. So we do not follow it: we
take each string literal and each file that was read as a pattern with holes, and see which explains the most.
"""

import ast
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from dagtest.engine.frames import Stack
from dagtest.engine.inspection.sources import Module, Sources
from dagtest.model.findings import Location

_HOLE = re.compile(r"\0|\{\{.*?\}\}+|\{%.*?%\}|\{[^{}]*\}|%(?:\(\w+\))?s|[{}]")
_WORD = re.compile(r"\w{2,}")
_MOST_CANDIDATES = 8
_SHORT = 8
_COMMON = 50
"""A word in more literals than this tells nothing."""


class Literal:
    """A string in Python code, or a whole file."""

    def __init__(self, path: str, lines: Iterable[tuple[str, int]]) -> None:
        self.path = path
        self.lines = [(text.strip(), line) for text, line in lines if text.strip()]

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

    def explain(self, text: str) -> tuple[int, Sequence[int]]:
        """How many characters of a line this literal accounts for, and on which of its own lines."""
        if text in self._exact:
            return len(text) + 1, self._exact[text]
        weights = [(_weight(pieces, text), line) for pieces, line in self._patterns]
        # More may have been joined to its first and last lines.
        weights += [(len(own), line) for own, line in self.lines[:1] if len(own) > _SHORT and text.endswith(own)]
        weights += [(len(own), line) for own, line in self.lines[-1:] if len(own) > _SHORT and text.startswith(own)]
        best = max((weight for weight, _ in weights), default=0)
        return best, [line for weight, line in weights if weight == best]


class Locator:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._by_file: dict[str, list[Literal]] = {}
        self._starts: dict[str, list[int]] = {}
        self._by_word: dict[str, list[Literal]] = defaultdict(list)
        self._indexed = 0

    def lines(self, text: str, stack: Stack, fallback: Location) -> list[Location]:
        lines = [line.strip() for line in text.split("\n")]
        ranked = _rank(self._in_calls(stack), lines)
        if not ranked or any(line and not ranked[0][line][0] for line in lines) or _thin(ranked[0], lines):
            ranked = _rank(dict.fromkeys([*self._in_calls(stack), *self._by_words(text, stack)]), lines)
        located: list[Location | None] = []
        reached: dict[int, int] = {}
        for line in lines:
            best = (
                max(ranked, key=lambda found: found[line][0] + 4 * (found is ranked[0]), default=None) if line else None
            )
            if best is None or not best[line][0]:
                located.append(located[-1] if located else None)
                continue
            choices = best[line][1]
            reached[id(best)] = next((n for n in choices if n > reached.get(id(best), 0)), choices[0])
            located.append(Location(best.literal.path, reached[id(best)]))
        first = next(filter(None, located), fallback)
        return [location or first for location in located]

    def place(self, text: str, offset: int, stack: Stack, fallback: Location) -> Location:
        """Where the character at an offset of a text is written."""
        return self.lines(text, stack, fallback)[text.count("\n", 0, max(offset, 0))]

    def _in_calls(self, stack: Stack) -> list[Literal]:
        found: list[Literal] = []
        for module, call in self._sources.calls(stack):
            literals, starts = self._literals(module.path), self._starts[module.path]
            found += literals[bisect_left(starts, call.lineno) : bisect_left(starts, (call.end_lineno or 0) + 1)]
        return found

    def _by_words(self, text: str, stack: Stack) -> list[Literal]:
        for path in self._sources.opened[self._indexed :]:
            for literal in self._literals(path):
                for word in {word for line, _ in literal.lines for word in _WORD.findall(line)}:
                    self._by_word[word].append(literal)
        self._indexed = len(self._sources.opened)
        votes: Counter[Literal] = Counter()
        for word in set(_WORD.findall(text)):
            if len(holders := self._by_word.get(word, ())) <= _COMMON:
                votes.update(holders)

        def distance(literal: Literal) -> int:
            above = [(frame.line or 0) - literal.lines[0][1] for frame in stack if frame.path == literal.path]
            return min((gap for gap in above if gap >= 0), default=2**30)

        return sorted(votes, key=lambda literal: (-votes[literal], distance(literal)))[:_MOST_CANDIDATES]

    def _literals(self, path: str) -> list[Literal]:
        if path not in self._by_file:
            if path.endswith(".py"):
                module = self._sources.module(path)
                nodes = sorted(module.strings, key=lambda node: node.lineno)
                self._by_file[path] = [Literal(path, _string_lines(node, module)) for node in nodes]
                self._starts[path] = [node.lineno for node in nodes]
            else:
                lines = self._sources.text(path).split("\n")
                self._by_file[path], self._starts[path] = (
                    [Literal(path, zip(lines, range(1, len(lines) + 1), strict=True))],
                    [1],
                )
        return self._by_file[path]


class _Match(dict[str, tuple[int, Sequence[int]]]):
    """What one literal explains of each line."""

    def __init__(self, literal: Literal, lines: Iterable[str]) -> None:
        super().__init__((line, literal.explain(line)) for line in lines)
        self.literal = literal
        self.total = sum(weight for weight, _ in self.values())


def _rank(literals: Iterable[Literal], lines: list[str]) -> list[_Match]:
    distinct = set(filter(None, lines))
    matches = (_Match(literal, distinct) for literal in literals)
    return sorted((match for match in matches if match.total), key=lambda match: -match.total)


def _thin(match: _Match, lines: list[str]) -> bool:
    """Whether a literal with no holes is only a fragment of the text."""
    has_holes = any(_HOLE.search(text) for text, _ in match.literal.lines)
    return not has_holes and match.total * 2 < sum(map(len, set(lines)))


def _weight(pieces: list[str], text: str) -> int:
    position = 0
    for piece in pieces:
        if (position := text.find(piece, position)) < 0:
            return 0
        position += len(piece)
    weight = sum(map(len, pieces))
    return weight if weight > 3 else 0


def _string_lines(node: ast.Constant | ast.JoinedStr, module: Module) -> list[tuple[str, int]]:
    parts = node.values if isinstance(node, ast.JoinedStr) else [node]
    texts = "".join(str(part.value) if isinstance(part, ast.Constant) else "\0" for part in parts).split("\n")
    first, last = node.lineno, node.end_lineno or node.lineno
    if len(texts) == last - first + 1:
        return [(text, first + index) for index, text in enumerate(texts)]
    # Escapes or adjacent literals make its lines differ from the file's.
    found, line = [], first
    for text in texts:
        start = text.strip().partition("\0")[0][:12]
        line = next((n for n in range(line, min(last, line + 20) + 1) if start in module.lines[n - 1]), line)
        found.append((text, line))
    return found
