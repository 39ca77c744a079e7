"""Bringing a table that had no CREATE TABLE closer to what a refused statement expects of it."""

import re
from collections.abc import Iterator, Sequence

from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.real.postgres.diagnosis import failing_sql, find_missing
from dagtest.fakes.databases.real.postgres.link import Refusal, literal, name_of
from dagtest.fakes.databases.real.postgres.tables import Tables, definition_of
from dagtest.fakes.databases.recording import uri
from dagtest.fakes.databases.storage.tables import Name
from dagtest.fakes.databases.values.plain import optional, type_of_column
from dagtest.model.tables import Column

_CONFLICT_COLUMNS = re.compile(r'(?i)\bON\s+CONFLICT\s*\(([\w\s,"]+)\)')
_AMBIGUOUS = re.compile(r'column reference "(\w+)" is ambiguous|common column name "(\w+)" appears more than once')
_TWO_TYPES = re.compile(
    r"operator does not exist: ([\w ]+) [^\w\s]+ ([\w ]+)|.* types ([\w ]+) and ([\w ]+) cannot be matched"
    r"|column .* is of type ([\w ]+) but expression is of type ([\w ]+)"
)
_TAKES_A_MOMENT = re.compile(
    r"function (?:pg_catalog\.)?(?:timezone|date_trunc|date_part|date_bin|extract|age|to_char)\("
)
_NEAR = 60
"""How many characters from an error's position the column that caused it may stand."""


def reshaping(tables: Tables, refusal: Refusal, sql: str) -> list[str]:
    """SQL to run before trying again. A change that fails is left out, so the same error then comes again."""
    changes = _changes(tables, refusal, failing_sql(refusal, sql))
    return [f"DO {literal(f'BEGIN {change}; EXCEPTION WHEN OTHERS THEN END')}" for change in changes]


def _changes(tables: Tables, refusal: Refusal, sql: str) -> Iterator[str]:
    facts, missing = tables.facts, find_missing(refusal)
    if missing and missing.kind == "partition":
        # Production has the partitions that earlier runs made.
        name = Name(refusal.fields["s"], refusal.fields["t"])
        if any(name.table.startswith(own.table) for own in facts.from_repository):
            yield f"CREATE TABLE {name_of(name.schema, f'{name.table}_dagtest')} PARTITION OF {name_of(*name)} DEFAULT"
        return
    for name in tables.mentioned(facts.undeclared, sql):
        # A data file's header matches in any letter case.
        wanted = missing.name.rpartition(".")[2] if missing and missing.kind == "column" else ""
        for spelling in (own for own in facts.undeclared[name] if own.lower() == wanted.lower()):
            for present in dict.fromkeys([spelling, spelling.lower()]):
                yield f"ALTER TABLE {name_of(*name)} RENAME {name_of(present)} TO {name_of(wanted)}"
        if name in facts.stand_ins:
            yield from list(_told_by_error(tables, name, refusal, sql)) or _new_guess(tables, name, sql)


def _told_by_error(tables: Tables, name: Name, refusal: Refusal, sql: str) -> Iterator[str]:
    table = name_of(*name)
    if refusal.state == "42P10" and (key := _CONFLICT_COLUMNS.search(sql)):
        yield f"CREATE UNIQUE INDEX ON {table} ({key[1]})"
    elif twice := _AMBIGUOUS.match(refusal.text):
        yield f"ALTER TABLE {table} DROP {name_of(twice[1] or twice[2])}"
    elif type_ := _type_for_text(refusal):
        texts = {own.column.name.lower(): own.column.name for own in tables.fields(name) if own.column.type == "STRING"}
        if suspects := [word for word in _words_by_suspicion(refusal, sql.lower()) if word in texts]:
            yield _retyping(name, texts[suspects[0]], type_)


def _words_by_suspicion(refusal: Refusal, sql: str) -> list[str]:
    """A function's arguments follow the error's position, and an operator's stand on both sides. USING has none."""
    position = int(refusal.fields.get("p") or refusal.fields.get("P") or 0)
    if not position:
        return re.findall(r"\w+", " ".join(re.findall(r"using\s*\(([^)]*)", sql)))
    start = position if refusal.text.startswith("function") else max(position - _NEAR, 0)
    words = re.compile(r"\w+").finditer(sql, start, position + _NEAR)
    return [word[0] for word in sorted(words, key=lambda word: min(abs(end - position) for end in word.span()))]


def _type_for_text(refusal: Refusal) -> str | None:
    """The type that the statement wanted where it got text, which is the guess for a column that gave no hint."""
    if _TAKES_A_MOMENT.match(refusal.text):
        return "timestamp"
    found = _TWO_TYPES.fullmatch(refusal.text)
    types = set(filter(None, found.groups())) if found else set()
    if "text" not in types or len(types) < 2:
        return None
    (other,) = types - {"text"}
    is_shifted = other == "interval" and re.search(" [-+] ", refusal.text)
    return "timestamp" if is_shifted else "numeric" if other == "unknown" else other


def _new_guess(tables: Tables, name: Name, sql: str) -> Iterator[str]:
    guess = tables.stage.stand_in(uri(POSTGRES, name), sql, tables.columns_of)
    for column in widely_usable(guess.columns if guess else ()):
        yield f"ALTER TABLE {name_of(*name)} ADD IF NOT EXISTS {definition_of(column)}"
        if column.type != "STRING":
            yield _retyping(name, column.name, str(type_of_column(column, POSTGRES)))


def widely_usable(guessed: Sequence[Column]) -> list[Column]:
    """Postgres's functions that take a double take a NUMERIC too, and `round(x, 2)` takes only that."""
    return [Column(own.name, "NUMERIC", own.mode) if own.type == "FLOAT" else own for own in optional(guessed)]


def _retyping(name: Name, column: str, type_: str) -> str:
    return f"ALTER TABLE {name_of(*name)} ALTER {name_of(column)} TYPE {type_} USING {name_of(column)}::text::{type_}"
