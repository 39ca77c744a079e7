"""The objects that the running task looked for in vain."""

from fnmatch import fnmatchcase

from dagtest.fakes.activity import Stage

_MAX_NOTED = 20
"""A task that probes thousands of keys is explained by the first few."""


def matches(name: str, pattern: str) -> bool:
    return name == pattern or ("*" in pattern and fnmatchcase(name, pattern))


def _answers(uri: str, wanted: str) -> bool:
    """File systems take a name for a key and for a folder alike."""
    return matches(uri, wanted) or uri.startswith(f"{wanted}/") or wanted in (f"{uri}/", f"{uri}/*")


class MissingObjects:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage

    def note(self, uri: str, fixture: str) -> None:
        if (activity := self._stage.activity) is None:
            return
        # File systems such as s3fs look for a key and for a folder of that name, in either order.
        key = uri.removesuffix("*").removesuffix("/")
        if known := next((gap for gap in activity.gaps if gap.subject in (uri, key)), None):
            self._stage.gap(known)
        elif len(activity.gaps) < _MAX_NOTED:
            activity.supplied(f"{uri}/*")
            self._stage.lacks(uri, f"add {fixture}")

    def supplied(self, uri: str) -> None:
        if activity := self._stage.activity:
            for wanted in activity.missing:
                if _answers(uri, wanted):
                    activity.supplied(wanted)
