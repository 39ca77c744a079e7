"""Parsing with sqlglot."""

import logging
from functools import lru_cache

from dagtest_sqlglot import Dialect, exp
from dagtest_sqlglot.errors import ParseError

_NO_STATEMENT = (exp.Command, exp.Alias, exp.Condition)


@lru_cache(maxsize=512)
def parse(text: str, dialect: str) -> exp.Expr | int:
    """The tree, which callers must not change; or the offset at which sqlglot gave up."""
    logger = logging.getLogger("dagtest_sqlglot")
    logger.disabled, was_disabled = True, logger.disabled
    try:
        trees = Dialect.get_or_raise(dialect).parse(text)
    except ParseError as error:
        return _offset(text, error)
    # sqlglot raises all sorts of errors on input that it does not expect.
    except Exception:
        return -1
    finally:
        logger.disabled = was_disabled
    return trees[0] if len(trees) == 1 and trees[0] and not isinstance(trees[0], _NO_STATEMENT) else -1


def _offset(text: str, error: ParseError) -> int:
    if not error.errors or not error.errors[0].get("line"):
        return -1
    line, column = error.errors[0]["line"], error.errors[0]["col"]
    return sum(len(before) + 1 for before in text.split("\n")[: line - 1]) + column - 1


def start_of(node: exp.Expr) -> int:
    """The offset of the first name or literal in a node."""
    return min((part.meta["start"] for part in node.walk() if part._meta and "start" in part.meta), default=0)
