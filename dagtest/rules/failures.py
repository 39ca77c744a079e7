"""Turning an exception into the details of a finding."""

from dagtest.model.findings import Detail
from dagtest.model.runs import Failure


def traceback_of(failure: Failure | None) -> tuple[Detail, ...]:
    return (Detail("traceback", failure.traceback),) if failure and failure.traceback else ()
