"""Checking one SQL text: the tables that it sees, and what is found in it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property

from dagtest.model.code import Gap
from dagtest.model.findings import Location
from dagtest.model.sql import SqlFacts, SqlProblem, SqlText
from dagtest.model.tables import Access, Mode
from dagtest.sql.fault import SqlMistake
from dagtest.sql.schemas.exports import find_swapped
from dagtest.sql.schemas.flow import SchemaFlow
from dagtest.sql.schemas.known import Known, SchemaName
from dagtest.sql.text.made_up import find_fragment, is_made_up
from dagtest.sql.text.shapes import Shape

_RUN_ONLY = "a value that only a real run has"
_FOLDERS = {"bigquery": ("<project>", "<dataset>"), "snowflake": ("<database>", "<schema>")}
_SYSTEM_TABLE = re.compile(
    r"(?:^|\.)(?:information_schema|pg_catalog|performance_schema)\.|^(?:mysql|sys)\.|(?:^|\.)__\w+__$"
    r"|(?:^|\.)dual$|^public\.(?:pg|stl|stv|svl|svv|svcs|sys)_",
    re.IGNORECASE,
)


@dataclass
class ConnectionState:
    """What outlasts a statement on one connection."""

    namespace: str | None = None
    temporary: dict[str, Known | None] = field(default_factory=dict)
    variables: set[str] = field(default_factory=set)
    doubt: str | None = None
    """Set once SQL has run whose effect on tables is unknown."""


class Checker:
    def __init__(
        self, sql: SqlText, flow: SchemaFlow, facts: SqlFacts, session: ConnectionState, fixtures: str
    ) -> None:
        self.sql, self.flow, self.session = sql, flow, session
        self.dialect = sql.dialect or ""
        self.project = sql.project
        self.shape = Shape()
        """What offsets, names and messages are in terms of."""
        self.doubt: str | None = None
        """Set while the statements may not run."""
        self._findings, self._accesses, self._fixtures = facts, facts.accesses, fixtures
        self._rehearsed: dict[SchemaName, Known | None] | None = None
        self._pinned: int | None = None
        self._asked_for: set[SchemaName] = set()
        self._fragment = find_fragment(sql.text, self.dialect) if is_made_up(sql.text) else None
        if self._fragment is not None:
            self.gap(self._fragment, f"part of the SQL is {_RUN_ONLY}; supply it to have the SQL checked")
            self.doubt = f"the SQL of {flow.origin} holds {_RUN_ONLY}"
            self._findings = SqlFacts()

    def rehearsal(self) -> "Checker":
        """For the body of a procedure that is being defined: errors count, and nothing is read or written."""
        checker = copy(self)
        checker._accesses, checker._rehearsed = [], {}
        checker.session = replace(self.session, temporary=dict(self.session.temporary))
        return checker

    def call(self, offset: int) -> "Checker":
        """For the body of a procedure that is called at this offset: only its reads and writes count."""
        checker = copy(self)
        checker._findings, checker._asked_for = SqlFacts(), set()
        checker._pinned = offset if self._pinned is None else self._pinned
        return checker

    def name(self, parts: Sequence[str]) -> SchemaName:
        """Complete a table's name as the connection would."""
        namespace = self.session.namespace or self.sql.namespace
        if self.dialect == "bigquery":
            parts = self.shape.restore_name(parts)
            prefix = namespace.replace(":", ".").split(".") if namespace and len(parts) == 1 else []
            qualified = [*prefix, *parts[:-1], parts[-1].partition("$")[0]]
            if self.project and len(qualified) == 2:
                qualified.insert(0, self.project)
            return SchemaName("bigquery", tuple(qualified))
        if self.dialect == "snowflake":
            # One connection reaches many databases, whose schemas often have the same names.
            prefix = (namespace or "").split(".")[: None if len(parts) == 1 else -1] if len(parts) < 3 else []
            return SchemaName("snowflake", tuple(part.lower() for part in (*prefix, *parts) if part), self.sql.server)
        namespace = namespace or (None if self.dialect == "mysql" else "public")
        qualified = [namespace, *parts] if namespace else list(parts)
        return SchemaName(self.dialect, tuple(part.lower() for part in qualified[-2:]), self.sql.server)

    def is_temporary(self, parts: Sequence[str]) -> bool:
        if len(parts) > 1:
            return parts[-2].lower() in ("_session", "pg_temp")
        return parts[0].lower() in self.session.temporary or parts[0].startswith("#")

    def peek(self, parts: Sequence[str]) -> Known | None:
        if self.is_temporary(parts):
            known = self.session.temporary.get(parts[-1].lower())
        elif is_made_up(str(name := self.name(parts))):
            return None
        elif self._rehearsed and name in self._rehearsed:
            known = self._rehearsed[name]
        else:
            known = self.flow.get(name)
        return known.doubted(self.session.doubt) if known and self.session.doubt else known

    def table(self, parts: Sequence[str], offset: int) -> Known | None:
        """Look a table up, and say what was left unchecked if it is unknown."""
        known = self.peek(parts)
        if known is None:
            self.ask_for(parts, offset)
        return known

    def ask_for(self, parts: Sequence[str], offset: int) -> None:
        name = self.name(parts)
        if name in self._asked_for or name.parts[-1] == "dual":
            return
        self._asked_for.add(name)
        if self.is_temporary(parts):
            self.gap(offset, f"the columns of the temporary table {parts[-1]} are unknown")
        elif is_made_up(str(name)):
            self.gap(offset, f"the name of a table holds {_RUN_ONLY}; supply it to have its columns checked")
        elif _SYSTEM_TABLE.search(str(name)) or name.parts[-1].endswith("*"):
            self.gap(offset, f"the columns of {name} are unknown: system and wildcard tables are not described")
        else:
            self.gap(offset, f"the columns of {name} are unknown; add {self._fixture_file(name)}")

    def _fixture_file(self, name: SchemaName) -> str:
        if levels := _FOLDERS.get(name.service):
            folders = levels[: max(3 - len(name.parts), 0)]
            return f"{self._fixtures}/{name.service}/{'/'.join((*folders, *name.parts))}.schema.json"
        folder = name.parts[0] if len(name.parts) > 1 else "<database>"
        return f"its CREATE TABLE to {self._fixtures}/{name.service}/{folder}/schema.sql"

    def put(self, parts: Sequence[str], known: Known | None, temporary: bool = False) -> None:
        if known and (self._fragment is not None or any(map(is_made_up, known.names))):
            known = None
        elif known and self.doubt and (before := self.peek(parts)) and before.columns != known.columns:
            known = known.doubted(self.doubt)
        if temporary or self.is_temporary(parts):
            self.session.temporary[parts[-1].lower()] = known
        elif is_made_up(str(name := self.name(parts))):
            self.lose_track()
        elif self._rehearsed is not None:
            self._rehearsed[name] = known
        else:
            self.flow.put(name, known)

    def create(self, parts: Sequence[str], known: Known | None, temporary: bool, if_missing: bool) -> None:
        existing = self.peek(parts) if if_missing and not temporary else None
        if not existing or (existing.types_doubt and known and set(existing.names) <= set(known.names)):
            self.put(parts, known, temporary)

    def alter(self, parts: Sequence[str], change: Callable[[Known], Known | None]) -> None:
        known = self.peek(parts)
        changed = known and change(known)
        if changed is None or changed != known:
            self.put(parts, changed)

    def drop(self, parts: Sequence[str]) -> None:
        if self.is_temporary(parts) and not self.doubt:
            self.session.temporary.pop(parts[-1].lower(), None)
        else:
            self.put(parts, None)

    def rename(self, old: Sequence[str], new: Sequence[str], offset: int) -> None:
        known, temporary = self.peek(old), self.is_temporary(old)
        self.drop(old)
        self.put(new, known, temporary)
        self.touch(new, "replace", offset)

    def lose_track(self) -> None:
        self.session.doubt = f"{self.flow.origin} runs SQL that may change the table"
        if self._rehearsed is None:
            self.flow.lose_track()

    def touch(self, parts: Sequence[str], mode: Mode, offset: int, metadata_only: bool = False) -> None:
        name = self.name(parts)
        if not self.is_temporary(parts) and not _SYSTEM_TABLE.search(str(name)):
            partition = parts[-1].partition("$")[2] if self.dialect == "bigquery" else ""
            self.access(Access(name.uri, mode, self.locate(offset), name.server, partition or None, metadata_only))

    def access(self, access: Access) -> None:
        if not is_made_up(self.shape.restore(access.uri)):
            self._accesses.append(access)

    def fault(self, fault: SqlMistake, tables: Sequence[Known] = ()) -> None:
        """Report an error, or a gap if it rests on something that is not sure."""
        message, advice = self.shape.restore(fault.message), fault.help and self.shape.restore(fault.help)
        if is_made_up(message):
            self.gap(fault.offset, f"the SQL holds {_RUN_ONLY}; supply it to have the SQL checked")
            return
        for known in tables if fault.needs else ():
            if known.was_complete and fault.is_misspelling:
                continue
            if doubt := known.names_doubt or (known.types_doubt if fault.needs == "types" else None):
                self.gap(fault.offset, f"{fault.message}; this may be wrong, as {doubt}")
                return
        writers = [known.origin for known in tables if known.is_shared and fault.needs]
        if writers and writers[0] not in (advice or ""):
            advice = f"{advice or ''} (according to {writers[0]})".lstrip()
        stale = next((known for known in tables if known.may_be_outdated), None)
        is_sure = not stale or fault.needs != "names" or fault.is_misspelling
        if not is_sure and (loaded := next((known for known in tables if known.may_describe_loads), None)):
            doubt = f"a table keeps the columns of earlier loads, which {loaded.origin} need not list"
            self.gap(fault.offset, f"{fault.message}; this may be wrong, as {doubt}")
            return
        if stale and not is_sure:
            advice = f"if production's table has more columns than {stale.origin} says, bring that up to date"
        self._findings.errors.append(SqlProblem(fault.kind, self.locate(fault.offset), message, advice, is_sure))

    def export(self, uri: str, result: Known | None) -> None:
        if result and not result.names_doubt and self._rehearsed is None:
            self.flow.export(self.shape.restore(uri), result.names)

    def load(self, uris: Sequence[str], parts: Sequence[str], listed: Sequence[str], offset: int) -> None:
        """Files fill a table's columns, or the listed ones, by position."""
        known = self.peek(parts)
        targets = listed or (known.names if known and not known.names_doubt else ())
        sources = list(map(self.shape.restore, uris))
        if error := find_swapped(sources, str(self.name(parts)), targets, self.flow, self.locate(offset)):
            self._findings.errors.append(error)

    def gap(self, offset: int, reason: str) -> None:
        self._findings.gaps.append(Gap(self.locate(offset), self.shape.restore(reason)))

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(end.end() for end in re.finditer("\n", self.sql.text))]

    def locate(self, offset: int) -> Location:
        offset = self.shape.origin(offset if self._pinned is None else self._pinned)
        index = bisect_right(self._line_starts, offset) - 1
        if index >= len(self.sql.lines):
            return self.sql.lines[-1] if self.sql.lines else Location("", index + 1)
        line = self.sql.lines[index]
        return Location(line.path, line.line, line.column and line.column + offset - self._line_starts[index])
