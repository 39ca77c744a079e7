"""What a worker's processes, and the command that uses them, say to each other."""

from collections.abc import Callable

import msgspec
from msgspec import Raw, Struct

from dagtest.model.errors import UsageError
from dagtest.model.findings import Location
from dagtest.model.jobs import Job, RunJob
from dagtest.model.settings import Settings

ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
"""Keeps numpy from starting threads, which a fork would lose."""

ENGINE = "dagtest.workers.engine_service:EngineService"
SQL = "dagtest.workers.sql_worker:SqlWorker"


class Setup(Struct):
    service: str
    """`module:Class`, built with this setup and the process's `Parent`, and then called with each message."""
    settings: Settings
    scratch: str = ""
    interactive: bool = False


class Begin(Struct, tag=True):
    """A command starts: drop all that came from the repository. A worker does not answer this."""

    files: list[str]
    environ: dict[str, str]
    """The variables that may differ between the commands of one user, such as PATH."""


class JobRequest(Struct, tag=True):
    job: Job
    seconds: float
    imports: list[str] = []
    """Libraries that this job or later ones are expected to import, as `module` or `module:name`."""


class Extend(Struct, tag=True):
    """The job has come this far, and has this long for its next step."""

    seconds: float
    path: str = ""
    dag: str | None = None
    task: str | None = None


class Done(Struct, tag=True, omit_defaults=True):
    result: Raw = Raw(b"\xc0")
    inputs: dict[str, str] | None = None
    """The state of all that the result depends on; None when that cannot be told."""
    last: bool = False
    """The process may have been changed, so the next job needs a new fork."""
    imported: list[str] = []
    """The libraries that the job had to import itself, in order."""
    sources: list[str] = []
    """The repository's Python files that the job read."""
    distrusted: bool = False
    """What was imported in advance may have changed the result."""
    other_variables: bool = False
    """The job was not done, as libraries were imported under variables that its environment does not have."""
    rest: RunJob | None = None
    """What is left of a run, for a new process to do."""


class Crash(Struct, tag=True):
    """A job that hung, ended its process or passed the memory limit."""

    cause: str
    location: Location | None = None
    doing: Extend | None = None
    by_system: bool = False
    """It was killed from outside, as when the machine runs out of memory."""


class UsageRefused(Struct, tag=True):
    message: str


class Broke(Struct, tag=True):
    traceback: str


class Order(Struct):
    job: Job
    seconds: float
    then: Callable[[Done | Crash], None]
    """Called in the thread that drains."""
    needs: frozenset[str] = frozenset()
    """The providers that the job is expected to import."""


class WorkerError(Exception):
    """A bug in dagtest, met in a worker."""


Renew = Callable[[Extend], None]
Handler = Callable[[Begin | JobRequest], Done | Crash]

encode = msgspec.msgpack.encode
decode_request = msgspec.msgpack.Decoder(Begin | JobRequest).decode
_decode_reply = msgspec.msgpack.Decoder(Extend | Done | Crash | UsageRefused | Broke).decode


def decode_reply(data: bytes) -> Extend | Done | Crash:
    """Raise what the other process raised."""
    reply = _decode_reply(data)
    if isinstance(reply, UsageRefused):
        raise UsageError(reply.message)
    if isinstance(reply, Broke):
        raise WorkerError(reply.traceback)
    return reply
