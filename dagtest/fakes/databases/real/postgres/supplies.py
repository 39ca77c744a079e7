"""What the sessions of one database share: supplying what a statement lacks, and saying whose fault an error is."""

import re
import threading
from collections.abc import Collection, Iterable, Iterator, Sequence

from dagtest.fakes.databases.dumps import subject_of
from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.real.postgres.diagnosis import Missing, find_limit, find_missing, needs_true_types
from dagtest.fakes.databases.real.postgres.link import Link, Refusal, literal, name_of
from dagtest.fakes.databases.real.postgres.meter import Effect
from dagtest.fakes.databases.real.postgres.repository import Repository, candidates
from dagtest.fakes.databases.real.postgres.tables import Tables, definition_of
from dagtest.fakes.databases.recording import note_missing, record, uri
from dagtest.fakes.databases.storage.tables import Name
from dagtest.fakes.databases.values.plain import type_of_column
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import Touch
from dagtest.sql.text.statements import Statement

_NAME = re.compile(r'(?:(\w+)"?\."?)?(\w+)')
_BEFORE_A_TARGET = re.compile(r'(?:into|truncate|table|exists|copy|references)\s+(?:only\s+)?"?$')
_CONFLICT_COLUMNS = re.compile(r'(?i)\bON\s+CONFLICT\s*\(([\w\s,"]+)\)')
_CODE = """
SELECT lower(proname), lower(coalesce(pg_get_function_sqlbody(oid), prosrc)) FROM pg_proc WHERE oid >= 16384
UNION ALL SELECT lower(relname), lower(pg_get_viewdef(oid)) FROM pg_class WHERE oid >= 16384 AND relkind IN ('v', 'm')
"""


class Supplies:
    def __init__(self, tables: Tables, repository: Repository, version: str) -> None:
        self.tables, self.repository, self.stage, self._version = tables, repository, tables.stage, version
        self._facts = tables.facts
        self.failures: list[str] = []
        self.lock = threading.RLock()
        """For dagtest's own connection."""

    def prepare(self, statement: Statement, link: Link, uncommitted: Sequence[Effect]) -> None:
        """Generate the rows that a statement is about to read, and let it define a table that had only rows."""
        with self.lock:
            self.stage.note(f"postgres:// is a real Postgres {self._version}")
            if self._facts.undeclared and statement.outline.startswith(" CREATE TABLE IF NOT EXISTS "):
                self._adopt(statement, link)
            unfilled = self._facts.unfilled - {effect.name for effect in uncommitted}
            if unfilled and self.stage.generate_rows and statement.verb not in ("ALTER", "DROP", "GRANT", "COMMENT"):
                self._generate(unfilled, statement.text)

    def _adopt(self, statement: Statement, link: Link) -> None:
        subject = subject_of(statement, POSTGRES)
        if subject and " SELECT " not in statement.outline:
            name = candidates(".".join(subject.parts), [link.value("SELECT current_schema()")])[0]
            if name in self._facts.undeclared:
                self.tables.adopt(name, statement.text)

    def _generate(self, unfilled: set[Name], sql: str) -> None:
        assert self.stage.generate_rows is not None
        read = [name for name, is_target in self._mentioned(unfilled, sql).items() if not is_target]
        for name in read:
            self._facts.unfilled.discard(name)
            if columns := [own.column for own in self.tables.fields(name)]:
                self.stage.note(f"the rows of {uri(POSTGRES, name)} were generated")
                self.tables.add_generated_rows(name, self.stage.generate_rows(uri(POSTGRES, name), columns))
        if read:
            views = self.tables.names("m")
            mentioned = self._mentioned(views, sql)
            self.tables.refresh_views([name for name in views if name in mentioned])

    def _mentioned(self, names: Collection[Name], sql: str) -> dict[Name, bool]:
        """Those that the SQL names, itself or through views and routines, and whether it first does so to write."""
        if not names:
            return {}
        code: dict[str, list[str]] = {}
        for owner, text in self.tables.link.run(_CODE):
            code.setdefault(str(owner), []).append(text or "")
        by_table: dict[str, list[Name]] = {}
        for name in names:
            by_table.setdefault(name.table.lower(), []).append(name)
        found: dict[Name, bool] = {}
        texts = [sql.lower()]
        for text in texts:
            for word in _NAME.finditer(text):
                texts += code.pop(word[2], [])
                for name in by_table.get(word[2], ()):
                    if word[1] in (None, name.schema.lower()):
                        is_target = _BEFORE_A_TARGET.search(text, max(word.start() - 30, 0), word.start())
                        found.setdefault(name, bool(is_target))
        return found

    def record(self, effects: Iterable[Effect]) -> None:
        for name, *counts in effects:
            touch = Touch(uri(POSTGRES, name), *counts)  # type: ignore[arg-type]
            record(self.stage, touch)
            if touch.mode in ("drop", "create"):
                self.tables.forget(name)
            if touch.mode == "drop":
                self._facts.dropped.add(name)
            if touch.mode != "read":
                self._facts.unfilled.discard(name)
            if sentence := self._facts.incomplete.get(name) or self._facts.stand_ins.get(name):
                self.stage.assume(touch.uri, sentence)

    def repair(
        self, refusal: Refusal, statement: Statement, schemas: Sequence[str], uncommitted: Sequence[Effect]
    ) -> list[str] | None:
        """None if trying again is no use. Otherwise, the SQL that the client's own session must run first."""
        missing, sql = find_missing(refusal), _failing_sql(refusal, statement)
        with self.lock:
            try:
                if missing and missing.kind not in ("column", "partition"):
                    is_wanted = self.stage.activity is not None or missing.kind != "schema"
                    is_wanted &= not self._was_dropped(missing, schemas, uncommitted)
                    if is_wanted and self.repository.supply(missing, schemas, sql):
                        return []
                changes = list(self._changes(refusal, missing, sql))
            except Refusal as own:
                self.stage.note(f"dagtest could not supply what the statement lacks: {own}")
                return None
        # If a change fails, the statement gives the same error again, which is then reported.
        return [f"DO {literal(f'BEGIN {change}; EXCEPTION WHEN OTHERS THEN END')}" for change in changes] or None

    def _was_dropped(self, missing: Missing, schemas: Sequence[str], uncommitted: Sequence[Effect]) -> bool:
        gone = self._facts.dropped | {effect.name for effect in uncommitted if effect.mode == "drop"}
        return missing.kind == "table" and not gone.isdisjoint(candidates(missing.name, schemas))

    def _changes(self, refusal: Refusal, missing: Missing | None, sql: str) -> Iterator[str]:
        """Bring a table that had no CREATE TABLE closer to what the statement expects of it."""
        if missing and missing.kind == "partition":
            name = Name(refusal.fields["s"], refusal.fields["t"])
            if any(name.table.startswith(own.table) for own in self._facts.from_repository):
                default = name_of(name.schema, f"{name.table}_dagtest")
                yield f"CREATE TABLE {default} PARTITION OF {name_of(*name)} DEFAULT"
            return
        for name in self._mentioned(self._facts.undeclared, sql):
            table, wanted = name_of(*name), missing.name.rpartition(".")[2] if missing else ""
            # A data file's header matches in any letter case.
            for spelling in self._facts.undeclared[name]:
                if spelling.lower() == wanted.lower():
                    for present in dict.fromkeys([spelling, spelling.lower()]):
                        yield f"ALTER TABLE {table} RENAME {name_of(present)} TO {name_of(wanted)}"
            if name in self._facts.stand_ins:
                yield from self._new_guess(name, sql)
                if refusal.state == "42P10" and (key := _CONFLICT_COLUMNS.search(sql)):
                    yield f"CREATE UNIQUE INDEX ON {table} ({key[1]})"

    def _new_guess(self, name: Name, sql: str) -> Iterator[str]:
        guess = self.stage.stand_in(uri(POSTGRES, name), sql, self.repository.columns_of)
        for column in guess.columns if guess else ():
            own, type_ = name_of(column.name), type_of_column(column, POSTGRES)
            yield f"ALTER TABLE {name_of(*name)} ADD IF NOT EXISTS {definition_of(column)}"
            yield f"ALTER TABLE {name_of(*name)} ALTER {own} TYPE {type_} USING {own}::text::{type_}"

    def blame(
        self, refusal: Refusal, statement: Statement, schemas: Sequence[str], uncommitted: Sequence[Effect]
    ) -> None:
        """Note a gap, unless production would give the same error."""
        missing = find_missing(refusal)
        with self.lock:
            if missing and self._is_absent(missing):
                if not self._was_dropped(missing, schemas, uncommitted):
                    self._note_missing(missing, candidates(missing.name, schemas)[0])
            elif limit := find_limit(refusal, statement, self._version):
                self.stage.gap(Obstacle("unsupported", limit, "stub the task"))
            else:
                self._blame_guesses(refusal, " ".join([statement.text, *refusal.fields.values()]))

    def _is_absent(self, missing: Missing) -> bool:
        """A function of that name may exist, and take other arguments."""
        if missing.kind != "function":
            return missing.kind in ("table", "type")
        name = literal(missing.name.rpartition(".")[2])
        return not self.tables.link.run(f"SELECT FROM pg_proc WHERE proname = {name} LIMIT 1")

    def _note_missing(self, missing: Missing, name: Name) -> None:
        if reason := self._facts.unusable.get(name.table):
            self.stage.gap(Obstacle("unsupported", reason, "stub the task"))
        elif missing.kind == "table":
            note_missing(self.stage, POSTGRES, name)
        else:
            subject = f"the {missing.kind} {missing.name}"
            remedy = f"add its definition to a .sql file in {self.stage.fixtures}/postgres/{name.schema}"
            self.stage.gap(Obstacle("missing", f"nobody supplied or created {subject}", remedy, subject))

    def _blame_guesses(self, refusal: Refusal, text: str) -> None:
        facts = self._facts
        for name in self._mentioned({*facts.undeclared, *facts.guessed, *facts.stand_ins, *facts.incomplete}, text):
            lacks_key = name in facts.undeclared and (
                refusal.state in ("42P10", "42830") or " constraint " in refusal.text
            )
            if name in facts.stand_ins:
                self.stage.assume(uri(POSTGRES, name), facts.stand_ins[name])
                reason = f"{refusal.text}, but {facts.stand_ins[name]}"
            elif name in facts.incomplete:
                reason = f"{refusal.text}, but {facts.incomplete[name]}"
            elif lacks_key or (name in facts.guessed and needs_true_types(refusal)):
                reason = f"dagtest had to guess the types and keys of {uri(POSTGRES, name)} ({refusal.text})"
            else:
                continue
            self.stage.gap(Obstacle("unconfirmed", reason, "add its CREATE TABLE to the fixtures", uri(POSTGRES, name)))
            return


def _failing_sql(refusal: Refusal, statement: Statement) -> str:
    """Inside a routine, the server names the statement that failed."""
    inner = re.match(r'SQL statement "(.*?)"\n(?:PL/|SQL )', refusal.fields.get("W", ""), re.DOTALL)
    return refusal.fields.get("q") or (inner[1] if inner else statement.text)
