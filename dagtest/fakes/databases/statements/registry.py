"""The table of statements, and what running one gives."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.flavour import ALL, Flavour
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.storage.tables import Row
from dagtest.fakes.databases.translate.scope import Scope
from dagtest.fakes.databases.values.types import SqlType

Effect = Literal["query", "write", "definition", "session"]


@dataclass
class Result:
    tag: str
    """Postgres's name for the command."""
    count: int | None = None
    names: list[str] = field(default_factory=list)
    types: list[SqlType] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    insert_id: int = 0


Run = Callable[[Reader, Scope], Result]
_STATEMENTS: dict[Flavour, dict[str, tuple[Run, Effect]]] = {flavour: {} for flavour in ALL}


def statement(openings: str, effect: Effect, flavours: Sequence[Flavour] = ALL) -> Callable[[Run], Run]:
    """Register a function for the statements that start with one of these comma-separated words."""

    def register(run: Run) -> Run:
        for flavour in flavours:
            _STATEMENTS[flavour].update(dict.fromkeys(openings.split(", "), (run, effect)))
        return run

    return register


def find_statement(reader: Reader) -> tuple[Run, Effect]:
    verb = reader.word().partition(" ")[0]
    if verb not in _STATEMENTS[reader.flavour]:
        raise UnsupportedError(f"{verb} statements")
    return _STATEMENTS[reader.flavour][verb]
