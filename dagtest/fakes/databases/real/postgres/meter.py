"""What a statement read and wrote, from the server's statistics and locks, so that routines and triggers count too."""

import json
from collections.abc import Iterator
from typing import NamedTuple

from dagtest.fakes.databases.flavour import POSTGRES
from dagtest.fakes.databases.real.postgres.link import ServerLink
from dagtest.fakes.databases.recording import uri
from dagtest.fakes.databases.storage.tables import Name
from dagtest.model.runs import Touch
from dagtest.model.tables import Mode
from dagtest.sql.text.statements import Statement


class Counts(NamedTuple):
    """A row of dagtest_counts() in setup.sql."""

    oid: int
    root: int
    """The partitioned table to which it belongs, or else itself."""
    kind: str
    file: int
    width: int
    locked_to_read: bool
    locked_to_write: bool
    scans: int
    added: int
    changed: int
    removed: int


class Effect(NamedTuple):
    name: Name
    mode: Mode
    rows: int | None = None
    added: int = 0
    changed: int = 0
    removed: int = 0

    @property
    def touch(self) -> Touch:
        return Touch(uri(POSTGRES, self.name), self.mode, self.rows, self.added, self.changed, self.removed)


Reading = dict[Name, Counts]


class Measurement(NamedTuple):
    statement: Statement
    before: Reading
    in_transaction: bool
    """It begins and ends in one."""


def start_measuring(statement: Statement, link: ServerLink, in_transaction: bool) -> Measurement:
    return Measurement(statement, _reading(link, in_transaction), in_transaction)


def _reading(link: ServerLink, in_transaction: bool) -> Reading:
    text = link.value(f"SELECT pg_catalog.dagtest_counts({int(not in_transaction)})")
    return {Name(schema, table): Counts(*rest) for schema, table, *rest in json.loads(text)}


def effects_of(measurement: Measurement, link: ServerLink) -> list[Effect]:
    """Reads come first. Partitions count as their table."""
    statement, before, after = measurement.statement, measurement.before, _reading(link, measurement.in_transaction)
    effects = [Effect(name, "drop") for name, old in before.items() if name not in after and old.root == old.oid]
    effects += _changes(
        before, after, statement.verb, statement.verb == "MERGE" or " ON CONFLICT " in statement.outline
    )
    effects.sort(key=lambda effect: effect.mode != "read")
    kept = [effect.name for effect in effects if effect.mode != "drop"]
    sizes = link.run(*(f"SELECT pg_catalog.dagtest_size({after[name].oid})" for name in kept)) if kept else []
    rows = {name: int(size) for name, (size,) in zip(kept, sizes, strict=True) if size}
    return [effect._replace(rows=rows.get(effect.name)) for effect in effects]


def _changes(before: Reading, after: Reading, verb: str, upserts: bool) -> Iterator[Effect]:
    earlier = {counts.oid: counts for counts in before.values()}
    families: dict[int, list[tuple[Counts, Counts]]] = {}
    for new in after.values():
        unused = Counts(new.oid, new.root, new.kind, new.file, new.width, False, False, 0, 0, 0, 0)
        families.setdefault(new.root, []).append((earlier.get(new.oid, unused), new))
    for name, table in after.items():
        family = families.get(table.oid, [])
        # TRUNCATE takes back the counts of its own transaction.
        added, changed, removed = (
            sum(max(getattr(new, count) - getattr(old, count), 0) for old, new in family)
            for count in ("added", "changed", "removed")
        )
        rewritten = any(new.file != old.file for old, new in family)
        mode: Mode
        if not family:
            continue
        if name not in before:
            mode = "create"
        elif before[name].oid != table.oid or (rewritten and verb not in ("ALTER", "VACUUM", "CLUSTER")):
            mode = "replace"
        elif table.kind == "v":
            continue
        elif added or changed or removed or any(new.locked_to_write > old.locked_to_write for old, new in family):
            only_adds = not (changed or removed or upserts) and (added or verb in ("INSERT", "COPY"))
            mode = "append" if only_adds else "modify"
        elif before[name].width != table.width:
            mode = "modify"
        elif verb == "ALTER":
            continue
        elif any(new.scans > old.scans or new.locked_to_read > old.locked_to_read for old, new in family):
            mode = "read"
        else:
            continue
        yield Effect(name, mode, None, added, changed, removed)
