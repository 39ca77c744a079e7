"""Making the objects that no fixture supplies, from the repository's own DDL or else as the stage says."""

import re
from collections.abc import Sequence

from dagtest.fakes.databases.ddl_search import find_ddl
from dagtest.fakes.databases.dumps import subject_of
from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.real.postgres.definitions import DdlStep, Definitions, without_foreign_keys
from dagtest.fakes.databases.real.postgres.diagnosis import Missing, find_missing
from dagtest.fakes.databases.real.postgres.link import Refusal, name_of
from dagtest.fakes.databases.real.postgres.reshaping import reshaping, widely_usable
from dagtest.fakes.databases.real.postgres.tables import Tables, candidates
from dagtest.fakes.databases.recording import uri
from dagtest.fakes.databases.storage.tables import Name
from dagtest.fakes.databases.values.plain import optional

_ADDS_FOREIGN_KEY = re.compile(r"^ ALTER (?:(?!ADD )\S+ )*ADD (?:CONSTRAINT \S+ )?FOREIGN KEY ")


class RepositoryDdl:
    def __init__(self, tables: Tables, definitions: Definitions) -> None:
        self._tables, self._definitions, self._stage, self._facts = tables, definitions, tables.stage, tables.facts
        self._tried: set[tuple[str, Name]] = set()
        self._under_way: list[Name] = []

    def supply(self, missing: Missing, schemas: Sequence[str], sql: str | None) -> bool:
        """Tells whether the object is there now. A table's columns may be guessed from `sql`."""
        if missing.kind not in ("table", "function", "type"):
            return self._definitions.provide(missing)
        names = candidates(missing.name, schemas)
        if any(self._define(missing.kind, name) for name in names):
            return True
        if missing.kind != "table":
            # Every table is a type too, as in RETURNS SETOF orders.
            is_table = missing.kind == "type" and any(self._define("table", name) for name in names)
            return is_table or self._definitions.provide(missing)
        return self._stand_in(names[0], sql)

    def _stand_in(self, name: Name, sql: str | None) -> bool:
        tables, table = self._tables, uri(POSTGRES, name)
        if tables.kind(name) or name in self._under_way or any(part.startswith("pg_") for part in name):
            return False
        is_sequence = re.search(rf"(?i)val\s*\(\s*'[^']*\b{re.escape(name.table)}\"?'", sql or "")
        if is_sequence and (self._stage.may_assume or self._under_way):
            tables.create_schema(name.schema)
            tables.link.run(f"CREATE SEQUENCE {name_of(*name)}")
            return True
        stand_in = self._stage.stand_in(table, sql, tables.columns_of)
        if stand_in is None:
            return False
        tables.create(name, (optional if stand_in.origin else widely_usable)(stand_in.columns), guessed=True)
        if stand_in.origin is None:
            self._facts.stand_ins[name] = f"{table} is empty, and its columns are guessed"
        else:
            self._facts.unfilled.add(name)
        return True

    def _define(self, kind: str, name: Name) -> bool:
        if (kind, name) in self._tried or (kind == "table" and self._tables.kind(name)):
            return False
        self._tried.add((kind, name))
        self._under_way.append(name)
        steps, is_certain = find_ddl(self._stage, POSTGRES, kind, name)
        is_made = False
        for found in steps:
            subject = subject_of(found.statement, POSTGRES)
            if is_made or (subject and subject.role == "creates"):
                is_made |= self._run(DdlStep(*found))
        self._under_way.pop()
        self._definitions.finish()
        if kind != "table" or not is_made:
            return is_made
        self._note_table(name, is_certain)
        return self._tables.kind(name) is not None

    def _note_table(self, name: Name, is_certain: bool) -> None:
        self._facts.from_repository.add(name)
        if not is_certain:
            self._facts.stand_ins[name] = f"{uri(POSTGRES, name)} has one of the repository's several definitions of it"
        if (kind := self._tables.kind(name)) in ("r", "p"):
            self._facts.unfilled.add(name)
        elif kind == "m":
            self._tables.refresh_views([name])

    def _run(self, step: DdlStep) -> bool:
        """Foreign keys are left out: the tables that they point to would be empty."""
        statement = step.statement
        if statement.find(_ADDS_FOREIGN_KEY) is not None:
            return False
        # A sequence is made before the table that owns it.
        if " TABLE " in statement.outline[:30] or " SEQUENCE " in statement.outline[:30]:
            step.simpler = re.sub(r"(?i)\bOWNED\s+BY\s+\S+", "", without_foreign_keys(statement.without_comments()))
        self._tables.create_schema(step.schema)
        seen = []
        while not self._definitions.run(step):
            assert step.refusal is not None
            if step.refusal.fields not in seen and self._mend(step, step.refusal):
                seen.append(step.refusal.fields)
            elif not self._definitions.simplify(step):
                # A file that alters a table has often been applied to its CREATE TABLE as well.
                if statement.verb != "ALTER" or step.refusal.state not in ("42701", "42P07", "42P16"):
                    self._definitions.set_aside(step)
                return False
        return True

    def _mend(self, step: DdlStep, refusal: Refusal) -> bool:
        missing, sql = find_missing(refusal), step.sql
        try:
            if missing and self.supply(missing, [step.schema, POSTGRES.default_schema], sql):
                return True
            changes = reshaping(self._tables, refusal, sql)
            self._tables.link.run(*changes)
        except Refusal as own:
            step.refusal = own
            return False
        return bool(changes)
