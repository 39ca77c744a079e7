"""Notices the environment variables that the user's code asks for in vain, since the sandbox hides the real ones."""

import os
import sys
from collections.abc import Callable
from itertools import takewhile
from traceback import walk_stack
from types import FrameType

from dagtest.airflow.patches import Patches
from dagtest.airflow.secrets import Lookup, Secrets
from dagtest.verdict.frames import UserCode, caller

_PLUMBING = ("os", "collections", "_collections_abc", "dagtest.workers", __name__)
_SETTERS = ("setdefault", "pop")


def watch_environ(patches: Patches, code: UserCode, secrets: Callable[[], Secrets]) -> None:
    """Swap the dict behind `os.environ` for one that hears of misses, which leaves every hit as fast as it was."""

    class Variables(dict[bytes, bytes]):
        def __missing__(self, name: bytes) -> bytes:
            asker = caller(*_PLUMBING)
            if code.relative(asker.f_code.co_filename):
                lookup = _lookup(os.fsdecode(name), asker, secrets())
                secrets().lookups.append(lookup)
                if lookup.missing and (value := secrets().stand_in(lookup)) is not None:
                    return os.fsencode(value)
            raise KeyError(name)

    real = vars(os.environ)["_data"]
    watched = Variables(real)
    patches.callback(lambda: real.update(watched))
    patches.callback(real.clear)
    for environ in (os.environ, os.environb):
        patches.set(environ, "_data", watched)


def _lookup(name: str, asker: FrameType, secrets: Secrets) -> Lookup:
    """Only the frames of `os.environ`'s own methods tell how the variable was asked for."""
    between = takewhile(lambda frame: frame is not asker, (frame for frame, _ in walk_stack(sys._getframe())))
    methods = {frame.f_code.co_name: frame for frame in between}
    lookup = Lookup("environment variable", name, secrets.stack())
    if "get" in methods:
        lookup.fell_back_on(methods["get"].f_locals.get("default"))
    elif "__contains__" in methods:
        lookup.unset = True
    else:
        lookup.missing = methods.keys().isdisjoint(_SETTERS)
    return lookup
