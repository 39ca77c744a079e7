"""Parsing, and the syntax tree."""

from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import accumulate
from typing import Any

from dagtest.sql.googlesql import protos, runtime
from dagtest.sql.googlesql.errors import Refused, Unsupported
from dagtest.sql.googlesql.language import language_options

MAX_CHARACTERS = 1024 * 1024


class SyntaxNode:
    """A node of GoogleSQL's parse tree.

    `kind` is its class in GoogleSQL's parse_tree.proto, less `AST` and `Proto`. That class's fields, inherited ones
    too, are attributes: a Node, a list of them, a scalar, or an enum's name. What the text leaves out is None.
    """

    __slots__ = ("_fields", "children", "end", "kind", "parent", "source", "start")

    def __init__(self, source: str, parent: "SyntaxNode | None") -> None:
        self.source, self.parent = source, parent
        self.kind, self.start, self.end = "", 0, 0
        self.children: list[SyntaxNode] = []
        self._fields: dict[str, Any] = {}

    def __getattr__(self, field: str) -> Any:
        if field.startswith("_"):
            raise AttributeError(field)
        return self._fields.get(field)

    def __repr__(self) -> str:
        return f"<{self.kind} {self.text!r}>"

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]

    @property
    def dotted(self) -> str:
        """The name in an identifier, alias or path, without its quotes."""
        return self.id_string if self.kind == "Identifier" else ".".join(child.dotted for child in self.children)

    def items(self, field: str) -> "list[SyntaxNode]":
        """The children of a list-like child, such as `options_list`; none if it is left out."""
        child = self._fields.get(field)
        return child.children if child else []

    def walk(self, *kinds: str) -> "Iterator[SyntaxNode]":
        """This node and all below it, in the order of the text; only those of `kinds`, if any are given."""
        pending = [self]
        while pending:
            node = pending.pop()
            if not kinds or node.kind in kinds:
                yield node
            pending += reversed(node.children)

    def ancestors(self) -> "Iterator[SyntaxNode]":
        node = self.parent
        while node:
            yield node
            node = node.parent


@lru_cache(maxsize=128)
def parse(sql: str) -> tuple[SyntaxNode, ...]:
    """Parse a script into its top-level statements."""
    if len(sql) > MAX_CHARACTERS:
        raise Refused(
            "The query is too large. The maximum standard SQL query length is 1024.00K characters, "
            "including comments and white space characters."
        )
    request = protos.message(
        "local_service.ParseRequest", sql_statement=sql, options=language_options(), allow_script=True
    )
    try:
        script = runtime.call("Parse", request, "local_service.ParseResponse").parsed_script
    except runtime.Status as status:
        if status.code != runtime.INVALID_ARGUMENT:
            raise Unsupported(status.message) from None
        raise Refused(status.message, status.offset(sql), "syntax") from None
    return tuple(_build_tree(script.statement_list_node, sql).children)


def parse_expression(sql: str) -> SyntaxNode:
    return next(parse(f"SELECT (\n{sql}\n)")[0].walk("SelectColumn")).expression


def line_and_column(sql: str, offset: int) -> tuple[int, int]:
    """Both count from 1."""
    return sql.count("\n", 0, offset) + 1, offset - sql.rfind("\n", 0, offset)


def quote(name: str) -> str:
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def _build_tree(proto: Any, sql: str) -> SyntaxNode:
    index_of = _indexes_by_byte(sql)
    root = SyntaxNode(sql, None)
    pending, built = [(root, proto)], []
    while pending:
        node, proto = pending.pop()
        built.append(node)
        pending += _fill(node, protos.unwrap(proto), index_of)
    for node in built:
        if len(node.children) > 1:
            node.children.sort(key=lambda child: child.start)
    return root


def _fill(node: SyntaxNode, proto: Any, index_of: "range | dict[int, int]") -> list[tuple[SyntaxNode, Any]]:
    """Copy a message into its node. Gives the node's children, each with the message that is to fill it."""
    node.kind = proto.DESCRIPTOR.name.removeprefix("AST").removesuffix("Proto")
    unfilled: list[tuple[SyntaxNode, Any]] = []
    fields = proto.ListFields()
    for field, value in fields:
        name, is_node, enum = _describe(field)
        if name == "parent":
            # The base class's fields join the end of the list that is being read.
            fields += value.ListFields()
        elif name == "parse_location_range":
            node.start, node.end = index_of[value.start], index_of[value.end]
        elif not is_node:
            node._fields[name] = enum[value] if enum else value
        elif hasattr(value, "ListFields"):
            node._fields[name] = child = SyntaxNode(node.source, node)
            unfilled.append((child, value))
        else:
            node._fields[name] = children = [SyntaxNode(node.source, node) for _ in value]
            unfilled += zip(children, value, strict=True)
    node.children = [child for child, _ in unfilled]
    return unfilled


@cache
def _describe(field: Any) -> tuple[str, bool, dict[int, str] | None]:
    enum = field.enum_type and {value.number: value.name for value in field.enum_type.values}
    return field.name, field.message_type is not None, enum


def _indexes_by_byte(sql: str) -> "range | dict[int, int]":
    if sql.isascii():
        return range(len(sql) + 1)
    offsets = accumulate((len(character.encode()) for character in sql), initial=0)
    return {offset: index for index, offset in enumerate(offsets)}
