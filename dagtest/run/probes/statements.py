"""The SQL that a task sent."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from dagtest.model.runs import TaskResult
from dagtest.services import service_of

if TYPE_CHECKING:
    from dagtest_sqlglot import exp

SQL_CLOCK = re.compile(
    r"\b(current_(date|timestamp|datetime)|now\s*\(|getdate|sysdate|curdate|localtimestamp|utc_(date|timestamp))",
    re.IGNORECASE,
)

_DIALECTS = ("bigquery", "mysql", "postgres", "redshift")
_DELETE = re.compile(r"(\s|--.*\n)*DELETE\b", re.IGNORECASE)
_PLAIN_INSERT = re.compile(r"\s*INSERT\b(?!.*\bSELECT\b)", re.IGNORECASE | re.DOTALL)


def dialect_of(result: TaskResult) -> str | None:
    """That of the first database that it used, which is also the service's name."""
    services = filter(None, (service_of(touch.uri) for touch in result.touches))
    return next((service.name for service in services if service.name in _DIALECTS), None)


def statements(result: TaskResult) -> list[str]:
    from dagtest.sql.text.statements import split

    dialect = dialect_of(result)
    return [statement.text for sql in result.sql for statement in split(sql, dialect)] if dialect else []


def dated_statements(result: TaskResult) -> list[str]:
    """One that had dates as parameters comes again, with the dates written in."""
    return [*statements(result), *result.dated_sql]


def trees(result: TaskResult) -> Iterator["exp.Expr"]:
    """Without the INSERTs of literal rows, which may be many."""
    from dagtest.sql.trees.parsing import parse

    texts = (text for text in dated_statements(result) if not _PLAIN_INSERT.match(text))
    parsed = (parse(text, dialect_of(result)) for text in texts)
    return (tree for tree in parsed if not isinstance(tree, int))


def conditions(sql: str) -> list[str]:
    """The text of each statement from its first WHERE on."""
    return re.findall(r"\bwhere\b[^;]*", sql, re.IGNORECASE)


def conjuncts(condition: "exp.Expr") -> list["exp.Expr"]:
    from dagtest_sqlglot import exp

    test = condition.unnest()
    return [*conjuncts(test.this), *conjuncts(test.expression)] if isinstance(test, exp.And) else [test]


def is_delete(sql: str) -> bool:
    return bool(_DELETE.match(sql))


def short_name(uri: str) -> str:
    return re.split(r"[./]", uri)[-1]


def mentions(text: str, name: str) -> bool:
    return bool(re.search(rf"\b{re.escape(name)}\b", text, re.IGNORECASE))
