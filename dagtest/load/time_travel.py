"""Imports time-machine cheaply."""

import sys
from types import ModuleType


def import_time_machine() -> ModuleType:
    hide_pytest = "pytest" not in sys.modules
    if hide_pytest:
        # time_machine imports pytest if it can, for a fixture, which takes longer than most dry runs.
        sys.modules["pytest"] = None  # type: ignore[assignment]
    try:
        import time_machine
    finally:
        if hide_pytest:
            del sys.modules["pytest"]
    return time_machine
