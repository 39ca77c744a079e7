"""What the fakes share: the clock, and the record of the task that is running."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from dagtest.model.errors import UsageError
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import Touch
from dagtest.model.settings import Settings
from dagtest.model.sql import TableShape
from dagtest.model.tables import Column, Mode

if TYPE_CHECKING:
    from dagtest.sql.schemas.catalog import Catalog
    from dagtest.sql.schemas.ddl import Script

ColumnsOf = Callable[[str], Sequence[Column] | None]

REFUSED_WRITE = "dagtest failed this write, to see whether the task notices"
_CHANGES_ROWS = re.compile(
    r"\b(INSERT|(?<!FOR )UPDATE|DELETE|MERGE|REPLACE(?!\s*\()|TRUNCATE|CREATE|COPY|LOAD)\b", re.I
)


class StandIn(NamedTuple):
    """A table with a real schema gets its rows as a fixture with no data file does. A guessed one stays empty."""

    columns: tuple[Column, ...]
    origin: str | None
    """The file or the task that states the columns; None if they are guessed. Its keys are unknown either way."""


@dataclass
class Activity:
    """What one task did to the fakes."""

    touches: list[Touch] = field(default_factory=list)
    sql: list[str] = field(default_factory=list)
    dated_sql: dict[str, str] = field(default_factory=dict)
    """Statements that were sent apart from their values, each with its dates written in, or empty if it has none."""
    changed: set[str] = field(default_factory=set)
    """The tables whose rows it has changed since its latest SQL error, whether or not it then committed."""
    notes: list[str] = field(default_factory=list)
    gaps: list[Obstacle] = field(default_factory=list)
    """What a fake could not do, or lacked."""
    assumed: dict[str, str] = field(default_factory=dict)
    """What was guessed or made up about each table or object, by its URI."""
    on_gap: Callable[[Obstacle], None] = lambda gap: None
    """Hears of each gap while the call that met it is still under way."""

    @property
    def missing(self) -> list[str]:
        """The URIs of tables and objects that nobody supplied or created."""
        subjects = (gap.subject for gap in self.gaps if gap.cause == "missing")
        return [subject for subject in subjects if subject and "://" in subject]

    def supplied(self, uri: str) -> None:
        """Code that looks for a table or an object before it creates it lacks nothing."""
        self.gaps[:] = [gap for gap in self.gaps if gap.subject != uri]


@dataclass
class Stage:
    """The state that every fake consults."""

    activity: Activity | None = None
    """Set while a task runs. Datasets, schemas and buckets are then created on demand; otherwise fakes are strict."""
    now: Callable[[], datetime] | None = None
    """The virtual clock behind CURRENT_DATE and its kin; None is the real one."""
    generate_rows: Callable[[str, Sequence[Column]], list[dict[str, Any]]] | None = None
    """Gives rows, by URI and schema, to a fixture table that has a schema and no data file."""
    fixtures: str = "fixtures"
    """The folder of test data, as the settings name it, for the remedies that name a file to add."""
    legacy_sql: bool | None = True
    """The default of a BigQuery job that leaves `useLegacySql` out; None when the settings do not say."""

    may_assume: bool = False
    """A fake may stand in for a table or an object that nobody supplied. Hand-written tests leave this off."""
    settings: Settings | None = None
    """They name the repository's own schemas. Without them, no table is stood in for."""
    shapes: Sequence[TableShape] = ()
    """What the repository's DAGs make of the tables that an earlier try of this run did not know."""
    unknown_tables: set[str] = field(default_factory=set)
    """The URIs of those that SQL used, and for which there was no schema."""
    writes_fail: bool = False
    """Every write is answered with REFUSED_WRITE, and reads go on working."""

    def refuses(self, sql: str) -> bool:
        return self.writes_fail and bool(_CHANGES_ROWS.search(sql))

    @cached_property
    def schemas(self) -> Catalog | None:
        from dagtest.sql.schemas.catalog import Catalog

        if not (settings := self.settings):
            return None
        return Catalog(settings.path(settings.fixtures), Path(settings.root), settings.schemas)

    def assume_empty(self, uri: str) -> bool:
        """Take an object that the running task has just missed to be empty, if that is allowed."""
        if not (self.may_assume and self.activity and uri in self.activity.missing):
            return False
        self.assume(uri, f"{uri} is taken to be empty")
        return True

    def ddl_scripts(self, service: str) -> list[Script]:
        """The repository's own DDL and migration files for a database, in the order in which to run them."""
        return self.schemas.repository.scripts(service) if self.schemas else []

    def stand_in(self, uri: str, sql: str | None = None, columns_of: ColumnsOf = lambda name: None) -> StandIn | None:
        """The table to make in place of one that no fixture supplies and no task has made; None if there is none.

        With no `sql`, only a schema that the repository states will do. Otherwise, where `may_assume` is on, the
        columns are guessed from that statement, which may be empty. `columns_of` gives those of a table that exists,
        by its dotted name. Ask again for each later statement that uses a guessed table, and if the columns then
        differ, make the table anew.
        """
        from dagtest.sql.schemas.known import name_of

        try:
            known = self.schemas and self.schemas.without_fixture(name_of(uri, None), self.shapes)
        except UsageError as error:
            self.gap(Obstacle("missing", f"the schema of {uri} cannot be read: {error}", subject=uri))
            return None
        if known and known.is_typed and not (known.names_doubt or known.types_doubt):
            return StandIn(known.columns, known.origin)
        if sql is not None:
            self.unknown_tables.add(uri)
        if sql is None or not (self.may_assume or (known and known.is_guess)):
            return None
        from dagtest.sql.guessing import guess_columns

        self.assume(uri, f"{uri} is empty, and its columns are guessed")
        return StandIn(guess_columns(uri, sql, known.columns if known else (), columns_of), None)

    def touch(self, uri: str, mode: Mode, rows: int | None = None) -> None:
        """Record a read or a write of the running task. The same one twice in a row, as in ranges, counts once."""
        touch = Touch(uri, mode, rows)
        if self.activity is not None and self.activity.touches[-1:] != [touch]:
            self.activity.touches.append(touch)

    def note_change(self, touch: Touch) -> None:
        """Hear of a write before its transaction ends."""
        if self.activity is not None and (touch.added or touch.changed or touch.removed):
            self.activity.changed.add(touch.uri)

    def note_sql_error(self) -> None:
        """It is reason enough not to commit."""
        if self.activity is not None:
            self.activity.changed.clear()

    def lacks(self, uri: str, remedy: str) -> None:
        """Note that the running task needs a table or an object that nobody supplied."""
        self.gap(Obstacle("missing", f"it needs {uri}, which nobody supplied", remedy, uri))

    def doubt_column(self, column: str, service: str, sql: str) -> None:
        """Call this before refusing SQL for a column that does not exist. It may only be absent from a schema file."""
        if not (self.settings and self.settings.schemas and self.schemas):
            return
        from dagtest.sql.schemas.outdated import outdated_file

        if file := outdated_file(column, service, sql, self.schemas.get):
            self.gap(Obstacle("unconfirmed", f"{file} has no column {column}", "add it there, if production has it"))

    def gap(self, obstacle: Obstacle) -> None:
        """Note what a fake could not do for the running task, before answering the call that asked for it."""
        if self.activity is not None:
            self.activity.on_gap(obstacle)
            if obstacle not in self.activity.gaps:
                self.activity.gaps.append(obstacle)

    def assume(self, uri: str, sentence: str) -> None:
        """Note that a table or an object is a stand-in. From then on, no task fails for what it holds."""
        if self.activity is not None:
            self.activity.assumed[uri] = sentence

    def note(self, sentence: str) -> None:
        """Say, once, something that helps to explain the running task's outcome."""
        if self.activity is not None and sentence not in self.activity.notes:
            self.activity.notes.append(sentence)
