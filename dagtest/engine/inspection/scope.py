"""What the inspection of one loaded file shares."""

from dagtest.engine.frames import Stack
from dagtest.engine.inspection.functions import Functions
from dagtest.engine.inspection.locator import Locator
from dagtest.engine.inspection.names import NameFinder
from dagtest.engine.inspection.site import Site
from dagtest.engine.inspection.sources import Sources
from dagtest.engine.loaded import Loaded
from dagtest.engine.session import Session
from dagtest.model.findings import Location
from dagtest.model.settings import Settings


class FileScope:
    def __init__(
        self, session: Session, settings: Settings, loaded: Loaded, sources: Sources, date: str | None
    ) -> None:
        self.session, self.settings, self.loaded, self.sources, self.date = session, settings, loaded, sources, date
        self.env = loaded.env
        self.functions = Functions(session.code, sources)
        self.names = NameFinder(self.functions)
        self.reads_clock = False
        """Set when a fact depends on today's date."""
        self._locator = Locator(sources)

    def site(self, stack: Stack, name: str = "") -> Site:
        """Of a factory's frames, the one that gives a task or DAG its name is the one that the user would edit."""
        frames = self.sources.author_frames(stack, self.settings.plugins_folder)
        naming = (frame for frame in frames if len(frames) > 1 and self.sources.passes(frame, name))
        location = next(naming, frames[0] if frames else Location(self.loaded.path))
        return Site(self.sources, self._locator, frames, location)
