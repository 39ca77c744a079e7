"""Rewriting SQL by replacing nodes, while remembering where each part came from."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple

from dagtest.sql.googlesql.syntax import SyntaxNode

Pieces = Sequence[str | SyntaxNode]
"""New text, and nodes to keep, which are rewritten in their turn. A node may be among its own pieces."""

Rewrite = Callable[[SyntaxNode], Pieces | None]


class _Text(NamedTuple):
    text: str
    origin: int
    """Its place in the source, or that of the node that it replaces."""
    is_copied: bool


class _Visit(NamedTuple):
    node: SyntaxNode
    is_replaceable: bool


@dataclass(frozen=True)
class Rewritten:
    text: str
    _parts: list[_Text]

    def origin(self, offset: int | None) -> int | None:
        if offset is None:
            return None
        starts = list(accumulate((len(part.text) for part in self._parts[:-1]), initial=0))
        index = bisect_right(starts, offset) - 1
        part = self._parts[index]
        return part.origin + offset - starts[index] if part.is_copied else part.origin


def rewrite(form: Pieces, rule: Rewrite) -> Rewritten:
    """Works from a stack, since a long chain of operators is deeper than Python's own."""
    parts: list[_Text] = []
    pending = list(_steps_back(form, None))
    while pending:
        step = pending.pop()
        if isinstance(step, _Text):
            parts.append(step)
        elif step.is_replaceable and (pieces := rule(step.node)) is not None:
            pending += _steps_back(pieces, step.node)
        else:
            pending += _copy_back(step.node)
    return Rewritten("".join(part.text for part in parts), parts)


def _steps_back(pieces: Pieces, replaced: SyntaxNode | None) -> Iterator[_Text | _Visit]:
    for piece in reversed(pieces):
        if isinstance(piece, str):
            yield _Text(piece, replaced.start if replaced else 0, is_copied=False)
        else:
            yield _Visit(piece, is_replaceable=piece is not replaced)


def _copy_back(node: SyntaxNode) -> Iterator[_Text | _Visit]:
    """A node's children and the text between them, from last to first."""
    end = node.end
    for child in reversed(node.children):
        # A few nodes, such as the left side of a pipe's JOIN, only mark a place.
        if node.start <= child.start < child.end <= end:
            yield _Text(node.source[child.end : end], child.end, is_copied=True)
            yield _Visit(child, is_replaceable=True)
            end = child.start
    yield _Text(node.source[node.start : end], node.start, is_copied=True)


def first_of(rules: Iterable[Rewrite], node: SyntaxNode) -> Pieces | None:
    return next(filter(None, (rule(node) for rule in rules)), None)


def fill(template: str, **parts: Pieces | SyntaxNode) -> Pieces:
    """Put nodes in the `{name}` places of a template."""
    pieces: list[str | SyntaxNode] = []
    for index, word in enumerate(template.replace("}", "{").split("{")):
        part = parts[word] if index % 2 else word
        pieces += [part] if isinstance(part, str | SyntaxNode) else part
    return pieces


def joined(separator: str, items: Iterable[Pieces | SyntaxNode]) -> Pieces:
    pieces: list[str | SyntaxNode] = []
    for item in items:
        pieces += [separator, item] if isinstance(item, str | SyntaxNode) else [separator, *item]
    return pieces[1:]
