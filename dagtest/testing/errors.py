"""The exceptions that a test may expect."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dagtest.testing.runs import Run


class RunError(AssertionError):
    def __init__(self, message: str, run: "Run") -> None:
        super().__init__(message)
        self.run = run


class TaskFailed(RunError):
    """A task or a callback failed in a dry run, which is kept in `run`."""

    __module__ = "dagtest"


class TaskNotRun(RunError):
    """A task lacked data or a service. It is no TaskFailed, so that it never satisfies a test that expects one."""

    __module__ = "dagtest"


class UnknownName(KeyError):
    """No DAG or task has this id."""

    def __str__(self) -> str:
        return self.args[0]
