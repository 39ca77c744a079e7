"""What is wrong with a piece of SQL, before its place in the user's file is known."""

from typing import Literal, NamedTuple

from dagtest.model.sql import SqlFault


class SqlMistake(NamedTuple):
    kind: SqlFault
    offset: int
    message: str
    help: str | None = None
    needs: Literal["names", "types"] | None = None
    """What must be sure of the statement's tables for this to be an error."""
    is_misspelling: bool = False
    """The name that it is about is very like a column's."""


class Unchecked(NamedTuple):
    offset: int
    reason: str
