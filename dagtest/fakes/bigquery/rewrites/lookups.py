"""Values computed beforehand, as SQL. They travel as JSON, which the evaluator searches faster than an array."""

import json
from collections.abc import Sequence
from typing import Any

from dagtest.fakes.bigquery.storage import cells
from dagtest.model.tables import Column
from dagtest.sql.googlesql import SyntaxNode, Unsupported
from dagtest.sql.googlesql.edits import Pieces, fill, joined

_EQUAL_AS_JSON = ("INTEGER", "STRING", "BYTES", "BOOLEAN", "DATE", "DATETIME", "TIMESTAMP")
_CAST_FROM_TEXT = (
    "INTEGER", "FLOAT", "NUMERIC", "BIGNUMERIC", "STRING", "BOOLEAN", "DATE", "TIME", "DATETIME", "TIMESTAMP",
)  # fmt: skip


def are_equal_as_json(columns: Sequence[Column]) -> bool:
    return all(column.type in _EQUAL_AS_JSON and column.mode != "REPEATED" for column in columns)


def json_literal(value: object) -> str:
    return f"(JSON {cells.string_literal(json.dumps(value, ensure_ascii=False))})"


def as_text(value: Any, column: Column) -> str | None:
    """What a CAST to the column's type reads back."""
    if column.type not in _CAST_FROM_TEXT or column.mode == "REPEATED":
        raise Unsupported(f"looking up a value of the type {column.type}")
    return None if value is None else cells.text(value, column)


def in_context(node: SyntaxNode, form: Pieces) -> Pieces:
    """Put a query within the WITH clauses that `node` can see."""
    for query in node.ancestors():
        if visible := [entry for entry in query.items("with_clause") if entry.end <= node.start]:
            form = fill("WITH {entries} SELECT * FROM ({form})", entries=joined(", ", visible), form=form)
    return form


def has_plain_context(node: SyntaxNode) -> bool:
    """Whether `in_context` gives it every name that it can see."""
    return not any(
        (query.with_clause and query.with_clause.recursive)
        or any(pipe.with_clause for pipe in query.pipe_operator_list or ())
        for query in node.ancestors()
    )
