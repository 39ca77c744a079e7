"""The table of statements, and what running one gives."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal

from dagtest.fakes.databases.errors import Fault, UnsupportedError
from dagtest.fakes.databases.flavour import ALL, REDSHIFT, Flavour
from dagtest.fakes.databases.parsing import Reader
from dagtest.fakes.databases.session import DatabaseSession
from dagtest.fakes.databases.statements.redshift.undocumented import refuse_undocumented
from dagtest.fakes.databases.storage.tables import Row
from dagtest.fakes.databases.translate.scope import QueryScope
from dagtest.fakes.databases.translate.terms import ColumnOrigin
from dagtest.fakes.databases.values.types import SqlType
from dagtest.sql.text.foreign import find_foreign
from dagtest.sql.text.statements import Statement
from dagtest.sql.text.typos import find_typo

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
    origins: list[ColumnOrigin | None] = field(default_factory=list)
    """Of a query's columns; empty for any other statement."""


Run = Callable[[Reader, QueryScope], Result]
Command = Callable[[Reader, DatabaseSession], None]
_TAGS = {"CLOSE": "CLOSE CURSOR", "LOCK": "LOCK TABLE", "TRUNCATE": "TRUNCATE TABLE"}
_STATEMENTS: dict[Flavour, dict[str, tuple[Run, Effect]]] = {flavour: {} for flavour in ALL}


def statement(openings: str, effect: Effect, flavours: Sequence[Flavour] = ALL) -> Callable[[Run], Run]:
    """Register a function for the statements that start with one of these comma-separated phrases.

    It gets the reader after that phrase, unless the statement is a query.
    """

    def register(run: Run) -> Run:
        for flavour in flavours:
            _STATEMENTS[flavour].update(dict.fromkeys(openings.split(", "), (run, effect)))
        return run

    return register


def command(openings: str, effect: Effect, flavours: Sequence[Flavour] = ALL) -> Callable[[Command], Command]:
    """The same, for a function that needs only the session and gives no result."""

    def register(carry_out: Command) -> Command:
        @statement(openings, effect, flavours)
        def run(reader: Reader, scope: QueryScope) -> Result:
            carry_out(reader, scope.context.session)
            return Result(_TAGS.get(reader.opening) or reader.opening.removesuffix(" IF EXISTS"))

        return carry_out

    return register


def check_text(statement: Statement, flavour: Flavour, routines: Collection[str] = ()) -> None:
    """The mistakes that sqlglot would read past, found as `dagtest check` finds them."""
    if own := next((name for name in routines if f" {name.upper()} ( " in statement.outline), None):
        raise UnsupportedError(f"the fixtures' own function {own}")
    if fault := find_typo(statement, flavour.value) or find_foreign(statement, flavour.value):
        raise Fault.SYNTAX(fault.message.removeprefix("syntax error").lstrip(": "))
    if flavour is REDSHIFT:
        refuse_undocumented(statement)


def find_statement(reader: Reader) -> tuple[Run, Effect]:
    verb, noun = [*f"{reader.word()} {reader.word(1)}".split(), "", ""][:2]
    known, start = _STATEMENTS[reader.flavour], reader.position
    reader.opening = reader.accept(*sorted((phrase for phrase in known if phrase.startswith(verb)), reverse=True))
    if not reader.opening:
        raise UnsupportedError(f"{verb} {noun}" if verb in ("ALTER", "DROP") else f"{verb} statements")
    if known[reader.opening][1] == "query":
        reader.seek(start)
    return known[reader.opening]
