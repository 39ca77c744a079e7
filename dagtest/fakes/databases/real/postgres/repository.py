"""Making the objects that no fixture supplies, from the repository's own DDL or else as the stage says."""

import re
from collections.abc import Sequence

from dagtest.fakes.databases.ddl_search import find_ddl
from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.real.postgres.definitions import Definitions, Step, without_foreign_keys
from dagtest.fakes.databases.real.postgres.diagnosis import Missing, find_missing
from dagtest.fakes.databases.real.postgres.link import Refusal, name_of
from dagtest.fakes.databases.real.postgres.tables import Tables
from dagtest.fakes.databases.recording import uri
from dagtest.fakes.databases.storage.tables import Name
from dagtest.fakes.databases.values.plain import optional
from dagtest.model.tables import Column

_ADDS_FOREIGN_KEY = re.compile(r"^ ALTER (?:(?!ADD )\S+ )*ADD (?:CONSTRAINT \S+ )?FOREIGN KEY ")


class Repository:
    def __init__(self, tables: Tables, definitions: Definitions) -> None:
        self._tables, self._definitions, self._stage, self._facts = tables, definitions, tables.stage, tables.facts
        self._tried: set[tuple[str, Name]] = set()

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

    def columns_of(self, dotted: str, schemas: Sequence[str] = ()) -> list[Column] | None:
        found = (self._tables.fields(name) for name in candidates(dotted, schemas))
        return [own.column for own in next(filter(None, found), [])] or None

    def _stand_in(self, name: Name, sql: str | None) -> bool:
        tables, table = self._tables, uri(POSTGRES, name)
        if tables.kind(name) or name.schema.startswith("pg_") or name.table.startswith("pg_"):
            return False
        if sql and self._stage.may_assume and re.search(rf"(?i)val\s*\(\s*'[^']*\b{re.escape(name.table)}\"?'", sql):
            tables.create_schema(name.schema)
            tables.link.run(f"CREATE SEQUENCE {name_of(*name)}")
            return True
        stand_in = self._stage.stand_in(table, sql, self.columns_of)
        if stand_in is None:
            return False
        tables.create(name, optional(stand_in.columns), guessed=True)
        if stand_in.origin is None:
            self._facts.stand_ins[name] = f"{table} is empty, and its columns are guessed"
        else:
            self._facts.unfilled.add(name)
        return True

    def _define(self, kind: str, name: Name) -> bool:
        if (kind, name) in self._tried or (kind == "table" and self._tables.kind(name)):
            return False
        self._tried.add((kind, name))
        steps, is_certain = find_ddl(self._stage, POSTGRES, kind, name)
        is_made = False
        for found in steps:
            if is_made or found.statement.verb == "CREATE":
                is_made |= self._run(Step(*found))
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

    def _run(self, step: Step) -> bool:
        """Foreign keys are left out: the tables that they point to would be empty."""
        statement = step.statement
        if (
            statement.verb == "ALTER"
            and " FOREIGN KEY " in statement.outline
            and " ADD COLUMN " not in statement.outline
        ):
            return False
        sql = without_foreign_keys(statement) if " REFERENCES " in statement.outline else statement.text
        self._tables.create_schema(step.schema)
        while not self._definitions.run(step, sql):
            missing = step.refusal and find_missing(step.refusal)
            try:
                if missing and self.supply(missing, [step.schema, POSTGRES.default_schema], sql):
                    continue
            except Refusal as refusal:
                step.refusal = refusal
            if self._definitions.run_in_part(step):
                return True
            # A file that alters a table has often been applied to its CREATE TABLE as well.
            if not (step.refusal and step.refusal.state in ("42701", "42P07", "42P16", "42723")):
                self._definitions.set_aside(step)
            return False
        return True


def candidates(dotted: str, schemas: Sequence[str]) -> list[Name]:
    """The tables that a name may mean, given the search path."""
    schema, _, table = dotted.rpartition(".")
    return [Name(each, table) for each in ([schema.rpartition(".")[2]] if schema else schemas or ["public"])]
