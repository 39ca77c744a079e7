"""Why something could not be checked or run here."""

from typing import Literal

from msgspec import Struct

Cause = Literal["outside", "missing", "unsupported", "unconfirmed", "upstream"]
"""
outside      it needs a host, pod, program or cloud API that has no fake
missing      it needs a package, file or value for which nothing can stand in
unsupported  a fake, or a check, cannot handle it
unconfirmed  it raised an error that missing or made-up data may have caused
upstream     it needs the result of a task that did not run
"""


class Obstacle(Struct, frozen=True):
    """Something that code has in production and lacks here."""

    cause: Cause
    reason: str
    remedy: str | None = None
    subject: str | None = None
    """What is lacking, by which equal needs are counted: a URI, `Variable x`, a host or a program."""

    def __str__(self) -> str:
        return f"{self.reason}; {self.remedy}" if self.remedy else self.reason


class ErrorInfo(Struct, frozen=True):
    """An exception's type, message and place."""

    type: str
    message: str
    path: str
    line: int | None = None
