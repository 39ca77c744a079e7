"""The SQL that a task sent."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagtest.model.runs import TaskResult
from dagtest.services import service_of

if TYPE_CHECKING:
    from dagtest_sqlglot import exp

_DIALECTS = ("bigquery", "mysql", "postgres", "redshift")


def dialect_of(result: TaskResult) -> str | None:
    """That of the first database that it used, which is also the service's name."""
    services = filter(None, (service_of(touch.uri) for touch in result.touches))
    return next((service.name for service in services if service.name in _DIALECTS), None)


def statements(result: TaskResult) -> list[str]:
    from dagtest.sql.text.statements import split

    dialect = dialect_of(result)
    return [statement.text for sql in result.sql for statement in split(sql, dialect)] if dialect else []


def trees(result: TaskResult) -> Iterator["exp.Expr"]:
    from dagtest.sql.trees.parsing import parse

    parsed = (parse(text, dialect_of(result)) for text in statements(result))
    return (tree for tree in parsed if not isinstance(tree, int))


def short_name(uri: str) -> str:
    return re.split(r"[./]", uri)[-1]


def mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"\b{re.escape(name)}\b", text, re.IGNORECASE))
