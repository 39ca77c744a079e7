"""How the drivers bind parameters."""

import re
from collections.abc import Sequence

from dagtest.model.sql import MADE_UP, SqlText
from dagtest.model.suggest import did_you_mean
from dagtest.sql.fault import SqlMistake
from dagtest.sql.text.lexer import Token
from dagtest.sql.text.statements import Statement

_PERCENT = re.compile(r"%(?:\((?P<name>[^)]*)\))?(?P<format>.?)", re.DOTALL)
_BEFORE_VALUE = frozenset({"=", "<", ">", "<=", ">=", "<>", "!=", "(", ",", "IN", "LIKE", "BETWEEN", "AND", "LIMIT"})


def find_unbindable(sql: SqlText, statements: Sequence[Statement], driver: str) -> SqlMistake | None:
    """Check a text's placeholders against its parameters. Airflow passes empty parameters as none at all."""
    if sql.parameters and MADE_UP in sql.parameters:
        return None
    for statement in statements:
        if statement.verb not in ("PREPARE", "CREATE") and (fault := _unbound(statement.tokens, bool(sql.parameters))):
            return fault
    if not sql.parameters:
        return None
    # Each statement of a split text is sent with all of the parameters.
    spans = [(one.start, one.end) for one in statements] if sql.split_statements else [(0, len(sql.text))]
    for start, end in spans:
        marks = [mark for mark in _PERCENT.finditer(sql.text, start, end) if mark[0] != "%%"]
        if driver == "redshift":
            marks = _outside_strings(marks, statements)
        if fault := _unformattable(marks, sql, driver) or _mismatch(marks, sql.parameters, start, driver):
            return fault
    return None


def _outside_strings(marks: list[re.Match[str]], statements: Sequence[Statement]) -> list[re.Match[str]]:
    """redshift_connector reads the SQL. The other drivers apply Python's % to all of it, strings and comments too."""
    starts = {token.start for statement in statements for token in statement.tokens}
    return [mark for mark in marks if mark.start() in starts]


def _unbound(tokens: list[Token], has_parameters: bool) -> SqlMistake | None:
    for index, token in enumerate(tokens[1:], 1):
        if token.key not in ("?", ":") or tokens[index - 1].key not in _BEFORE_VALUE:
            continue
        written = token.text + "".join(one.text for one in tokens[index + 1 : index + 2] if token.key == ":")
        if not written.startswith("%"):
            message = f"the driver does not know the placeholder {written}"
            return SqlMistake("placeholders", token.start, message, "write %s, or %(name)s with a dict of parameters")
        if not has_parameters:
            message = f"the SQL has the placeholder {written}, and the task passes no parameters"
            return SqlMistake("placeholders", token.start, message, "pass parameters=; params= only feeds Jinja")
    return None


def _unformattable(marks: list[re.Match[str]], sql: SqlText, driver: str) -> SqlMistake | None:
    formats = {"mysql": "sdifr", "postgres": "sbt"}.get(driver, "s")
    for mark in marks:
        if driver == "redshift" and mark["name"] is not None:
            message = f"redshift_connector does not know the placeholder {mark[0]}"
            return SqlMistake("placeholders", mark.start(), message, "write %s, and pass a list of parameters")
        is_text = sql.text[mark.end() : mark.end() + 1].isalnum() or (mark["format"] != "s" and _in_string(mark))
        if not mark["format"] or mark["format"] not in formats or (is_text and mark["name"] is None):
            before = re.split(r"[\s'\"]", sql.text[max(mark.start() - 30, 0) : mark.start()])[-1]
            after = re.split(r"[\s'\"]", sql.text[mark.start() : mark.start() + 30])[0]
            message = f"the driver takes the percent sign in {before + after!r} for the start of a placeholder"
            return SqlMistake(
                "placeholders", mark.start(), message, "write %% for a percent sign in SQL with parameters"
            )
    return None


def _in_string(mark: re.Match[str]) -> bool:
    return mark.string.count("'", 0, mark.start()) % 2 == 1


def _mismatch(
    marks: list[re.Match[str]], parameters: dict[str, str | None] | list[str | None], start: int, driver: str
) -> SqlMistake | None:
    for mark in marks:
        name = mark["name"]
        if (name is None) == isinstance(parameters, dict):
            needed = "a list" if name is None else "a dict"
            message = f"the placeholder {mark[0]} needs {needed} of parameters"
            return SqlMistake("placeholders", mark.start(), message, "use %s with a list, and %(name)s with a dict")
        if isinstance(parameters, dict) and name not in parameters:
            message = f"the placeholder {mark[0]} has no parameter {name!r}"
            return SqlMistake("placeholders", mark.start(), message, did_you_mean(name, parameters))
    # psycopg does not look at the parameters of SQL without a percent sign.
    if isinstance(parameters, list) and len(marks) != len(parameters) and (marks or driver == "mysql"):
        message = f"the number of %s placeholders is {len(marks)}, and the number of parameters is {len(parameters)}"
        return SqlMistake("placeholders", marks[0].start() if marks else start, message, "pass one value for each %s")
    return None
