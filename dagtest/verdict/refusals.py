"""Tells a statement that a server cannot compile from one that fails on the data."""

import re

# Unknown or ambiguous column, wrong grouping, duplicate column, syntax, unknown table, wrong count of values.
_MYSQL_MISTAKES = {1052, 1054, 1055, 1060, 1064, 1066, 1109, 1111, 1136, 1140, 1146, 1222, 1305}
_SYNTAX_OR_ACCESS_RULE = "42"
_EXISTS_ALREADY = {"42P04", "42P06", "42P07", "42701", "42710", "42723"}
# BigQuery gives the position for what its analyser refuses, and none for what goes wrong with a row.
_POSITION = re.compile(r"at \[\d+:\d+\]")
_AT_RUN_TIME = "Query error:"


def is_sql_mistake(error: BaseException) -> bool:
    """Whether the server refused the text of a statement, whatever rows the tables hold."""
    kinds = {base.__name__ for base in type(error).__mro__}
    if "GoogleAPICallError" in kinds:
        return "BadRequest" in kinds and bool(_POSITION.search(str(error))) and _AT_RUN_TIME not in str(error)
    if "DatabaseError" not in kinds:
        return False
    first = error.args[0] if error.args else None
    state = getattr(error, "pgcode", None) or getattr(error, "sqlstate", None)
    state = first.get("C") if isinstance(first, dict) else state
    if isinstance(first, int):
        return first in _MYSQL_MISTAKES
    return str(state).startswith(_SYNTAX_OR_ACCESS_RULE) and state not in _EXISTS_ALREADY
