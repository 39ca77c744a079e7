"""What a task's templates and Python code show without being run."""

from typing import Literal

from msgspec import Struct

from dagtest.model.findings import Location
from dagtest.model.obstacles import Cause, ErrorInfo

RETURN_KEY = "return_value"
TRY_RUN = "try `dagtest run`"
"""The remedy for what only a dry run can tell."""


class Gap(Struct, frozen=True):
    """A part of a task that was not checked."""

    location: Location
    reason: str
    cause: Cause = "unsupported"
    remedy: str | None = None
    error: ErrorInfo | None = None


class TemplateFault(Struct, frozen=True, omit_defaults=True):
    kind: Literal["undefined", "missing-file", "error"]
    location: Location
    field: str
    message: str
    name: str | None = None
    """The undefined name, or the missing file."""
    known: tuple[str, ...] = ()
    """The names that would have worked in its place."""
    owner: str | None = None
    """What the undefined name was looked up in, such as `params`."""


class StrayJinja(Struct, frozen=True):
    """Jinja that reaches the task as text: in a plain argument, a value or its function, or with its braces halved."""

    kind: Literal["plain", "nested", "code", "eaten"]
    location: Location
    field: str
    text: str


class XComPull(Struct, frozen=True, omit_defaults=True):
    """A pull from the same run of the same DAG. No task id means that the call names none."""

    location: Location
    task_id: str | None
    key: str | None = None
    among_others: bool = False
    """The call names several tasks, and may expect only some of them to have a value."""


class Branch(Struct, omit_defaults=True):
    targets: list[tuple[str, Location]] = []
    """The ids that it is seen to return."""
    outcomes: list[list[str]] | None = None
    """Every set of ids that it can choose; None when that cannot be told."""


class CallMismatch(Struct, omit_defaults=True):
    """How the arguments of a task fail to fit its function."""

    location: Location
    function: str
    missing: list[str] = []
    unused: list[str] = []
    refusal: str | None = None
    """Python's own words, where the fault is not a missing argument."""


class UnboundName(Struct, frozen=True, omit_defaults=True):
    name: str
    function: str
    location: Location
    suggestion: str | None = None
    isolated: bool = False
    """The module has the name, but the function is run apart from its module."""
    context_name: str | None = None
    """The key of the context, or the attribute of one of its values, that is asked for."""


class Misuse(Struct, frozen=True, omit_defaults=True):
    """Code that loads, and cannot do what it is meant to."""

    kind: Literal[
        "no-result", "inner-task", "late-binding", "early-test", "unfilled", "argument", "script-syntax",
        "missing-script", "dbt-selector",
    ]  # fmt: skip
    location: Location
    name: str
    """The function, variable or argument at fault."""
    detail: str = ""
    """Which form of its kind it is; for an argument or a script, what is wrong; for an unknown name, a suggestion."""
