"""Reading .sql files: their statements, and the object that each is about."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from dagtest.fakes.databases.flavour import MYSQL, POSTGRES, REDSHIFT, Flavour
from dagtest.fakes.databases.limits import MAX_LOAD_BYTES
from dagtest.fakes.databases.parsing import without_versioned_comments
from dagtest.fakes.databases.storage.tables import Name
from dagtest.repo.fixtures.tables import ddl_files
from dagtest.repo.text import read_text
from dagtest.sql.text.statements import Statement, split_dump

Kind = Literal["table", "function", "type"]
Role = Literal["creates", "changes", "fills", "guards"]
_CREATE = r"CREATE (?:(?!TRIGGER |FUNCTION |PROCEDURE |RULE |INDEX )\S+ ){0,12}?"
_SUBJECTS: dict[tuple[Kind, Role], str] = {
    ("table", "creates"): rf"{_CREATE}(?:TABLE|VIEW|SEQUENCE)(?: IF NOT EXISTS)?",
    ("table", "changes"): r"(?:ALTER|DROP) TABLE(?: IF EXISTS)?(?: ONLY)?",
    ("table", "fills"): r"COPY|(?:INSERT|REPLACE) (?:IGNORE )?INTO",
    ("table", "guards"): rf"{_CREATE}(?:TRIGGER|UNIQUE INDEX) (?:\S+ )*?ON(?: ONLY)?",
    ("function", "creates"): r"CREATE (?:OR REPLACE )?(?:FUNCTION|PROCEDURE|AGGREGATE)",
    ("type", "creates"): r"CREATE (?:TYPE|DOMAIN)",
}
_COPY_DATA = re.compile(r"[^\n]*\n(.*?)^\\\.$", re.DOTALL | re.MULTILINE)
"""The lines between a dump's COPY and the backslash and dot that end them."""


class Subject(NamedTuple):
    kind: Kind
    role: Role
    parts: list[str]


def subject_of(statement: Statement, flavour: Flavour) -> Subject | None:
    for (kind, role), opening in _SUBJECTS.items():
        if (at := statement.find(re.compile(rf"^ (?:{opening}) (\S)"))) is not None:
            quoted = [flavour is POSTGRES and token.kind == "quoted" for token in statement.tokens[at : at + 6 : 2]]
            parts = zip(statement.name_at(at), quoted, strict=False)
            return Subject(kind, role, [part if kept or flavour is MYSQL else part.lower() for part, kept in parts])
    return None


def dumps_in(folder: Path | None, flavour: Flavour) -> list[tuple[str, Path, list[tuple[Statement, int, bytes]]]]:
    """Each .sql fixture with its schema and statements. Those that only fill tables come after the others."""
    dumps = [
        (schema.rpartition(".")[2] or flavour.default_schema, path, list(_statements(path, flavour)))
        for schema, path in ddl_files(folder, flavour.value)
    ]
    return sorted(dumps, key=lambda dump: _only_fills([statement for statement, _, _ in dump[2]]))


def _only_fills(statements: list[Statement]) -> bool:
    creates = any(statement.verb == "CREATE" and " TABLE " in statement.outline[:30] for statement in statements)
    return not creates and any(statement.verb in ("INSERT", "COPY") for statement in statements)


def _statements(path: Path, flavour: Flavour) -> Iterable[tuple[Statement, int, bytes]]:
    """Each statement of a .sql file with its line and, for COPY, its data."""
    script = without_versioned_comments(_mysql_script(path)) if flavour is MYSQL else read_text(path, MAX_LOAD_BYTES)
    line, counted = 1, 0
    for statement in split_dump(script, flavour.value):
        line, counted = line + script.count("\n", counted, statement.start), statement.start
        data = _COPY_DATA.match(script, statement.end) if statement.verb == "COPY" else None
        yield statement, line, data[1].encode() if data else b""


def _mysql_script(path: Path) -> str:
    """mysqldump, which its versioned comments give away, writes the bytes of binary columns as they are."""
    with suppress(OSError):
        if path.stat().st_size <= MAX_LOAD_BYTES and b"/*!" in (data := path.read_bytes()):
            return data.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")
    return read_text(path, MAX_LOAD_BYTES)


def fixture_name(dotted: str, flavour: Flavour) -> Name:
    schema, _, table = (dotted.lower() if flavour is REDSHIFT else dotted).rpartition(".")
    return Name(schema.rpartition(".")[2] or flavour.default_schema, table)
