"""Rewriting SQL by replacing nodes, while remembering where each part came from."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from dagtest.sql.googlesql.syntax import Node

Pieces = Sequence[str | Node]
"""New text, and nodes to keep, which are rewritten in their turn. A node may be among its own pieces."""

Rewrite = Callable[[Node], Pieces | None]


@dataclass(frozen=True)
class Rewritten:
    text: str
    _starts: list[int]
    _origins: list[tuple[int, bool]]
    """For each part of the text, its place in the source and whether it was copied from there."""

    def origin(self, offset: int | None) -> int | None:
        if offset is None:
            return None
        part = bisect_right(self._starts, offset) - 1
        origin, copied = self._origins[part]
        return origin + offset - self._starts[part] if copied else origin


def rewrite(form: Pieces, rule: Rewrite) -> Rewritten:
    parts: list[str] = []
    starts: list[int] = []
    origins: list[tuple[int, bool]] = []
    length = 0
    pending: list[tuple[Node, bool] | tuple[str, int, bool]] = [
        (piece, 0, False) if isinstance(piece, str) else (piece, True) for piece in reversed(form)
    ]
    while pending:
        item = pending.pop()
        if len(item) == 3:
            parts.append(item[0])
            starts.append(length)
            origins.append(item[1:])
            length += len(item[0])
            continue
        node, replaceable = item
        if replaceable and (pieces := rule(node)) is not None:
            pending += (
                (piece, node.start, False) if isinstance(piece, str) else (piece, piece is not node)
                for piece in reversed(pieces)
            )
            continue
        end = node.end
        for child in reversed(node.children):
            # A few nodes, such as the left side of a pipe's JOIN, only mark a place.
            if node.start <= child.start < child.end <= end:
                pending += (node.source[child.end : end], child.end, True), (child, True)
                end = child.start
        pending.append((node.source[node.start : end], node.start, True))
    return Rewritten("".join(parts), starts, origins)


def fill(template: str, **parts: Pieces | Node) -> Pieces:
    """Put nodes in the `{name}` places of a template."""
    pieces: list[str | Node] = []
    for index, word in enumerate(template.replace("}", "{").split("{")):
        part = parts[word] if index % 2 else word
        pieces += [part] if isinstance(part, str | Node) else part
    return pieces


def joined(separator: str, items: Iterable[Pieces | Node]) -> Pieces:
    pieces: list[str | Node] = []
    for item in items:
        pieces += [separator, item] if isinstance(item, str | Node) else [separator, *item]
    return pieces[1:]
