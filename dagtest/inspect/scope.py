"""What the inspection of one loaded file shares."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable
from functools import cached_property
from types import CodeType, FunctionType
from typing import Any, TypeVar

from dagtest.airflow.loaded import Loaded
from dagtest.inspect.code.functions import Functions, OwnFunction
from dagtest.inspect.code.names import NameFinder
from dagtest.inspect.locator import Locator
from dagtest.inspect.site import Site
from dagtest.inspect.sources import Sources
from dagtest.load.session import AirflowSession
from dagtest.model.findings import Location, NotChecked
from dagtest.model.obstacles import ErrorInfo
from dagtest.model.settings import Settings
from dagtest.model.sql import MADE_UP
from dagtest.verdict.frames import Stack

_T = TypeVar("_T")
_FALLBACK = re.compile(
    r"""\b(?:getenv|(?:environ|Variable|var\.value)\.get)\([^(),]+,\s*(?:\w+\s*=\s*)?["']([^"'\n]*)"""
)
_BLANK_PART = re.compile(r"^$|^[:/@.-]|[:/@.-]$|//|/:")


class FileScope:
    def __init__(
        self, session: AirflowSession, settings: Settings, loaded: Loaded, sources: Sources, date: str | None
    ) -> None:
        self.session, self.settings, self.loaded, self.sources, self.date = session, settings, loaded, sources, date
        self.env = loaded.env
        self.functions = Functions(session.code, sources)
        self.names = NameFinder(self.functions)
        self.reads_clock = False
        """Set when a fact depends on today's date."""
        self.not_checked: list[NotChecked] = []
        """What concerns a whole DAG."""
        self._locator = Locator(sources)
        self._visited: set[Hashable] = set()
        self._results: dict[Hashable, Any] = {}
        self._plugins = f"{settings.plugins_folder}/"

    def site(self, stack: Stack, name: str = "") -> Site:
        """Locate a task or DAG. Inside a factory, prefer the call that passes its name."""
        frames = tuple(filter(self._is_task_definition, stack)) or stack
        naming = (frame for frame in frames if len(frames) > 1 and self.sources.passes(frame, name))
        location = next(naming, frames[0] if frames else Location(self.loaded.path))
        return Site(self.sources, self._locator, frames, location)

    def _is_task_definition(self, frame: Location) -> bool:
        """Constructors and plugins are not where a task or DAG is written."""
        return not frame.path.startswith(self._plugins) and not self.sources.is_in_constructor(frame)

    @cached_property
    def fallbacks(self) -> list[str]:
        """The texts that the code gives as defaults of Variables and environment variables."""
        texts = map(self.sources.text, self.sources.python_files())
        return sorted({fallback for text in texts for fallback in _FALLBACK.findall(text)})

    def may_be_unset(self, value: object) -> bool:
        """Whether a value may be wrong only because a Variable or an environment variable was not supplied."""
        has_blanks = "" in self.fallbacks or any(lookup.unset for lookup in self.loaded.lookups)
        if not isinstance(value, str):
            return value is None and has_blanks
        has_default = any(text in value for text in (MADE_UP, *self.fallbacks) if text)
        return has_default or (has_blanks and ("None" in value or bool(_BLANK_PART.search(value))))

    def is_shared(self, own: OwnFunction) -> bool:
        """Whether a function serves several tasks, or may serve those of other files."""
        return own.path != self.loaded.path or len(self.siblings(own)) > 1

    def error_info(self, error: BaseException, fallback: Location) -> ErrorInfo:
        """Describe an exception at the user's deepest frame."""
        return self.session.code.failure(error, fallback).info

    def once(self, key: Hashable, compute: Callable[[], _T]) -> _T:
        """Compute a value once for all of the file's tasks."""
        if key not in self._results:
            self._results[key] = compute()
        return self._results[key]

    def is_first_visit(self, key: Hashable) -> bool:
        is_first = key not in self._visited
        self._visited.add(key)
        return is_first

    def siblings(self, own: OwnFunction) -> list[FunctionType]:
        """The callables of the file's tasks that come from one definition."""
        return self._callables.get(own.code, [])

    @cached_property
    def _callables(self) -> dict[CodeType, list[FunctionType]]:
        by_code = defaultdict(list)
        for task in (task for dag in self.loaded.dags for task in dag.tasks):
            if isinstance(function := getattr(task, "python_callable", None), FunctionType):
                by_code[function.__code__].append(function)
        return by_code
