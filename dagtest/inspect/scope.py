"""What the inspection of one loaded file shares."""

from collections import defaultdict
from collections.abc import Hashable
from functools import cached_property
from types import CodeType, FunctionType

from dagtest.airflow.loaded import Loaded
from dagtest.inspect.code.functions import Functions, OwnFunction
from dagtest.inspect.code.names import NameFinder
from dagtest.inspect.locator import Locator
from dagtest.inspect.site import Site
from dagtest.inspect.sources import Sources
from dagtest.load.session import AirflowSession
from dagtest.model.findings import Location
from dagtest.model.settings import Settings
from dagtest.verdict.frames import Stack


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
        self._locator = Locator(sources)
        self._visited: set[Hashable] = set()
        self._plugins = f"{settings.plugins_folder}/"

    def site(self, stack: Stack, name: str = "") -> Site:
        """Of a factory's frames, the one that gives a task or DAG its name is the one that the user would edit."""
        frames = tuple(filter(self._is_authored, stack)) or stack
        naming = (frame for frame in frames if len(frames) > 1 and self.sources.passes(frame, name))
        location = next(naming, frames[0] if frames else Location(self.loaded.path))
        return Site(self.sources, self._locator, frames, location)

    def _is_authored(self, frame: Location) -> bool:
        """Constructors and plugins are not where a task or DAG is written."""
        return not frame.path.startswith(self._plugins) and not self.sources.is_in_constructor(frame)

    def is_shared(self, own: OwnFunction) -> bool:
        """Whether a function serves several tasks, or may serve those of other files."""
        return own.module.path != self.loaded.path or len(self.siblings(own)) > 1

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
