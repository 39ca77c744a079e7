"""What the user's code asked for in vain, and whether that explains an error."""

import linecache
import re
from dataclasses import dataclass
from functools import cached_property
from traceback import walk_tb
from typing import Literal

from dagtest.model.findings import Location
from dagtest.model.sql import MADE_UP
from dagtest.verdict.frames import Stack, UserCode, causes
from dagtest.verdict.influence import may_influence

_SHOWS_BLANK = re.compile(r"""None|''|\"\"""")
_BLAMES_EXTRAS = re.compile(
    r"\bextra field|\bextras\b|\bconnection\b.*\bextra\b|\bextra\b.*\bconnection\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Want:
    key: str
    reason: str
    """What is needed, with the remedy."""
    stack: Stack
    answer: Literal["refusal", "blank", "default", "connection", "hook's connection"]
    """What the code got instead.

    A refusal is an error or a made-up value, a blank is None or empty, and a connection is a fake's, with no extras.
    """


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)


class Incident:
    """An error, with the places in the user's code that led to it."""

    def __init__(self, code: UserCode, error: BaseException, origin: Stack = ()) -> None:
        """`origin` is where the task was created, and so was given its arguments."""
        self.error, self._code, self._origin = error, code, origin
        self._frames = [place for cause in causes(error) for place, _ in code.frames(cause)]
        self.message = "\n".join(map(str, causes(error)))

    def is_due_to(self, want: Want) -> bool:
        names_key = re.search(rf"(?<!\w){re.escape(want.key)}(?!\w)", self.message) is not None
        match want.answer:
            case "refusal":
                return names_key or MADE_UP in self.message or not self._frames or self._is_reached_from(want.stack)
            case "default":
                return names_key and self._is_complaint
            case "hook's connection":
                return _BLAMES_EXTRAS.search(self.message) is not None
            case "connection":
                lacks_key = type(self.error).__name__ in ("KeyError", "UndefinedError")
                lacks_field = names_key or "None" in self.message or "DbApiHook" in self.message
                return (lacks_key or lacks_field) and self._is_reached_from(want.stack)
        # With none of the user's frames, an operator failed, and `default_args` may have given it the None.
        if (names_key and self._is_complaint) or (not self._frames and "None" in self.message):
            return True
        shows_blank = isinstance(self.error, LookupError) or _SHOWS_BLANK.search(self.message) is not None
        return (self._is_complaint or shows_blank) and self._is_reached_from(want.stack)

    @cached_property
    def _is_complaint(self) -> bool:
        """Whether a library, `raise` or `assert` objected to a value, as opposed to the user's code tripping up."""
        return self.is_own_complaint or not self._code.relative(self._raised_at[0])

    @cached_property
    def is_own_complaint(self) -> bool:
        """Whether the user's own `raise` or `assert` objected."""
        file, line = self._raised_at
        return bool(self._code.relative(file) and re.search(r"\b(raise|assert)\b", linecache.getline(file, line)))

    @cached_property
    def _raised_at(self) -> tuple[str, int]:
        places = [(frame.f_code.co_filename, line) for frame, line in walk_tb(self.error.__traceback__)]
        return places[-1] if places else (__file__, 0)

    def _is_reached_from(self, stack: Stack) -> bool:
        """With no stack, a template or an operator asked, and its answer may have gone anywhere in the task."""
        targets: list[Location] = [*self._frames, *self._origin[:1]]
        return not stack or may_influence(self._code.root, stack, targets)
