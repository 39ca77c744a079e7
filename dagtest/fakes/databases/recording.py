"""Recording a task's statements, reads, writes and missing tables, whichever engine runs them."""

import re

from dagtest.fakes.activity import REFUSED_WRITE, Stage
from dagtest.fakes.databases import limits
from dagtest.fakes.databases.flavour import Flavour
from dagtest.fakes.databases.storage.tables import Name
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import Touch
from dagtest.sql.text.statements import Statement

_DRIVER_CHATTER = re.compile(
    r"(?is)(?!.*\bfrom\b)select\b.*(version\(|@@|\bdatabase\(|current_schema)|.*\bpg_(type|class)\b"
)
"""Queries that drivers send by themselves: for the version, a variable, or the types that they should know."""
ENDINGS = ("COMMIT", "ROLLBACK", "END", "ABORT")
_HOUSEKEEPING = ("SET", "SHOW", "BEGIN", "START", "DESCRIBE", "DEALLOCATE", "FETCH", "CLOSE", *ENDINGS)
_RECENT_TOUCHES = 8
"""How many tables the body of a loop may touch and still be recorded once."""


def note_statement(statement: Statement, stage: Stage, failures: list[str]) -> str | None:
    """Record a statement, unless drivers send it by themselves. If it is to fail, give the message."""
    if statement.verb in _HOUSEKEEPING or (statement.verb == "SELECT" and _DRIVER_CHATTER.match(statement.text[:2000])):
        return None
    record_sql(statement.text, stage)
    if failures:
        return failures.pop(0)
    return REFUSED_WRITE if stage.refuses(statement.text) else None


def record_sql(sql: str, stage: Stage) -> None:
    if stage.activity is not None and len(stage.activity.sql) < limits.MAX_RECORDED_STATEMENTS:
        stage.activity.sql.append(sql[: limits.MAX_RECORDED_LENGTH])


def record(stage: Stage, touch: Touch) -> None:
    """A loop of single-row statements counts as one touch."""
    if stage.activity is None:
        return
    for earlier in reversed(stage.activity.touches[-_RECENT_TOUCHES:]):
        if (earlier.uri, earlier.mode) == (touch.uri, touch.mode):
            earlier.rows = touch.rows
            earlier.added += touch.added
            earlier.changed += touch.changed
            earlier.removed += touch.removed
            return
        if earlier.uri == touch.uri and earlier.mode != "read":
            break
    stage.activity.touches.append(touch)


def uri(flavour: Flavour, name: Name) -> str:
    return f"{flavour.value}://{name}"


def fixture_path(stage: Stage, flavour: Flavour, name: Name) -> str:
    return "/".join(filter(None, (stage.fixtures, flavour.value, *name))) + ".csv"


def note_missing(stage: Stage, flavour: Flavour, name: Name) -> None:
    table = uri(flavour, name)
    remedy = f"add {fixture_path(stage, flavour, name)}"
    stage.gap(Obstacle("missing", f"nobody supplied or created the table {table}", remedy, table))
