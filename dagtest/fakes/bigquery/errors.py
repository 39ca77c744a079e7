"""BigQuery's errors: a reason, which fixes the HTTP status, and a message in its words."""

from collections.abc import Iterator
from contextlib import contextmanager

from dagtest.fakes.activity import Stage
from dagtest.fakes.google.errors import GoogleError
from dagtest.model.obstacles import Obstacle
from dagtest.sql.googlesql import Refused, TableName, Unsupported

MAX_JOB_SECONDS = 30.0

_STATUSES = {
    "accessDenied": 403,
    "quotaExceeded": 403,
    "rateLimitExceeded": 403,
    "notFound": 404,
    "duplicate": 409,
    "conditionNotMet": 412,
    "backendError": 500,
    "internalError": 500,
    "notImplemented": 501,
}


class BigQueryError(GoogleError):
    """What BigQuery would answer. `details` go in a failed job's list of errors."""

    def __init__(self, message: str, reason: str = "invalid", details: tuple[str, ...] = ()) -> None:
        super().__init__(_STATUSES.get(reason, 400), reason, message)
        self.message, self.details = message, details


@contextmanager
def in_api_terms(stage: Stage) -> Iterator[None]:
    """What the fake cannot do is a gap and a 501, so that it is never taken for the user's fault."""
    try:
        yield
    except Refused as refusal:
        raise invalid_query(refusal.message) from None
    except Unsupported as error:
        raise _gap(stage, str(error)) from None
    except TimeoutError:
        raise _gap(stage, f"it took longer than {MAX_JOB_SECONDS:g} seconds") from None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        # Either the request is malformed or the fake is at fault. Not knowing which, it blames nobody.
        raise _gap(stage, f"the request is not understood ({error!r})") from error


def _gap(stage: Stage, cause: str) -> BigQueryError:
    sentence = f"the fake BigQuery cannot run this: {cause}"
    stage.gap(Obstacle("unsupported", sentence))
    return BigQueryError(sentence, "notImplemented")


def label(name: TableName) -> str:
    """A name as BigQuery's messages write it: `project:dataset.table`."""
    return f"{name.project}:{name.dataset}.{name.table}".removesuffix(".")


def not_found(kind: str, name: TableName, location: str = "US") -> BigQueryError:
    return BigQueryError(f"Not found: {kind} {label(name)} was not found in location {location}", "notFound")


def already_exists(kind: str, name: TableName) -> BigQueryError:
    return BigQueryError(f"Already Exists: {kind} {label(name)}", "duplicate")


def invalid_value(key: str, value: object) -> BigQueryError:
    return BigQueryError(f"Invalid value for {key}: {value} is not a valid value")


def invalid_query(message: str) -> BigQueryError:
    return BigQueryError(message, "invalidQuery")
