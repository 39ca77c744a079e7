"""Makes the fixtures fit Hypothesis, which runs a test's body many times for one set-up."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any

import pytest

from dagtest.services import all_services


@contextmanager
def resetting_examples(item: Any, reset: Callable[[], None]) -> Iterator[None]:
    """If the test is under `@given`, reset the fakes before each example."""
    test = getattr(item, "function", None)
    with pytest.MonkeyPatch.context() as patch:
        if test and hasattr(test, "hypothesis"):
            body = test.hypothesis.inner_test

            @wraps(body)
            def example(*args: Any, **kwargs: Any) -> Any:
                __tracebackhide__ = True
                reset()
                return body(*args, **kwargs)

            patch.setattr(test.hypothesis, "inner_test", example)
            patch.setattr(test, "_hypothesis_internal_use_settings", _relaxed(item, test))
        yield


def _relaxed(item: Any, test: Any) -> Any:
    """The first example imports libraries, so no deadline holds. Other fixtures are not reset, and keep the warning."""
    from hypothesis import HealthCheck, settings

    own, info = test._hypothesis_internal_use_settings, item._fixtureinfo
    parameters = item.callspec.params if hasattr(item, "callspec") else {}
    ours = {"dags", *(service.name for service in all_services())}
    others = [name for name in info.argnames if name not in ours and name not in parameters]
    has_stale = any(info.name2fixturedefs[name][-1].scope == "function" for name in others if name != "request")
    suppressed = [] if has_stale else [HealthCheck.function_scoped_fixture]
    return settings(own, deadline=None, suppress_health_check=[*own.suppress_health_check, *suppressed])
