"""The statements that define things, in a repository's DDL and migration files."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from dagtest.repo.schema_files import SchemaFile
from dagtest.sql.text.statements import Statement, split_dump

_DEFINING = re.compile(r"\b(?:CREATE|ALTER|DROP|RENAME)\s", re.IGNORECASE)
_DUMPED_ROWS = re.compile(r"^INSERT INTO .*\);$", re.MULTILINE)
_NUMBERED = re.compile(r"(?:^|/)V?\d[^/]*(?:/(?:up|migration)\.sql)?$", re.IGNORECASE)
_UNDOING_FILE = re.compile(r"(?:^|[/._-])(?:down|rollback|undo)\.sql$|(?:^|/)U\d[^/]*__|(?:^|/)revert/", re.IGNORECASE)
_UNDOING_PART = re.compile(r"^--\s*(?:\+goose|\+migrate|migrate:)\s*down\b.*", re.IGNORECASE | re.MULTILINE | re.DOTALL)
_QUALIFYING_PLACEHOLDER = re.compile(r"(?:\{\{[^{}\n]*\}\}|\$?\{\w+\})\.")
_SETS_NAMESPACE = re.compile(r" (?:USE|SET (?:SESSION |LOCAL )?SEARCH_PATH) ")
_SUBJECT = re.compile(
    r"^ (?:CREATE|ALTER|DROP|RENAME) (?:(?!FUNCTION |PROCEDURE |TRIGGER |INDEX |ON |TEMP |TEMPORARY )\S+ ){0,8}?"
    r"(?:TABLE|VIEW) (?:IF (?:NOT )?EXISTS )?(?:ONLY )?(\S)"
)
_OWN_WORDS = {
    "bigquery": r"\b(?:INT64|FLOAT64|BIGNUMERIC|STRUCT\s*<)|\bOPTIONS\s*\(\s*\w+\s*=|`[\w-]+\.\w+[\w.]*`",
    "snowflake": r"\w\s+VARIANT\s*[,)]|\b(?:TIMESTAMP_[NL]TZ|TRANSIENT TABLE|AUTOINCREMENT)\b",
    "redshift": r"\b(?:DISTKEY|SORTKEY|DISTSTYLE)\b|\bENCODE\s+\w",
    "mysql": r"\b(?:AUTO_INCREMENT|UNSIGNED|TINYINT|(?:LONG|MEDIUM)TEXT)\b|\bENGINE\s*=",
    "postgres": r"\b(?:BIGSERIAL|SERIAL PRIMARY|JSONB|PG_DEFAULT)\b",
}
_PROSE = re.compile(r"--[^\n]*|/\*.*?\*/|'[^']*'", re.DOTALL)
_STRING_TYPE = re.compile(r"[(,]\s*`?\w+`?\s+STRING\b", re.IGNORECASE)


class DdlDefinition(NamedTuple):
    """A CREATE, ALTER or the like, or a statement that sets the schema of those after it."""

    file: SchemaFile
    line: int
    statement: Statement
    table: tuple[str, ...]
    """The name of the table or view that it is about, as written; empty for a routine, an index and the rest."""

    @property
    def shapes_tables(self) -> bool:
        return bool(self.table) or self.statement.verb in ("USE", "SET")


class Script:
    """One .sql file. It is split only if something asks for its statements."""

    def __init__(self, file: SchemaFile, text: str) -> None:
        self.file = file
        text = "" if _UNDOING_FILE.search(file.shown) or not _DEFINING.search(text) else text
        text = _UNDOING_PART.sub("", _DUMPED_ROWS.sub("", text))
        self.text = _QUALIFYING_PLACEHOLDER.sub("", text)
        self.is_migration = bool(_NUMBERED.search(file.shown)) or file.path.suffix == ".py"
        """Its place among the other files is known."""
        self._definitions: dict[str, list[DdlDefinition]] = {}

    @cached_property
    def _folded(self) -> str:
        return self.text.lower()

    def mentions(self, word: str) -> bool:
        return word.lower() in self._folded

    @cached_property
    def services(self) -> list[str]:
        """Where its tables may be: by the setting, by a folder's name, or by words that only one engine has."""
        folders = self.file.shown.lower().replace("postgresql", "postgres").split("/")[:-1]
        if named := [self.file.service] if self.file.service else [name for name in _OWN_WORDS if name in folders]:
            return named
        code = _PROSE.sub("", self.text)
        for service, words in _OWN_WORDS.items():
            if re.search(words, code, re.IGNORECASE):
                return [service]
        return ["bigquery", "snowflake"] if _STRING_TYPE.search(code) else [*_OWN_WORDS][1:]

    def definitions(self, service: str) -> list[DdlDefinition]:
        if service not in self._definitions:
            self._definitions[service] = list(self._split(service)) if service in self.services else []
        return self._definitions[service]

    def _split(self, service: str) -> Iterator[DdlDefinition]:
        line, counted = 1, 0
        for statement in split_dump(self.text, service):
            line, counted = line + self.text.count("\n", counted, statement.start), statement.start
            if statement.verb in ("CREATE", "ALTER", "DROP", "RENAME") or _SETS_NAMESPACE.match(statement.outline):
                definition = DdlDefinition(self.file, line, statement, _subject(statement))
                if self.is_migration or not _removes(statement):
                    yield definition


def _subject(statement: Statement) -> tuple[str, ...]:
    if (index := statement.find(_SUBJECT)) is None:
        return ()
    # A BigQuery project's name may hold dashes.
    while [token.key for token in statement.tokens[index + 1 : index + 2]] == ["-"]:
        index += 2
    return tuple(piece for part in statement.name_at(index) for piece in part.split("."))


def _removes(statement: Statement) -> bool:
    """Among files in no order, a DROP or a RENAME is more likely a past clean-up than a table's last state."""
    return statement.verb in ("DROP", "RENAME") or bool(re.search(r" RENAME TO | SET SCHEMA ", statement.outline))


def in_order(definitions: list[list[DdlDefinition]], scripts: list[Script]) -> list[DdlDefinition]:
    """Migrations keep their order. Of other files, those that only alter come last."""
    late = [
        not script.is_migration and not any(one.statement.verb == "CREATE" and one.table for one in own)
        for own, script in zip(definitions, scripts, strict=True)
    ]
    ordered = sorted(zip(late, definitions, strict=True), key=lambda pair: pair[0])
    return [definition for _, own in ordered for definition in own]
