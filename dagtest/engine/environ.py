"""Notices the environment variables that the user's code asks for in vain, since the sandbox hides the real ones."""

import os
import sys
from collections.abc import Callable

from dagtest.engine.frames import UserCode
from dagtest.engine.patches import Patches
from dagtest.engine.secrets import Lookup, Secrets
from dagtest.model.sql import MADE_UP

_PLUMBING = ("os", "collections", "_collections_abc", "dagtest")
_PROBES = ("__contains__", "setdefault", "pop")


def watch_environ(patches: Patches, code: UserCode, secrets: Callable[[], Secrets]) -> None:
    """Swap the dict behind `os.environ` for one that hears of misses, which leaves every hit as fast as it was."""

    class Variables(dict[bytes, bytes]):
        def __missing__(self, name: bytes) -> bytes:
            frame, via = sys._getframe(1), {}
            while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in _PLUMBING:
                via[frame.f_code.co_name] = frame
                frame = frame.f_back
            has_default = "get" in via and via["get"].f_locals.get("default") is not None
            if code.relative(frame.f_code.co_filename) and not has_default and via.keys().isdisjoint(_PROBES):
                required = "get" not in via
                lookup = Lookup("environment variable", os.fsdecode(name), secrets().stack(), required, not required)
                secrets().lookups.append(lookup)
                if required and secrets().make_up:
                    return MADE_UP.encode()
            raise KeyError(name)

    real = vars(os.environ)["_data"]
    watched = Variables(real)
    patches.callback(lambda: real.update(watched))
    patches.callback(real.clear)
    for environ in (os.environ, os.environb):
        patches.set(environ, "_data", watched)
