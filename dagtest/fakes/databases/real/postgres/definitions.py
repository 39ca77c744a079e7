"""Running the statements of .sql files, which were written for a server with other roles, extensions and objects."""

import re
from dataclasses import dataclass
from pathlib import Path

from dagtest.fakes.databases.dumps import subject_of
from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.real.postgres.diagnosis import Missing, find_limit, find_missing
from dagtest.fakes.databases.real.postgres.link import Refusal, literal, name_of
from dagtest.fakes.databases.real.postgres.rewriting import rewritten
from dagtest.fakes.databases.real.postgres.server import Server
from dagtest.fakes.databases.real.postgres.tables import Tables
from dagtest.fakes.databases.storage.tables import Name
from dagtest.sql.text.statements import Statement

_IGNORED = re.compile(
    r"^ (?:GRANT|REVOKE|COMMENT|SECURITY|BEGIN|START|COMMIT|END|ALTER DEFAULT|SET (?:SESSION AUTHORIZATION|ROLE)"
    r"|SET (?:LOCK_TIMEOUT|SESSION_REPLICATION_ROLE|CHECK_FUNCTION_BODIES|CLIENT_ENCODING|DEFAULT_TABLESPACE)"
    r"|ALTER .* (?:OWNER TO|(?:DIS|EN)ABLE TRIGGER ALL)) "
)
"""Roles, transactions, and the settings that dagtest's own session needs as they are."""
_ALREADY_THERE = ("42P06", "42710")
_NOT_MISTAKES = ("42P01", "42883", "42704", "0A000", "42830", "42809", "55", "58", "2BP01")
"""What a statement that was set aside, or an object that only production has, can cause."""
_FOREIGN_KEY = re.compile(
    r"""(?ix) (?: , \s* (?:CONSTRAINT \s+ \S+ \s+)? FOREIGN \s+ KEY \s* \([^)]*\) \s* | (?:CONSTRAINT \s+ \S+ \s+)? )
    \b REFERENCES \s+ [\w."]+ (?:\s*\([^)]*\))?
    (?: \s+ (?: MATCH \s+ \w+ | ON \s+ (?:DELETE|UPDATE) \s+ (?:NO\s+|SET\s+)? \w+ | (?:NOT\s+)? DEFERRABLE
    | INITIALLY \s+ \w+ | NOT \s+ VALID ) )*"""
)
_EXTENSIONS = {
    "uuid-ossp": r"uuid_generate_v\w+|uuid_nil|uuid_ns_\w+",
    "pgcrypto": r"digest|hmac|crypt|gen_salt|gen_random_bytes|pgp_\w+",
    "pg_trgm": r"(word_)?similarity",
    "fuzzystrmatch": r"levenshtein|soundex|d?metaphone",
    "tablefunc": r"crosstab",
    "postgis": r"st_\w+|geometry|geography",
    **{name: name for name in ("citext", "hstore", "ltree", "unaccent", "vector")},
}
"""The functions and types by which SQL shows that production has an extension."""


@dataclass
class DdlStep:
    statement: Statement
    path: Path
    line: int
    schema: str
    """Where names without one belong, unless the file sets a search path."""
    data: bytes = b""
    refusal: Refusal | None = None
    search_path: str | None = None
    """As it was when the statement was refused."""
    simpler: str | None = None
    """What is run in the statement's place."""

    @property
    def sql(self) -> str:
        return self.simpler or self.statement.text


class Definitions:
    def __init__(self, server: Server, database: str, tables: Tables) -> None:
        self._server, self._database, self._tables, self._link = server, database, tables, tables.link
        self._file: tuple[Path, str] | None = None

    def run(self, step: DdlStep) -> bool:
        """Tells whether the step is dealt with. If not, it holds the refusal."""
        statement, sql = step.statement, step.sql
        if statement.verb not in ("INSERT", "COPY") and statement.find(_IGNORED) is not None:
            return True
        self._enter(step)
        provided = set()
        while True:
            try:
                self._link.copy(rewritten(sql), step.data)
                return True
            except Refusal as refusal:
                missing, step.refusal = find_missing(refusal), refusal
            if step.refusal.state in _ALREADY_THERE or statement.verb == "DROP":
                return True
            if step.refusal.state == "23503" and statement.verb == "ALTER" and not sql.endswith(" NOT VALID"):
                sql += " NOT VALID"
            elif missing is None or missing in provided or not self.provide(missing):
                step.search_path = self._link.value("SHOW search_path")
                return False
            provided.add(missing)

    def _enter(self, step: DdlStep) -> None:
        if step.search_path is not None or self._file != (step.path, step.schema):
            path = f"{name_of(step.schema)}, public" if step.search_path is None else step.search_path
            self._link.run(f"SELECT set_config('search_path', {literal(path)}, false)")
            self._file = (step.path, step.schema) if step.search_path is None else None

    def finish(self) -> None:
        """Undo what the files have set."""
        self._link.run("RESET ALL")
        self._file = None

    def provide(self, missing: Missing) -> bool:
        """Make a schema, a role or an extension, none of which needs a definition."""
        word = missing.name.rpartition(".")[2]
        extension = next((name for name, words in _EXTENSIONS.items() if re.fullmatch(words, word)), None)
        try:
            if missing.kind == "schema":
                self._tables.create_schema(missing.name)
            elif missing.kind == "role":
                self._server.create_role(missing.name)
            elif missing.kind == "extension":
                return self._server.create_extension(self._database, missing.name)
            elif missing.kind == "index method":
                self._link.run(f"CREATE EXTENSION btree_{missing.name} SCHEMA public")
            elif missing.kind not in ("function", "type") or extension is None:
                return False
            elif not self._server.create_extension(self._database, extension):
                self._link.run(f"CREATE EXTENSION {name_of(extension)} SCHEMA public")
        except Refusal:
            return False
        return True

    def simplify(self, step: DdlStep) -> bool:
        """Let a refused CREATE TABLE do without its foreign keys, or with text for a type that is missing."""
        subject, before = subject_of(step.statement, POSTGRES), step.sql
        missing = step.refusal and find_missing(step.refusal)
        if subject is None or subject[:2] != ("table", "creates"):
            return False
        if missing and missing.kind == "type":
            spelling = r"\.".join(f'"?{re.escape(part)}"?' for part in missing.name.split("."))
            pattern = rf'(?i)([(,]\s*(?:\w+|"[^"]+")\s+|::\s*){spelling}(?![\w."])(?:\s*\([^()]*\))?'
            step.simpler = re.sub(pattern, r"\1text", step.simpler or step.statement.without_comments())
            self._tables.facts.guessed.add(self.name_in(step, subject.parts))
        else:
            step.simpler = without_foreign_keys(step.simpler or step.statement.without_comments())
        return step.sql != before

    def name_in(self, step: DdlStep, parts: list[str]) -> Name:
        return Name(*(step.schema, *parts)[-2:])

    def is_mistake(self, step: DdlStep) -> bool:
        """Whether any server would refuse the statement."""
        refusal = step.refusal
        assert refusal is not None
        missing = find_missing(refusal)
        lacks_column = missing and missing.kind == "column" and self._tables.facts.undeclared
        excused = lacks_column or refusal.state.startswith(_NOT_MISTAKES)
        return not (excused or find_limit(refusal, step.statement, self._server.version))

    def set_aside(self, step: DdlStep) -> None:
        """A statement that cannot be run costs only its own object, and only when that is used."""
        subject, facts = subject_of(step.statement, POSTGRES), self._tables.facts
        if subject is not None:
            name = self.name_in(step, subject.parts)
            reason = f"dagtest could not run {step.path.name}:{step.line} for {name} ({step.refusal})"
            if subject.role == "creates":
                facts.unusable.setdefault(name.table, reason)
            else:
                facts.incomplete.setdefault(name, reason)


def without_foreign_keys(sql: str) -> str:
    return _FOREIGN_KEY.sub("", sql)
