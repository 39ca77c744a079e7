"""Whether rows that multiply on a rerun may do so only because they are made up."""

import re

from dagtest.run.probes.statements import conditions, dated_statements, is_delete
from dagtest.run.probes.trial import Trial, writers_of

_GUARD = re.compile(r"\b(ON\s+CONFLICT|ON\s+DUPLICATE|IGNORE|REPLACE|MERGE|DELETE|NOT\s+EXISTS\s*\()", re.IGNORECASE)
_VALUE_BUT_NO_DATE = re.compile(r"(=|\bIN\s*\(|\bLIKE)\s*('(?!\d{4}-?\d\d)|\d|NULL\b|TRUE\b|FALSE\b)", re.IGNORECASE)


def may_escape_guard(trial: Trial, uri: str) -> bool:
    """Whether the run does guard a table against repeats, by keys or values that made-up rows need not have."""
    sent = [sql for writer in writers_of(trial.first, uri) for sql in dated_statements(writer)]
    deleted = [condition for sql in sent if is_delete(sql) for condition in conditions(sql)]
    # A real source may hold only the day, or the region, that is deleted.
    if deleted and set(trial.generated) - {uri}:
        return not _picks_day(trial) or any(map(_VALUE_BUT_NO_DATE.search, deleted)) or not trial.rests_on_no_guess(uri)
    modes = {touch.mode for result in trial.first.all_results() for touch in result.touches if touch.uri == uri}
    return not trial.rests_on_no_guess(uri) and bool(modes - {"append", "create"} or any(map(_GUARD.search, sent)))


def _picks_day(trial: Trial) -> bool:
    sent = (sql for result in trial.first.all_results() for sql in dated_statements(result))
    return any(trial.names_date(condition) for sql in sent if not is_delete(sql) for condition in conditions(sql))
