"""What dagtest tells the user: findings, and what it could not check."""

from enum import Enum

from msgspec import Struct

from dagtest.model.obstacles import Cause, ErrorInfo


class Severity(str, Enum):
    ERROR = "error"
    WARNING = "warning"


class Location(Struct, frozen=True, array_like=True, gc=False):
    """A place in a file. The path is relative to the root, with forward slashes; lines and columns start at 1."""

    path: str
    line: int | None = None
    column: int | None = None


class Detail(Struct, frozen=True):
    """A titled block under a finding: a traceback, rendered SQL, a log."""

    title: str
    text: str


class Problem(Struct, frozen=True):
    """What a rule yields. Problems of one rule with the same place and cause become one finding."""

    location: Location
    message: str
    help: str | None = None
    dag: str | None = None
    task: str | None = None
    envs: tuple[str, ...] = ()
    details: tuple[Detail, ...] = ()
    cause: str | None = None
    """Stands in for the message when merging, where the message differs between tasks or environments."""
    severity: Severity | None = None
    """For the milder form of a rule's fault."""
    affects: tuple[str, ...] = ()


class Finding(Struct, kw_only=True):
    rule: str
    severity: Severity
    message: str
    help: str | None = None
    path: str
    line: int | None = None
    column: int | None = None
    dag: str | None = None
    task: str | None = None
    envs: list[str] = []
    details: list[Detail] = []
    excerpt: str | None = None
    """The source line."""
    affects: list[str] = []
    """The DAG files that this one cause breaks."""
    other_tasks: list[tuple[str, str]] = []
    """The DAG and task ids that it also breaks."""


class NotChecked(Struct, frozen=True):
    """Something that neither passed nor failed."""

    reason: str
    path: str | None = None
    line: int | None = None
    dag: str | None = None
    task: str | None = None
    file: str | None = None
    """The DAG file that it concerns, where no DAG tells."""
    cause: Cause = "unsupported"
    remedy: str | None = None
    error: ErrorInfo | None = None
    accepted: bool = False
    """The baseline has it, or it is older than the change, so `--fail-on not-checked` lets it pass."""
