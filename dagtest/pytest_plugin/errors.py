"""How a test learns that something went wrong."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import TracebackType

import pytest

from dagtest.model.errors import MissingExtraError, UsageError
from dagtest.report.words import printable

_PACKAGE = Path(__file__).parents[1]


def drop_our_frames(traceback: TracebackType, test_file: Path) -> None:
    """Our exceptions say all in their message, so their traceback, and --pdb, stop where the test called us."""
    caller, entry = None, traceback
    while entry.tb_next:
        calls_us = _file(entry.tb_next).is_relative_to(_PACKAGE)
        if _file(entry) == test_file:
            caller = None
        if calls_us and caller is None:
            caller = entry
        entry = entry.tb_next
    if caller and _file(entry) != test_file:
        caller.tb_next = None


def _file(entry: TracebackType) -> Path:
    return Path(entry.tb_frame.f_code.co_filename)


@contextmanager
def plainly() -> Iterator[None]:
    """Fail the test with the sentence about the user's mistake, and no traceback. A missing extra is no mistake."""
    try:
        yield
    except MissingExtraError as error:
        pytest.skip(f"not checked: {error}")
    except UsageError as error:
        raise pytest.fail.Exception(printable(str(error)), pytrace=False) from None
