"""dagtest's own work on the server's tables, and what it remembers of them that the server does not know."""

import json
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timezone
from typing import Any, NamedTuple

from dagtest.fakes.activity import Stage
from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.real.postgres.link import Refusal, ServerLink, literal, name_of
from dagtest.fakes.databases.real.postgres.values import to_literal
from dagtest.fakes.databases.storage.tables import Name
from dagtest.fakes.databases.values.oids import TYPES_BY_OID
from dagtest.fakes.databases.values.plain import to_column, type_of_column
from dagtest.fakes.databases.values.types import TEXT, decimal
from dagtest.model.tables import Column
from dagtest.repo.fixtures.records import TypedRows

SESSION_OPTIONS = {
    "session_replication_role": "replica",
    "track_counts": "off",
    "check_function_bodies": "off",
    "lock_timeout": "500ms",
}
"""Foreign keys and triggers are off, since a fixture is only a sample. A task may hold a lock while it waits for us."""
_ROWS_AT_ONCE = 500
_NAME = re.compile(r'(?:(\w+)"?\."?)?(\w+)')
_BEFORE_A_TARGET = re.compile(r'(?:into|truncate|table|exists|copy|references)\s+(?:only\s+)?"?$')
_CODE = """
SELECT lower(proname), lower(prosrc) FROM pg_proc WHERE oid >= 16384
UNION SELECT lower(coalesce(relname, proname)), lower((pg_identify_object(refclassid, refobjid, 0)).identity)
FROM pg_depend LEFT JOIN pg_rewrite r ON classid = 'pg_rewrite'::regclass AND r.oid = objid
LEFT JOIN pg_class c ON c.oid = ev_class
LEFT JOIN pg_proc p ON classid = 'pg_proc'::regclass AND p.oid = objid AND prosqlbody IS NOT NULL
WHERE objid >= 16384 AND coalesce(relname, proname) IS NOT NULL
"""
"""What each routine and view uses. Asking for a view's text would wait for locks that the task's transaction holds."""
_FIELDS = """
SELECT attname, coalesce(nullif(typbasetype, 0), atttypid), attnotnull, attgenerated <> '',
    pg_get_serial_sequence(attrelid::regclass::text, attname), atthasdef,
    CASE WHEN typcategory = 'S' AND atttypmod > 0 THEN atttypmod - 4 END,
    CASE typname WHEN 'numeric' THEN information_schema._pg_numeric_scale(atttypid, atttypmod) END,
    to_json(ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = atttypid ORDER BY enumsortorder))
FROM pg_attribute JOIN pg_type t ON t.oid = atttypid
WHERE attrelid = to_regclass({}) AND attnum > 0 AND NOT attisdropped ORDER BY attnum
"""
_DEPENDENT_VIEWS = """
WITH RECURSIVE views(id, depth) AS (
    SELECT to_regclass({})::oid, 0
    UNION SELECT ev_class, depth + 1 FROM views JOIN pg_depend ON refobjid = id
    JOIN pg_rewrite r ON r.oid = objid AND ev_class <> id AND rulename = '_RETURN')
SELECT format('CREATE %s VIEW %s AS %s',
    CASE relkind WHEN 'm' THEN 'MATERIALIZED' END, id::regclass, pg_get_viewdef(id))
FROM views JOIN pg_class ON oid = id WHERE depth > 0 GROUP BY id, relkind ORDER BY max(depth)
"""


@dataclass
class Facts:
    undeclared: dict[Name, list[str]] = field(default_factory=dict)
    """Tables that no CREATE TABLE made, with their columns as they were spelt. The real ones may have keys."""
    guessed: set[Name] = field(default_factory=set)
    """Tables whose real types may differ."""
    unfilled: set[Name] = field(default_factory=set)
    """Tables without data, which get generated rows if they are read before they are written."""
    dropped: set[Name] = field(default_factory=set)
    """Tables known not to exist, so that using one is the user's error and not a missing fixture."""
    stand_ins: dict[Name, str] = field(default_factory=dict)
    """What is assumed about each table that no fixture supplies."""
    from_repository: set[Name] = field(default_factory=set)
    unusable: dict[str, str] = field(default_factory=dict)
    """Why an object's DDL could not be run, by its name without the schema."""
    incomplete: dict[Name, str] = field(default_factory=dict)
    """Why a table lacks one of its triggers, keys, columns or rows."""


class ServerField(NamedTuple):
    column: Column
    computed: bool
    sequence: str | None
    has_default: bool
    length: int | None
    labels: list[str]

    def cell(self, row: Mapping[str, Any]) -> str:
        """An empty cell asks for the next id, or for the default of a column that cannot be null."""
        value = row.get(self.column.name)
        needs_value = self.sequence or (self.has_default and self.column.mode == "REQUIRED")
        if self.column.name not in row or (value is None and needs_value):
            return "DEFAULT"
        return to_literal(value, self.column.type == "JSON" and self.column.mode != "REPEATED")

    def fitted(self, value: Any, number: int) -> Any:
        if self.labels:
            return self.labels[number % len(self.labels)]
        return value[: self.length] if isinstance(value, str) else value


def clock_setting(stage: Stage) -> str:
    """SQL that makes the present transaction start at the run's time."""
    now = (stage.now() if stage.now else datetime.now(timezone.utc)).timestamp()
    return f"SELECT set_config('dagtest.shift', ({now} - extract(epoch FROM dagtest_real_now()))::text, false)"


class Tables:
    def __init__(self, link: ServerLink, stage: Stage, facts: Facts) -> None:
        self.link, self.stage, self.facts = link, stage, facts

    def kind(self, name: Name) -> str | None:
        """As pg_class has it; None if there is no such table."""
        return self.link.value(f"SELECT (SELECT relkind FROM pg_class WHERE oid = to_regclass({_id(name)}))") or None

    def names(self, kinds: str = "rpvm") -> list[Name]:
        found = self.link.run(
            "SELECT nspname, relname FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace"
            f" WHERE c.oid >= 16384 AND relpersistence <> 't' AND strpos('{kinds}', relkind::text) > 0 ORDER BY c.oid"
        )
        return [Name(str(schema), str(table)) for schema, table in found]

    def fields(self, name: Name) -> list[ServerField]:
        fields = []
        for column, oid, required, computed, sequence, default, length, scale, labels in self.link.run(
            _FIELDS.format(_id(name))
        ):
            type_ = decimal(int(scale)) if scale else TYPES_BY_OID.get(int(str(oid)), TEXT)
            plain, size = to_column(str(column), type_, required == "t"), int(length) if length else None
            fields.append(ServerField(plain, computed == "t", sequence, default == "t", size, json.loads(str(labels))))
        return fields

    def columns_of(self, dotted: str) -> list[Column] | None:
        return [own.column for own in self.fields(candidates(dotted, ())[0])] or None

    def mentioned(self, names: Collection[Name], sql: str) -> dict[Name, bool]:
        """Those that the SQL names, itself or through views and routines, and whether it first does so to write."""
        if not names:
            return {}
        code: dict[str, list[str]] = {}
        for owner, text in self.link.run(_CODE):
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

    def primary_key(self, name: Name) -> tuple[str, ...]:
        found = self.link.run(
            "SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY(indkey)"
            f" WHERE indisprimary AND indrelid = to_regclass({_id(name)}) ORDER BY array_position(indkey, attnum)"
        )
        return tuple(str(column) for (column,) in found)

    def spelling(self, name: Name, column: str) -> str:
        """As the test or the data file has it, although a statement may have had it renamed to another letter case."""
        return next((own for own in self.facts.undeclared.get(name, ()) if own.lower() == column.lower()), column)

    def is_empty(self, name: Name) -> bool:
        return not self.link.run(f"SELECT FROM {name_of(*name)} LIMIT 1")

    def create_schema(self, schema: str) -> None:
        self.link.run(f"CREATE SCHEMA IF NOT EXISTS {name_of(schema)}")

    def create(self, name: Name, columns: Sequence[Column], guessed: bool) -> None:
        """Make a table for which there is no CREATE TABLE, in the place of any other of its name."""
        self.create_schema(name.schema)
        with self.replacing(name):
            self.link.run(f"CREATE TABLE {name_of(*name)} ({', '.join(map(definition_of, columns))})")
        self.facts.undeclared[name] = [column.name for column in columns]
        if guessed:
            self.facts.guessed.add(name)

    @contextmanager
    def replacing(self, name: Name) -> Iterator[None]:
        """Drop a table or a view, and afterwards bring back the views that read it. All or nothing."""
        views = self.link.run(_DEPENDENT_VIEWS.format(_id(name)))
        word = {"v": "VIEW", "m": "MATERIALIZED VIEW"}.get(self.kind(name) or "", "TABLE")
        try:
            self.link.run("BEGIN", f"DROP {word} IF EXISTS {name_of(*name)} CASCADE")
            yield
        except BaseException:
            self.link.run("ROLLBACK")
            raise
        self.link.run("COMMIT")
        self.forget(name)
        for (view,) in views:
            try:
                self.link.run(str(view))
            except Refusal as refusal:
                self.stage.note(f"a view no longer fits {name}: {refusal}")

    def forget(self, name: Name) -> None:
        facts = self.facts
        for names in (facts.guessed, facts.unfilled, facts.dropped, facts.from_repository):
            names.discard(name)
        for details in (facts.undeclared, facts.stand_ins, facts.incomplete):
            details.pop(name, None)

    def add_rows(self, name: Name, rows: TypedRows) -> None:
        """A row that does not fit is reported by its file and line."""
        fields = self.fields(name)
        self.link.run(clock_setting(self.stage))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            batch = rows[start : start + _ROWS_AT_ONCE]
            self._restart_sequences(name, fields)
            try:
                self._insert(name, fields, batch)
            except Refusal:
                for index, row in enumerate(batch, start):
                    self._restart_sequences(name, fields)
                    try:
                        self._insert(name, fields, [row])
                    except Refusal as refusal:
                        raise rows.error(index, str(refusal)) from None
        self._restart_sequences(name, fields)
        self.facts.unfilled.discard(name)

    def add_generated_rows(self, name: Name, rows: Sequence[Mapping[str, Any]]) -> None:
        """The generator knows nothing of lengths, labels or constraints, so a row that still breaks one is left out."""
        fields = self.fields(name)
        for number, row in enumerate(rows):
            fitted = {own.column.name: own.fitted(row.get(own.column.name), number) for own in fields}
            with suppress(Refusal):
                self._insert(name, fields, [fitted])
        self._restart_sequences(name, fields)

    def _insert(self, name: Name, fields: Sequence[ServerField], rows: Sequence[Mapping[str, Any]]) -> None:
        given = [own for own in fields if not own.computed]
        columns = ", ".join(name_of(own.column.name) for own in given)
        values = ", ".join(f"({', '.join(own.cell(row) for own in given)})" for row in rows)
        self.link.run(f"INSERT INTO {name_of(*name)} ({columns}) OVERRIDING SYSTEM VALUE VALUES {values}")

    def _restart_sequences(self, name: Name, fields: Sequence[ServerField]) -> None:
        for own in fields:
            if own.sequence and own.column.type == "INTEGER":
                start = f"(SELECT seqstart FROM pg_sequence WHERE seqrelid = {literal(own.sequence)}::regclass)"
                following = f"greatest(max({name_of(own.column.name)}) + 1, {start})"
                self.link.run(f"SELECT setval({literal(own.sequence)}, {following}, false) FROM {name_of(*name)}")

    def adopt(self, name: Name, create_table: str) -> None:
        """CREATE TABLE IF NOT EXISTS tells the true types and keys of a table that a test gave only rows for.

        Rows that do not fit it stay as they were, as the table in production need not match the statement.
        """
        given = [own.column.name for own in self.fields(name)]
        texts = ", ".join(f"{name_of(column)}::text" for column in given)
        with suppress(Refusal, KeyError):
            rows = self.link.run(f"SELECT {texts} FROM {name_of(*name)}")
            with self.replacing(name):
                self.link.run(f"SET LOCAL search_path = {name_of(name.schema)}, public", create_table)
                # The values are text already, those of JSON columns too.
                fields = [own._replace(column=Column(own.column.name, "STRING")) for own in self.fields(name)]
                spellings = {own.column.name.lower(): own.column.name for own in fields}
                columns = [spellings[column.lower()] for column in given]
                if rows:
                    self._insert(name, fields, [dict(zip(columns, row, strict=True)) for row in rows])
                self._restart_sequences(name, self.fields(name))

    def refresh_views(self, names: Sequence[Name]) -> None:
        """Materialized views show the rows that the fixtures and the test gave."""
        for name in names:
            try:
                self.link.run(f"REFRESH MATERIALIZED VIEW {name_of(*name)}")
            except Refusal as refusal:
                self.facts.incomplete[name] = f"{name} could not be refreshed ({refusal})"


def candidates(dotted: str, schemas: Sequence[str]) -> list[Name]:
    """The tables that a name may mean, given the search path."""
    schema, _, table = dotted.rpartition(".")
    return [Name(each, table) for each in ([schema.rpartition(".")[2]] if schema else schemas or ["public"])]


def definition_of(column: Column) -> str:
    return f"{name_of(column.name)} {type_of_column(column, POSTGRES)}{' NOT NULL' * (column.mode == 'REQUIRED')}"


def _id(name: Name) -> str:
    return literal(name_of(*name))
