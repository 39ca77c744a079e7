"""time-machine, without pytest. It imports that if it can, for a fixture, which takes longer than most dry runs."""

import sys

__all__ = ["time_machine"]

_hide_pytest = "pytest" not in sys.modules
if _hide_pytest:
    sys.modules["pytest"] = None  # type: ignore[assignment]
try:
    import time_machine
finally:
    if _hide_pytest:
        del sys.modules["pytest"]
