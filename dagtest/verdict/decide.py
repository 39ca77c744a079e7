"""The one function that gives a verdict, for a file that is loaded, a task and a callback."""

from collections.abc import Sequence

from msgspec.structs import replace

from dagtest.model.obstacles import Obstacle
from dagtest.verdict.events import Event
from dagtest.verdict.exceptions import obstacle_named_by
from dagtest.verdict.incident import Incident

_RANKS = {"blocked": 2, "skipped work": 0, "undecided": 0}
"""Which of several explanations is told: the highest, and of those the latest."""


def decide(incident: Incident | None, events: Sequence[Event], absent: Obstacle | None = None) -> Obstacle | None:
    """Return why the code counts as not run, or None if its own outcome stands: a pass, or a failure.

    `absent` is a package that the error asks for, and that production may have.
    """
    if incident is None:
        return next((event.obstacle for event in events if event.effect == "blocked"), None)
    named = absent or obstacle_named_by(incident)
    if not named and incident.is_plain_mistake:
        return None
    latest_first = sorted(events, key=lambda event: _RANKS.get(event.effect, 1))[::-1]
    if direct := next((event for event in latest_first if _comes_from(incident, event)), None):
        return direct.obstacle if direct.effect == "blocked" else named or direct.obstacle
    if named:
        return named
    for event in latest_first:
        if _may_follow_from(incident, event):
            return event.obstacle if event.effect == "blocked" else replace(event.obstacle, cause="unconfirmed")
    return None


def _comes_from(incident: Incident, event: Event) -> bool:
    """Whether the error is the refusal itself, or what a library made of it."""
    if event.effect not in ("blocked", "refused"):
        return event.effect == "named"
    if incident.is_sql_mistake:
        # No table, guessed or missing, changes how a statement is parsed.
        is_about_tables = event.obstacle.cause != "unsupported"
        return event.statement == incident.statements and not (is_about_tables and incident.is_sql_syntax_error)
    # A call in another thread, as asyncio makes to resolve a name, is on no stack of the user's.
    if incident.arose_in(event.call) or (event.effect == "blocked" and event.obstacle.reason in str(incident.error)):
        return True
    return incident.names(event.obstacle) and not incident.is_own_complaint and incident.is_reached_from(event)


def _may_follow_from(incident: Incident, event: Event) -> bool:
    """Whether what the code got can have reached the failing expression, and can cause such an error."""
    if event.effect == "undecided":
        return incident.may_be_on_purpose
    if event.effect == "skipped work":
        return incident.may_come_from_skipped_work(event.value or "")
    if incident.is_sql_mistake and not _shapes_sql(incident, event):
        return False
    if event.effect == "bare hook":
        return incident.blames_extras
    if event.effect == "default" and not incident.is_own_complaint:
        return False
    if event.effect == "rows" and not incident.may_depend_on_rows(event.columns):
        return False
    if event.effect == "blank" and not incident.may_come_from_blank:
        return False
    if event.value and event.effect == "made up":
        if incident.shows(event.value):
            return True
        if incident.is_refusal_of_argument:
            return False
    return incident.arose_in(event.call) or incident.is_reached_from(event)


def _shapes_sql(incident: Incident, event: Event) -> bool:
    """No rows can mend a statement that the server cannot compile, but a value may be part of its text."""
    if event.value is not None:
        return event.value in incident.sql or event.value in incident.message
    if event.statement == incident.statements:
        return event.effect == "made up" and not incident.is_sql_syntax_error
    return not incident.refuses_written_name and (event.effect != "refused" or bool(event.stack))
