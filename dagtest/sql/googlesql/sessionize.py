"""The table function RANGE_SESSIONIZE, which GoogleSQL lacks."""

from dagtest.sql.googlesql.edits import Pieces, fill
from dagtest.sql.googlesql.errors import Refused, Unsupported
from dagtest.sql.googlesql.syntax import SyntaxNode, quote

_SESSIONS = """(
  SELECT * EXCEPT (_opens, _session), IF({range} IS NULL, NULL, RANGE(
    IF(COUNT(RANGE_START({range})) OVER one = COUNT({range}) OVER one, MIN(RANGE_START({range})) OVER one, NULL),
    IF(COUNT(RANGE_END({range})) OVER one = COUNT({range}) OVER one, MAX(RANGE_END({range})) OVER one, NULL)
  )) AS session_range
  FROM (
    SELECT *, COUNTIF(_opens) OVER (PARTITION BY {keys} ORDER BY {range}) AS _session
    FROM (
      SELECT *, RANGE_START({range}) {gap} MAX(RANGE_END({range})) OVER earlier
        AND NOT LOGICAL_OR(RANGE_END({range}) IS NULL) OVER earlier AS _opens
      FROM {source}
      WINDOW earlier AS (PARTITION BY {keys} ORDER BY {range} ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
    )
  )
  WINDOW one AS (PARTITION BY {keys}, _session)
) {rest}"""
_SESSION_GAPS = {"MEETS": ">", "OVERLAPS": ">="}


def range_sessionize(call: SyntaxNode) -> Pieces:
    """The call as a subquery. To BigQuery a NULL range overlaps every other."""
    source, *arguments = call.argument_entries or [call]
    if len(arguments) not in (2, 3):
        raise Refused("No matching signature for RANGE_SESSIONIZE", call.start, "type")
    column, keys, *modes = (argument.expr or argument for argument in arguments)
    literals = column, *(keys.elements or ()), *modes
    if keys.kind != "ArrayConstructor" or any(one.kind != "StringLiteral" for one in literals):
        raise Unsupported("RANGE_SESSIONIZE is supported with literal arguments only")
    mode = modes[0].string_value if modes else "MEETS"
    if mode not in _SESSION_GAPS:
        raise Refused(f'Could not cast literal "{mode}" to type RANGE_SESSIONIZE_MODE', modes[0].start, "type")
    name = quote(column.string_value)
    return fill(
        _SESSIONS,
        source=source.table_clause.table_path if source.table_clause else source.expr,
        range=name,
        keys=", ".join(quote(key.string_value) for key in keys.elements or ()) or "1 = 1",
        gap=_SESSION_GAPS[mode],
        rest=[call.alias] if call.alias else [],
    )
