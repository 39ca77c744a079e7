"""Finds, for each line of a rendered text, the line that the user would edit.

The text may have passed through f-strings, `format`, concatenation, Jinja and includes. So we do not follow it: we
take each string literal and each file that was read as a pattern with holes, and see which explains the most.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from operator import attrgetter

from dagtest.inspect.literals import Literal, string_lines
from dagtest.inspect.sources import Sources
from dagtest.model.findings import Location
from dagtest.verdict.frames import Stack

_WORD = re.compile(r"\w{2,}")
_MAX_CANDIDATES = 8
_HEAD_START = 4
"""In characters, for the literal that explains most of the whole text."""
_COMMON = 50
"""A word in more literals than this tells nothing."""


class Locator:
    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._by_file: dict[str, list[Literal]] = {}
        self._by_word: dict[str, list[Literal]] = defaultdict(list)
        self._indexed = 0

    def lines(self, text: str, stack: Stack, fallback: Location) -> list[Location]:
        lines = [line.strip() for line in text.split("\n")]
        ranked = _rank(self._in_calls(stack), lines)
        if not ranked or not ranked[0].explains_all():
            ranked = _rank(dict.fromkeys([*self._in_calls(stack), *self._by_words(text, stack)]), lines)
        located: list[Location | None] = []
        for line in lines:
            previous = located[-1] if located else None
            located.append(_next_place(ranked, line) or previous)
        first = next(filter(None, located), fallback)
        return [location or first for location in located]

    def _in_calls(self, stack: Stack) -> list[Literal]:
        found: list[Literal] = []
        for module, call in self._sources.calls(stack):
            literals = self._literals(module.path)
            first = bisect_left(literals, call.lineno, key=attrgetter("start"))
            found += literals[first : bisect_right(literals, call.end_lineno or 0, key=attrgetter("start"))]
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

        return sorted(votes, key=lambda literal: (-votes[literal], distance(literal)))[:_MAX_CANDIDATES]

    def _literals(self, path: str) -> list[Literal]:
        if path not in self._by_file:
            lines = self._sources.lines(path)
            if path.endswith(".py"):
                nodes = self._sources.module(path).strings
                self._by_file[path] = [Literal(path, node.lineno, string_lines(node, lines)) for node in nodes]
            else:
                self._by_file[path] = [Literal(path, 1, ((text, number) for number, text in enumerate(lines, 1)))]
        return self._by_file[path]


class _Match:
    """What one literal explains of each line of a text."""

    def __init__(self, literal: Literal, lines: Iterable[str]) -> None:
        self.literal = literal
        self.explained = {line: literal.explain(line) for line in lines}
        self.total = sum(found.weight for found in self.explained.values())
        self._reached = 0

    def explains_all(self) -> bool:
        """A literal with no holes may be only a fragment of the text."""
        is_fragment = not self.literal.has_holes and self.total * 2 < sum(map(len, self.explained))
        return not is_fragment and all(found.weight for found in self.explained.values())

    def next_place(self, line: str) -> Location:
        """Of equal lines, take the first after the last one taken."""
        choices = self.explained[line].lines
        self._reached = next((number for number in choices if number > self._reached), choices[0])
        return Location(self.literal.path, self._reached)


def _rank(literals: Iterable[Literal], lines: list[str]) -> list[_Match]:
    distinct = set(filter(None, lines))
    matches = (_Match(literal, distinct) for literal in literals)
    return sorted((match for match in matches if match.total), key=lambda match: -match.total)


def _next_place(ranked: list[_Match], line: str) -> Location | None:
    if not line or not ranked:
        return None
    best = max(ranked, key=lambda match: match.explained[line].weight + (_HEAD_START if match is ranked[0] else 0))
    return best.next_place(line) if best.explained[line].weight else None
