"""Runs the dates on which arithmetic with the parts of a date breaks: a year's ends, a 31st and a leap day."""

import calendar
import re
from datetime import date
from itertools import count

from dagtest.model.findings import Location
from dagtest.run.probes.trial import PASSED, Findings, Trial, fault

_ARITHMETIC = re.compile(
    r"\.(day|month|year)\b|\bds\w*(\[|\.split)|(?i:\b(make_?date|date_from_parts|extract)\s*\()"
    r"|replace\([^()]*\b(year\s*=|month\s*=(?!\s*1\b)|day\s*=\s*(29|3\d))"
    r"|\bds\w*(\[[\d:-]+\])?\s*(\|\s*int\s*\)?|\))\s*[-+]\s*\d"
)
_NO_SUCH_DATE = re.compile(
    r"day (is out of range|\d+ must be in range)|month must be in|bad month number|date/time field value out of range"
    # Text that holds no year is data that is missing, and no date that was worked out.
    r"|(invalid (date|datetime|timestamp)|incorrect date(time)? value)\W+\d{4}|unconverted data remains: *\d"
    r"|could not cast literal \W*\d{4}.* to type (date|timestamp)|time data .*\d{4}.* does not match format",
    re.IGNORECASE,
)


def probe(trial: Trial) -> Findings:
    if trial.plan.kind != "scheduled" or not _ARITHMETIC.search(trial.text):
        return
    passed = {result.task for result in trial.first.all_results() if result.state in ("success", "skipped")}
    if not passed:
        yield from trial.lack_of_data()
        return
    year = trial.plan.date.year
    leap_day = date(next(filter(calendar.isleap, count(year + 2))), 2, 29)
    trial.replay.restart()
    for day in date(year, 12, 31), date(year + 1, 1, 1), date(year + 1, 3, 31), leap_day:
        run = trial.run_on(day, "calendar")
        yield PASSED
        for result in run.all_results():
            # Those dates have no test data, so no other kind of error says anything.
            if result.task in passed and (error := result.error) and _NO_SUCH_DATE.search(error.message):
                passed.remove(result.task)
                message = f"it fails in the run of {run.plan.date:%-d %B %Y}: {error.type}: {error.message}"
                place = Location(error.path, error.line) if error.path else None
                traceback = result.failure.traceback if result.failure else ""
                yield fault("fails-on-date", run, result.task, message, location=place, traceback=traceback)
