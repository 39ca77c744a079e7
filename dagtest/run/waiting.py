"""Limits on sensor polling."""

from datetime import timedelta

from dagtest.fakes.activity import Activity
from dagtest.model.obstacles import Obstacle
from dagtest.run.clock import real_monotonic
from dagtest.verdict.events import NotRun

NEVER_MET = Obstacle("missing", "what it waits for never happens on the test data", "add that data, or stub the task")

_EXACT_POLLS = 5
_FUTILE_SLEEPS = 200
_MAX_SLEEPS = 100_000
_MAX_WAIT = timedelta(days=400).total_seconds()
_SLOW_SECONDS = 0.3


class PollingLimits:
    """Sensors and triggers get ever longer pauses, so that a week's timeout comes after a few polls."""

    def __init__(self, activity: Activity) -> None:
        self.polling = False
        self.timeout = _MAX_WAIT
        self.sleeps = 0
        self._activity = activity
        self._waited = 0.0
        self._began = 0.0

    def stretch(self, seconds: float) -> float:
        self.sleeps += 1
        if self.sleeps == 1:
            self._began = real_monotonic()
        futile = self.sleeps > _FUTILE_SLEEPS and self._activity.gaps
        if futile or self.sleeps > _MAX_SLEEPS or self._waited > _MAX_WAIT:
            raise NotRun(NEVER_MET)
        if self.polling and self.sleeps > _EXACT_POLLS:
            longer = self._waited * self._growth()
            # The last poll before the timeout must still happen.
            seconds = max(seconds, min(longer, self.timeout - self._waited))
        self._waited += seconds
        return seconds

    def _growth(self) -> float:
        if self._activity.touches or self._activity.gaps or self._activity.sql:
            # Nothing else runs meanwhile, so a fake's answer will not change.
            return 100
        return 1 if real_monotonic() - self._began > _SLOW_SECONDS else 0.05
