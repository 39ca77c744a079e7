"""What the sessions of one database share: supplying what a statement lacks, and saying whose fault an error is."""

import threading
from collections.abc import Iterable, Sequence

from dagtest.fakes.databases.dumps import subject_of
from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.real.postgres.diagnosis import (
    Missing,
    failing_sql,
    find_limit,
    find_missing,
    needs_true_types,
)
from dagtest.fakes.databases.real.postgres.link import Refusal, ServerLink, literal
from dagtest.fakes.databases.real.postgres.meter import Effect
from dagtest.fakes.databases.real.postgres.repository import RepositoryDdl
from dagtest.fakes.databases.real.postgres.reshaping import reshaping
from dagtest.fakes.databases.real.postgres.rewriting import rewritten
from dagtest.fakes.databases.real.postgres.tables import Tables, candidates
from dagtest.fakes.databases.recording import note_missing, record, uri
from dagtest.fakes.databases.storage.tables import Name
from dagtest.model.obstacles import Obstacle
from dagtest.sql.text.statements import Statement


class Supplies:
    def __init__(self, tables: Tables, repository: RepositoryDdl, version: str) -> None:
        self.tables, self.repository, self.stage, self._version = tables, repository, tables.stage, version
        self._facts = tables.facts
        self.failures: list[str] = []
        self.lock = threading.RLock()
        """For dagtest's own connection."""

    def prepare(self, statement: Statement, link: ServerLink, uncommitted: Sequence[Effect]) -> None:
        """Generate the rows that a statement is about to read, and let it define a table that had only rows."""
        with self.lock:
            self.stage.note(f"used a real Postgres {self._version}")
            if self._facts.undeclared and statement.outline.startswith(" CREATE TABLE IF NOT EXISTS "):
                self._adopt(statement, link)
            unfilled = self._facts.unfilled - {effect.name for effect in uncommitted}
            if unfilled and self.stage.generate_rows and statement.verb not in ("ALTER", "DROP", "GRANT", "COMMENT"):
                self._generate(unfilled, statement.text)

    def _adopt(self, statement: Statement, link: ServerLink) -> None:
        subject = subject_of(statement, POSTGRES)
        if subject and " SELECT " not in statement.outline:
            name = candidates(".".join(subject.parts), [link.value("SELECT current_schema()")])[0]
            if name in self._facts.undeclared:
                self.tables.adopt(name, rewritten(statement.text))

    def _generate(self, unfilled: set[Name], sql: str) -> None:
        assert self.stage.generate_rows is not None
        read = [name for name, is_target in self.tables.mentioned(unfilled, sql).items() if not is_target]
        for name in read:
            self._facts.unfilled.discard(name)
            if columns := [own.column for own in self.tables.fields(name)]:
                self.stage.note(f"the rows of {uri(POSTGRES, name)} were generated")
                self.tables.add_generated_rows(name, self.stage.generate_rows(uri(POSTGRES, name), columns))
        if read:
            views = self.tables.names("m")
            mentioned = self.tables.mentioned(views, sql)
            self.tables.refresh_views([name for name in views if name in mentioned])

    def record(self, effects: Iterable[Effect]) -> None:
        for name, touch in ((effect.name, effect.touch) for effect in effects):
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
        missing, sql = find_missing(refusal), failing_sql(refusal, statement.text)
        with self.lock:
            try:
                if missing and missing.kind not in ("column", "partition"):
                    is_wanted = self.stage.activity is not None or missing.kind != "schema"
                    is_wanted &= not self._was_dropped(missing, schemas, uncommitted)
                    if is_wanted and self.repository.supply(missing, schemas, sql):
                        return []
                return reshaping(self.tables, refusal, statement.text) or None
            except Refusal as own:
                self.stage.note(f"dagtest could not supply what the statement lacks: {own}")
                return None

    def _was_dropped(self, missing: Missing, schemas: Sequence[str], uncommitted: Sequence[Effect]) -> bool:
        gone = self._facts.dropped | {effect.name for effect in uncommitted if effect.mode == "drop"}
        return missing.kind == "table" and not gone.isdisjoint(candidates(missing.name, schemas))

    def blame(
        self, refusal: Refusal, statement: Statement, schemas: Sequence[str], uncommitted: Sequence[Effect]
    ) -> None:
        """Note a gap, unless production would give the same error."""
        self.stage.note_sql_error()
        missing = find_missing(refusal)
        with self.lock:
            if missing and self._is_absent(missing):
                if not self._was_dropped(missing, schemas, uncommitted):
                    self._note_missing(missing, candidates(missing.name, schemas)[0])
            elif limit := find_limit(refusal, statement, self._version):
                self.stage.gap(Obstacle("unsupported", limit, "stub the task"))
            else:
                if missing and missing.kind == "column":
                    column = missing.name.rpartition(".")[2]
                    self.stage.doubt_column(column, "postgres", failing_sql(refusal, statement.text))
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
        doubtful = {*facts.undeclared, *facts.guessed, *facts.stand_ins, *facts.incomplete}
        for name in sorted(self.tables.mentioned(doubtful, text), key=lambda name: name not in facts.stand_ins):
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
