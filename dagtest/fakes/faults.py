"""What goes wrong inside a fake is a gap, and never the fault of the task that called it."""

import traceback
from pathlib import Path

from dagtest.fakes.activity import Stage
from dagtest.model.errors import UsageError
from dagtest.model.obstacles import Obstacle


def note_fault(stage: Stage, service: str, error: Exception) -> str:
    """Record the gap, and return its sentence."""
    sentence = str(error)
    if not isinstance(error, UsageError):
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}:{frame.lineno}"
        sentence = f"a bug in dagtest's fake {service}: {type(error).__name__}: {error} ({place})"
    stage.gap(Obstacle("missing" if isinstance(error, UsageError) else "unsupported", sentence))
    return sentence
