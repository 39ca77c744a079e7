"""What the fakes share: the clock, and the record of the task that is running."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import Touch
from dagtest.model.tables import Column


@dataclass
class Activity:
    """What one task did to the fakes."""

    touches: list[Touch] = field(default_factory=list)
    sql: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    gaps: list[Obstacle] = field(default_factory=list)
    """What a fake could not do, or lacked."""
    assumed: dict[str, str] = field(default_factory=dict)
    """What was guessed or made up about each table or object, by its URI."""
    on_gap: Callable[[Obstacle], None] = lambda gap: None
    """Hears of each gap while the call that met it is still under way."""

    @property
    def missing(self) -> list[str]:
        """The URIs of tables and objects that nobody supplied or created."""
        subjects = (gap.subject for gap in self.gaps if gap.cause == "missing")
        return [subject for subject in subjects if subject and "://" in subject]

    def supplied(self, uri: str) -> None:
        """Code that looks for a table or an object before it creates it lacks nothing."""
        self.gaps[:] = [gap for gap in self.gaps if gap.subject != uri]


@dataclass
class Stage:
    """The state that every fake consults."""

    activity: Activity | None = None
    """Set while a task runs. Datasets, schemas and buckets are then created on demand; otherwise fakes are strict."""
    now: Callable[[], datetime] | None = None
    """The virtual clock behind CURRENT_DATE and its kin; None is the real one."""
    generate_rows: Callable[[str, Sequence[Column]], list[dict[str, Any]]] | None = None
    """Gives rows, by URI and schema, to a fixture table that has a schema and no data file."""
    fixtures: str = "fixtures"
    """The folder of test data, as the settings name it, for the remedies that name a file to add."""

    may_assume: bool = False
    """A fake may stand in for a table or an object that nobody supplied. Hand-written tests leave this off."""

    def gap(self, obstacle: Obstacle) -> None:
        """Note what a fake could not do for the running task, before answering the call that asked for it."""
        if self.activity is not None:
            self.activity.on_gap(obstacle)
            if obstacle not in self.activity.gaps:
                self.activity.gaps.append(obstacle)

    def assume(self, uri: str, sentence: str) -> None:
        """Note that a table or an object is a stand-in. From then on, no task fails for what it holds."""
        if self.activity is not None:
            self.activity.assumed[uri] = sentence

    def note(self, sentence: str) -> None:
        """Say, once, something that helps to explain the running task's outcome."""
        if self.activity is not None and sentence not in self.activity.notes:
            self.activity.notes.append(sentence)
