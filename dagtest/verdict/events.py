"""What is recorded while the user's code runs: each time that it met something other than production would give."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import FrameType
from typing import Literal

from dagtest.model.obstacles import Obstacle
from dagtest.verdict.frames import Stack

Effect = Literal[
    "blocked", "refused", "blank", "bare hook", "default", "made up", "rows", "named", "skipped work", "undecided"
]
"""What the code got.

blocked       an error from the sandbox; the work is not done even if the code goes on
refused       an error, or the answer that there is no such thing
blank         None or an empty value
bare hook     for its hook, a fake's connection with none of the real one's extras
default       its own default
made up       a stand-in, whose shape may be wrong too
rows          the right columns, with other rows than production's
named         an error that itself tells of the obstacle
skipped work  the servers as an earlier task, which did not run, has left them
undecided     a start that production may never give it
"""

Call = dict[FrameType, int]
"""The frames of a call that is under way, deepest first, each with the instruction that it has come to."""


@dataclass(frozen=True, eq=False)
class Event:
    obstacle: Obstacle
    effect: Effect
    stack: Stack = ()
    """Empty if a template or an operator asked, whose answer may go anywhere in the task."""
    call: Call | None = None
    value: str | None = None
    """What it got, as that would look inside a statement or a message; None if that is not known."""
    statement: int | None = None
    """How many SQL statements the code had sent."""
    columns: tuple[str, ...] = ()

    @property
    def key(self) -> str:
        """The name of the Variable, Connection or environment variable, if it is about one."""
        return (self.obstacle.subject or "").rpartition(" ")[2]


class NotRun(BaseException):
    """Stops code that cannot be run here. Like KeyboardInterrupt, it passes through `except Exception`."""

    def __init__(self, obstacle: Obstacle) -> None:
        super().__init__(obstacle)
        self.obstacle = obstacle


def call_at(*frames: FrameType | None) -> Call:
    return {frame: frame.f_lasti for top in frames for frame in _outwards(top)}


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back
