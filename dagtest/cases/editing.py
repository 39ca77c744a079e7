"""Changes values in YAML text, and leaves every other character, comments above all, as it was."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

from dagtest.repo.yamlfile import Node
from dagtest.repo.yamlwriter import after_key, block, flow, key_text

REMOVED = object()
"""Stands in the place of a list's item that is to go."""

_COMMENT = re.compile(r"(?<!\S)#.*")


@dataclass
class _Span:
    start: int
    end: int
    column: int
    is_block: bool = False
    children: dict[Any, "_Span"] = field(default_factory=dict)
    """By key, or by index."""
    key: "_Span | None" = None
    """Its key, if that is in a block mapping."""
    text: str = ""
    is_shared: bool = False
    """An alias refers to its anchor."""

    def holds_shared(self) -> bool:
        return self.is_shared or any(child.holds_shared() for child in self.children.values())


class SharedValueError(Exception):
    """The change would reach another part of the document, through an anchor."""


def _kept(value: Any) -> Any:
    if isinstance(value, list):
        return [_kept(item) for item in value if item is not REMOVED]
    return {key: _kept(item) for key, item in value.items()} if isinstance(value, Mapping) else value


class YamlEditor:
    """A new value has the shape of the old. A Node in it means "as it is"; items keep their index, new ones go last."""

    def __init__(self, text: str) -> None:
        self._text, self._outline = text, list(text)
        """The text with its scalars blanked, so that each # in it starts a comment."""
        self._events = yaml.parse(text, Loader=yaml.SafeLoader)
        self._anchors: dict[str, _Span] = {}
        self._root = self._span(next(event for event in self._events if isinstance(event, yaml.NodeEvent)))

    def edited(self, new: Any) -> str:
        """The whole document's new text."""
        pieces, position = [], 0
        for start, end, replacement in sorted(self._changes(self._root, new), key=lambda change: change[:2]):
            pieces += [self._text[position:start], replacement]
            position = end
        return "".join([*pieces, self._text[position:]])

    def added_text(self, steps: Sequence[str | int], new: Any) -> str:
        """What a change to one part of the document would write. It costs only as much as that part."""
        span = self._root
        for step in steps:
            span = span.children[step]
        return "\n".join(replacement for _, _, replacement in self._changes(span, new))

    def _span(self, event: Any) -> _Span:
        start = event.start_mark.index
        end = start + len(self._text[start : event.end_mark.index].rstrip())
        span = _Span(start, end, event.start_mark.column, text=getattr(event, "value", ""))
        if isinstance(event, yaml.AliasEvent):
            self._anchors[str(event.anchor)].is_shared = True
        elif event.anchor:
            self._anchors[event.anchor] = span
        if not isinstance(event, yaml.CollectionStartEvent):
            self._outline[start:end] = "x" * (end - start)
            return span
        children = []
        while not isinstance(following := next(self._events), yaml.CollectionEndEvent):
            children.append(self._span(following))
        span.is_block = not event.flow_style
        span.end = children[-1].end if span.is_block else following.end_mark.index  # type: ignore[union-attr]
        if isinstance(event, yaml.SequenceStartEvent):
            span.children = dict(enumerate(children))
        else:
            for key, value in zip(children[::2], children[1::2], strict=True):
                span.children[key.text], value.key = value, key if span.is_block else None
        return span

    def _changes(self, span: _Span, new: Any) -> Iterator[tuple[int, int, str]]:
        if isinstance(new, Node):
            return
        for start, end, replacement in self._changes_within(span, new):
            if span.is_shared and replacement != self._text[start:end]:
                raise SharedValueError
            yield start, end, replacement

    def _changes_within(self, span: _Span, new: Any) -> Iterator[tuple[int, int, str]]:
        is_list = 0 in span.children
        if isinstance(new, Mapping) and span.children and not is_list and span.children.keys() - {"<<"} <= new.keys():
            yield from self._change_mapping(span, new)
        elif isinstance(new, list) and is_list and _kept(new) and self._keeps_layout(span, new):
            yield from self._change_list(span, new)
        else:
            yield from self._replace(span, _kept(new))

    def _keeps_layout(self, span: _Span, new: list[Any]) -> bool:
        if span.is_block:
            return len(new) >= len(span.children)
        return len(new) == len(_kept(new)) == len(span.children)

    def _change_mapping(self, span: _Span, new: Mapping[str, Any]) -> Iterator[tuple[int, int, str]]:
        for key in span.children.keys() & new.keys():
            yield from self._changes(span.children[key], new[key])
        # A Node under a key that is not written here comes from a merged mapping.
        added = {key: _kept(value) for key, value in new.items() if key not in span.children}
        added = {key: value for key, value in added.items() if not isinstance(value, Node)}
        last = [*span.children.values()][-1]
        if last.key:
            yield self._below(span.end, list(block(added, last.key.column)))
        else:
            yield last.end, last.end, "".join(f", {key_text(key)}: {flow(value)}" for key, value in added.items())

    def _change_list(self, span: _Span, new: list[Any]) -> Iterator[tuple[int, int, str]]:
        first = span.children[0]
        indent = " " * self._dash(first)[1] if span.is_block else ""
        for child, value in zip(span.children.values(), new, strict=False):
            if value is REMOVED:
                if child.holds_shared():
                    raise SharedValueError
                dash, column = self._dash(child)
                end = self._line_end(child.end)
                yield dash - column - 1, end, "".join(f"\n{indent}{text}" for text in self._comments(dash, end))
            else:
                yield from self._changes(child, value)
        yield self._below(span.end, [f"{indent}- {flow(value)}" for value in _kept(new[len(span.children) :])])

    def _replace(self, span: _Span, new: Any) -> Iterator[tuple[int, int, str]]:
        if span.holds_shared():
            raise SharedValueError
        start = self._text.index(":", span.key.end) + 1 if span.key else span.start
        column = span.key.column if span.key else span.column
        rest, lines = after_key(new, column) if span.key else (flow(new), [])
        comments = [" " * column + text for text in self._comments(start, span.end)]
        yield start, max(start, span.end), rest
        yield self._below(span.end, lines + comments)

    def _below(self, position: int, lines: list[str]) -> tuple[int, int, str]:
        end = self._line_end(position)
        return end, end, "".join(f"\n{line}" for line in lines)

    def _line_end(self, position: int) -> int:
        end = self._text.find("\n", position)
        return len(self._text) if end < 0 else end

    def _dash(self, item: _Span) -> tuple[int, int]:
        """The position and the column of the dash in front of an item."""
        position = self._text.rindex("-", 0, item.start)
        return position, position - self._text.rfind("\n", 0, position) - 1

    def _comments(self, start: int, end: int) -> list[str]:
        return _COMMENT.findall("".join(self._outline[start:end]))
