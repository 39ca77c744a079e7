"""Checking one query job."""

from functools import cache

from msgspec.structs import replace

from dagtest.sql import scripts
from dagtest.sql.bigquery.legacy import find_googlesql, is_legacy
from dagtest.sql.checker import Checker
from dagtest.sql.schemas.changes import apply_write
from dagtest.sql.schemas.known import Known

_WITHOUT_ANALYSER = (
    "BigQuery's own analyser is not installed, so types and functions are not checked; install dagtest[bigquery]"
)


def check_job(checker: Checker) -> None:
    sql = checker.sql
    start = len(sql.text) - len(sql.text.lstrip())
    checker.session.temporary |= dict.fromkeys(name.lower() for name in sql.external_tables)
    legacy = is_legacy(sql.text, sql.legacy is not False)
    mistaken = find_googlesql(sql.text) if legacy else None
    if mistaken:
        checker.fault(mistaken)
    result = None
    if legacy and not mistaken:
        checker.gap(start, "legacy SQL is not checked; write GoogleSQL, and pass use_legacy_sql=False")
    else:
        result = _check_googlesql(checker, start)
    if sql.destination:
        checker.access(replace(sql.destination, location=sql.destination.location or checker.locate(start)))
        apply_write(sql.destination, None if checker.doubt else result, checker.flow)


def _check_googlesql(checker: Checker, start: int) -> Known | None:
    if has_analyser():
        from dagtest.sql.bigquery.script import check_script

        return check_script(checker)
    checker.gap(start, _WITHOUT_ANALYSER)
    return scripts.check_script(checker)


@cache
def has_analyser() -> bool:
    from dagtest.sql import googlesql

    return googlesql.available()
