"""Hides secrets on the way out. Rules, tests and workers all see the true values."""

import base64
import copy
import dataclasses
import json
import os
import re
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar
from urllib.parse import quote, quote_plus

import msgspec

from dagtest.model.settings import Environment
from dagtest.report.secret_values import URI_PASSWORD, find_secrets

Value = TypeVar("Value")
Span = tuple[int, int]

MASK = "***"
_PIECE = 8
"""So many random characters of a secret give away that the text around them is a part of it."""
_MIN_BESIDE_ELLIPSIS = 4
_WORD = rf"[A-Za-z0-9]{{{_PIECE},}}"

_NAMES = {
    "affects", "cause", "dag", "dag_id", "dialect", "env", "envs", "file", "files", "groups", "kind", "location",
    "mode", "other_tasks", "path", "root_in_git", "rule", "rules", "state", "task", "task_id", "upstream",
}  # fmt: skip
"""Fields that a report is tied together by. A password that is also a folder's name must not break them."""

_BY_PLACE = (
    URI_PASSWORD,
    r"(?i)((?:aws_access_key_id|aws_secret_access_key|master_symmetric_key|;token)=)([^\s;'\"&\\]+)",
    r"(?i)(\b(?:access_key_id|secret_access_key|session_token|master_symmetric_key)\s+\\?')([^'\\]+)",
    r"(?i)([?&](?:access_token|api_?key|password|token|x-amz-signature|x-goog-signature)=)([^\s&'\"]+)",
    r"(?i)(\b(?:password|identified\s+by)\s+\\?')([^'\\]+)",
    r"(?i)(authorization\W{1,6}b?\W?(?:basic|bearer|token) )([\w.~+/=-]{8,})",
    r"(hooks\.slack\.com/services/)([\w/]+)",
)
"""What is a secret by its place, as in a URI, a header, or the options of Redshift's COPY and UNLOAD."""
_PLACE_HINTS = ("@", "key", "token", "password", "identified", "signature", "authorization", "slack")


class Masker:
    """Hides the secrets that it was told of: whole, encoded, wrapped or cut short."""

    def __init__(self) -> None:
        self._unsearched: list[Any] = []
        self._spellings: set[str] = set()
        self._pieces: dict[str, list[tuple[str, int]]] = {}
        """For each random piece, the spellings that hold it, and where."""

    def add_environments(self, environments: Iterable[Environment]) -> None:
        for environment in environments:
            self.add_values([environment.variables, environment.environ, *environment.connections.values()])

    def add_values(self, named_values: Any) -> None:
        """Those of the values that are secrets are hidden from now on."""
        self._unsearched.append(named_values)

    def mask(self, text: str) -> str:
        while self._unsearched:
            for secret in find_secrets(self._unsearched.pop()):
                self._add_secret(secret)
        spans = list(_by_place(text))
        if self._spellings:
            spans += [*self._whole(text), *self._random_parts(text), *self._clipped_ends(text)]
        return _hide(text, spans)

    def mask_all(self, value: Value) -> Value:
        """Copy structs, dataclasses and containers, masking every string in them."""
        return self._masked(value, {})

    def _masked(self, value: Any, seen: dict[str, str]) -> Any:
        if type(value) is str:
            return seen[value] if value in seen else seen.setdefault(value, self.mask(value))
        if isinstance(value, msgspec.Struct):
            names = (name for name in value.__struct_fields__ if name not in _NAMES)
            fields = {name: self._masked(item, seen) for name in names if (item := getattr(value, name))}
            return msgspec.structs.replace(value, **fields)
        if isinstance(value, dict):
            return {self._masked(key, seen): self._masked(item, seen) for key, item in value.items()}
        if type(value) in (list, tuple, set, frozenset):
            return type(value)(self._masked(item, seen) for item in value)
        if isinstance(value, bytes):
            return self.mask(value.decode(errors="surrogateescape")).encode(errors="surrogateescape")
        if dataclasses.is_dataclass(value) and hasattr(value, "__dict__"):
            duplicate = copy.copy(value)
            vars(duplicate).update({name: self._masked(item, seen) for name, item in vars(value).items()})
            return duplicate
        return value

    def _add_secret(self, secret: str) -> None:
        for spelling in set(_spellings(secret)) - self._spellings:
            self._spellings.add(spelling)
            for word in re.finditer(_WORD, spelling):
                # The digits of a percent escape make any word look random.
                is_escaped = spelling != secret and spelling.endswith("%", 0, word.start())
                if _looks_random(word[0][2:] if is_escaped else word[0]):
                    for start in range(word.start(), word.end() - _PIECE + 1):
                        self._pieces.setdefault(spelling[start : start + _PIECE], []).append((spelling, start))

    def _whole(self, text: str) -> Iterator[Span]:
        for spelling in self._spellings:
            if spelling in text:
                yield from (match.span() for match in re.finditer(re.escape(spelling), text))

    def _random_parts(self, text: str) -> Iterator[Span]:
        """One line of a key, or as much of a token as an error message shows."""
        end = 0
        for word in re.finditer(_WORD, text) if self._pieces else ():
            for at in range(word.start(), word.end() - _PIECE + 1):
                for spelling, start in self._pieces.get(text[at : at + _PIECE], ()) if at >= end else ():
                    before = _shared(text[max(at - start, 0) : at][::-1], spelling[:start][::-1])
                    after = _shared(text[at : at + len(spelling)], spelling[start:])
                    end = max(end, at + after)
                    yield at - before, at + after

    def _clipped_ends(self, text: str) -> Iterator[Span]:
        """The start of a secret before an ellipsis, and its end after one, as in pytest's `'hunt...er22'`."""
        for dots in re.finditer(r"\.{3}|…", text):
            for spelling in self._spellings:
                for size in range(_MIN_BESIDE_ELLIPSIS, min(len(spelling), 8 * _PIECE)):
                    if text.endswith(spelling[:size], 0, dots.start()):
                        yield dots.start() - size, dots.start()
                    if text.startswith(spelling[-size:], dots.end()):
                        yield dots.end(), dots.end() + size


MASKER = Masker()
"""Knows the secrets of every repository and run that this process has met."""


def _by_place(text: str) -> Iterator[Span]:
    lowered = text.lower()
    if any(hint in lowered for hint in _PLACE_HINTS):
        yield from (match.span(2) for pattern in _BY_PLACE for match in re.finditer(pattern, text))


def _spellings(secret: str) -> Iterator[str]:
    """A secret as it appears in JSON, a repr, a URI and base64."""
    data = secret.encode(errors="replace")
    yield from (secret, json.dumps(secret)[1:-1], repr(secret)[1:-1], quote(data, safe=""), quote_plus(data))
    yield base64.b64encode(data).decode()
    # After `login:`, as in a Basic header, the groups of three bytes may start anywhere in the secret.
    for skipped in range(3):
        groups = data[skipped:][: (len(data) - skipped) // 3 * 3]
        if len(encoded := base64.b64encode(groups).decode()) >= _PIECE:
            yield encoded


def _looks_random(word: str) -> bool:
    kinds = sum(any(map(is_kind, word[1:])) for is_kind in (str.islower, str.isupper, str.isdigit))
    return kinds > 1 or len(word) >= 2 * _PIECE


def _shared(one: str, other: str) -> int:
    return len(os.path.commonprefix([one, other]))  # noqa: RUF071


def _hide(text: str, spans: list[Span]) -> str:
    parts: list[str] = []
    shown_from = 0
    for start, end in sorted(spans):
        if start > shown_from or not parts:
            parts += [text[shown_from:start], MASK]
        shown_from = max(shown_from, end)
    return "".join(parts) + text[shown_from:]
