"""Some drivers send a statement apart from its values. Probes need the dates among those."""

import re
from collections.abc import Mapping, Sequence
from itertools import count

from dagtest.fakes.activity import Stage

_MAX_STATEMENTS = 100
_PLACEHOLDER = re.compile(r"%%|%\((\w+)\)[sbt]|%[sbt]|(?<![\w@])@(\w+)")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([T ][\d:.+-]+(Z| UTC)?)?")


def note_bound_dates(stage: Stage, sql: object, values: object) -> None:
    """Keep a statement with the dates of its first use written in, and NULL for its other values."""
    noted = stage.activity.dated_sql if stage.activity else None
    if noted is None or not isinstance(sql, str) or sql in noted or len(noted) >= _MAX_STATEMENTS:
        return
    given = values.items() if isinstance(values, Mapping) else enumerate(values) if isinstance(values, Sequence) else ()
    dates = {name: f"'{value}'" for name, value in given if _MOMENT.fullmatch(str(value))}
    positions = count()

    def written(match: re.Match[str]) -> str:
        return "%" if match[0] == "%%" else dates.get(match[1] or match[2] or next(positions), "NULL")

    noted[sql] = _PLACEHOLDER.sub(written, sql) if dates else ""
