"""Where one task is written."""

from dataclasses import dataclass

from dagtest.engine.frames import Stack
from dagtest.engine.inspection.locator import Locator
from dagtest.engine.inspection.sources import Sources
from dagtest.model.findings import Location


@dataclass
class Site:
    sources: Sources
    locator: Locator
    stack: Stack
    location: Location

    def argument(self, *names: str) -> Location:
        return self.sources.argument(self.stack, *names) or self.location

    def lines(self, text: str, field: str) -> list[Location]:
        return self.locator.lines(text, self.stack, self.argument(field))

    def columns(self, text: str, field: str) -> list[Location]:
        """Like `lines`, with the column at which each line starts where it stands there unchanged."""
        places = zip(text.split("\n"), self.lines(text, field), strict=True)
        return [Location(at.path, at.line, self.sources.line(at).find(line) + 1 or None) for line, at in places]

    def place(self, text: str, part: str, field: str) -> Location:
        """Where a part of a field's text is written."""
        return self.locator.place(text, text.find(part), self.stack, self.argument(field))
