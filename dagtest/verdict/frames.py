"""Tells the user's code from everything else in stacks and tracebacks."""

import linecache
import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from traceback import walk_tb
from types import FrameType
from typing import Any

from dagtest.model.findings import Location
from dagtest.model.runs import Failure

Stack = tuple[Location, ...]
"""The user's frames of a call stack, deepest first."""

_DAGTEST = str(Path(__file__).parent.parent) + os.sep
_INSTALLED = {"site-packages", "dist-packages"}
_MAX_FRAMES = 20


class UserCode:
    def __init__(self, root: Path, folders: Sequence[Path], view: Path) -> None:
        self.root = root
        tops = "|".join(re.escape(f"{top}/") for top in (view, root))
        self._local_start = re.compile(rf"(?<![\w./-])(?:/[^\s'\"()]*/(?=(?:site|dist)-packages/)|{tops})")
        self._folders = [os.path.join(folder, "") for folder in (root, *folders)]  # noqa: PTH118
        self._relative: dict[str, str | None] = {}

    def relative(self, filename: str) -> str | None:
        """Return a file's path from the root, or None if the file is not the user's."""
        if filename not in self._relative:
            path = os.path.normpath(filename)
            inside = (path[len(folder) :].split(os.sep) for folder in self._folders if path.startswith(folder))  # noqa: PTH206
            owned = not path.startswith(_DAGTEST) and any(_INSTALLED.isdisjoint(parts) for parts in inside)
            self._relative[filename] = Path(os.path.relpath(path, self.root)).as_posix() if owned else None
        return self._relative[filename]

    def stack(self, up_to: object = None) -> Stack:
        """Return the user's frames among the callers, stopping at a frame that runs the code object `up_to`."""
        locations = []
        frame = sys._getframe(1)
        while frame.f_back and frame.f_code is not up_to:
            if path := self.relative(frame.f_code.co_filename):
                locations.append(Location(path, frame.f_lineno))
            frame = frame.f_back
        return tuple(locations)

    def own(self, frames: Iterable[tuple[FrameType, int]]) -> Stack:
        return tuple(
            Location(path, line) for frame, line in frames if (path := self.relative(frame.f_code.co_filename))
        )

    def failure(self, error: BaseException, fallback: Location) -> Failure:
        """Describe an exception at the user's deepest frame, looking into its causes if it has none itself."""
        frames = next(filter(None, map(self.frames, causes(error))), [])
        without_repeats = [frame for frame, _ in groupby(frames)]
        lines = [self._format(*frame) for frame in without_repeats[-_MAX_FRAMES:]]
        return Failure(
            type=type(error).__name__,
            message=self.portable(_message(error)),
            location=frames[-1][0] if frames else fallback,
            traceback="\n".join([*self._hidden_cause(error), *lines]),
        )

    def portable(self, text: str) -> str:
        """Shorten the paths that differ between runs and machines, so that a baseline knows the message again."""
        return self._local_start.sub("", text)

    def _hidden_cause(self, error: BaseException) -> list[str]:
        """Describe what the user's code caught, if it raised an error that does not repeat it."""
        caught = error.__cause__ or error.__context__
        if not (caught and self.frames(error) and (frames := self.frames(caught))) or str(caught) in str(error):
            return []
        summary = f"{type(caught).__name__}: {self.portable(_message(caught))}"
        return [self._format(*frames[-1]), summary, "which led to:"]

    def frames(self, error: BaseException) -> list[tuple[Location, str]]:
        """Return the user's frames of a traceback with their functions' names, deepest last."""
        frames = [
            (Location(path, line), frame.f_code.co_name)
            for frame, line in walk_tb(error.__traceback__)
            if (path := self.relative(frame.f_code.co_filename))
        ]
        if isinstance(error, SyntaxError) and error.filename and (path := self.relative(error.filename)):
            frames.append((Location(path, error.lineno, error.offset or None), "<module>"))
        return frames

    def _format(self, location: Location, function: str) -> str:
        filename = str(self.root / location.path)
        linecache.checkcache(filename)
        source = linecache.getline(filename, location.line or 0).strip()
        return f'File "{location.path}", line {location.line}, in {function}\n  {source}'


def caller(*plumbing: str) -> FrameType:
    """Return the nearest calling frame that belongs to none of these modules and packages."""
    prefixes = tuple(f"{name}." for name in plumbing)
    frame = sys._getframe(1)
    while frame.f_back and f"{frame.f_globals.get('__name__')}.".startswith(prefixes):
        frame = frame.f_back
    return frame


def causes(error: BaseException) -> Iterator[BaseException]:
    """Yield an exception, then what led to it."""
    seen = set()
    current: BaseException | None = error
    while current is not None and id(current) not in seen:
        seen.add(id(current))
        yield current
        current = current.__cause__ or current.__context__


def bash_result(error: BaseException) -> Any:
    """BashOperator says only that its command failed, though its hook has kept the last line."""
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    found = frames[-1].f_locals.get("result") if frames else None
    return found if type(found).__name__ == "SubprocessResult" else None


def _message(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return str(error.msg)
    if isinstance(error, SystemExit):
        return f"the code calls exit({'' if error.code is None else repr(error.code)})"
    # Google's clients bury the cause between the request's URL and the job's id.
    details = getattr(error, "errors", None) if type(error).__module__.startswith("google.") else None
    if details and isinstance(details[0], dict) and details[0].get("message"):
        return str(details[0]["message"])
    # Redshift's driver raises the server's whole reply, as a dict of one-letter fields.
    if type(error).__module__.startswith("redshift_connector") and error.args and isinstance(error.args[0], dict):
        return str(error.args[0].get("M", error))
    return str(error)
