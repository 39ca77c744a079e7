import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

from dagtest.model.dags import DagFacts
from dagtest.model.findings import Location, Problem, Severity
from dagtest.model.runs import DagRun
from dagtest.model.snapshot import Snapshot
from dagtest.model.tables import Mode, may_be_same_object
from dagtest.rules.registry import rule

_STORES = ("s3://", "gs://")
_SEPARATORS = re.compile(r"[-_/:. ]")
_DATE_LABEL = re.compile(r"/\w+=(?=\d{4})")
_COMPRESSION = re.compile(r"\.(gz|gzip|bz2|zst)$")


class _TaskUse(NamedTuple):
    """A task, as `check` or a dry run sees it."""

    upstream: list[str]
    reads: dict[str, Location]
    writes: list[str]
    wanted: list[str]
    """Those of `reads` that may not exist."""
    is_understood: bool
    """Nothing else can have appeared in a bucket once it has ended."""


@rule("read-misses-write", Severity.ERROR)
def read_misses_write(repo: Snapshot) -> Iterator[Problem]:
    """A task reads an object that nothing writes, and the task before it writes nearly the same name.

    The names differ in dashes, letter case, a compression suffix, a date's label such as `dt=`, or one added folder,
    and nothing reads what is written. The reader fails, or finds no files. `dagtest run` also sees the objects that
    Python code writes.
    """
    for dag in repo.dags:
        yield from _misses(_declared(dag), dag.dag_id, dag.env, dag.path, repo)
    for run in repo.all_runs():
        yield from _misses(_seen(run), run.dag, run.env, run.path, repo)


def _misses(steps: Mapping[str, _TaskUse], dag_id: str, env: str, path: str, repo: Snapshot) -> Iterator[Problem]:
    all_written = {uri for step in steps.values() for uri in step.writes}
    for task_id, step in steps.items():
        wanted = [uri for uri in step.wanted if uri not in all_written]
        for uri, (writer, written) in product(wanted, _writes_before(step, steps) if wanted else ()):
            if _just_misses(uri, written) and not _is_matched(uri, written, steps, repo):
                message = f"{task_id!r} reads {uri}, and {writer!r} writes {written}"
                advice = "build both names from one expression"
                yield Problem(step.reads[uri], message, advice, dag_id, task_id, (env,), cause=writer, affects=(path,))


def _declared(dag: DagFacts) -> dict[str, _TaskUse]:
    steps = {}
    for task in dag.tasks:
        objects = [access for access in task.accesses if access.uri.startswith(_STORES)]
        reads = {access.uri: access.location or task.location for access in objects if access.mode == "read"}
        writes = [access.uri for access in objects if _writes(access.mode)]
        is_understood = (bool(task.accesses) or task.operator == "EmptyOperator") and not task.waits
        # A sensor waits for what another system makes.
        steps[task.task_id] = _TaskUse(
            task.upstream, reads, writes, [] if task.waits else list(reads), is_understood and not task.runs_own_code
        )
    return steps


def _seen(run: DagRun) -> dict[str, _TaskUse]:
    steps = {}
    for task in run.tasks:
        touches, place = (
            [one for one in task.touches if one.uri.startswith(_STORES)],
            task.location or Location(run.path),
        )
        waits = "sensor" in task.operator.lower()
        wanted = [uri for uri in task.missing if uri.startswith(_STORES) and not waits]
        reads = dict.fromkeys([*wanted, *(touch.uri for touch in touches if touch.mode == "read")], place)
        writes = [touch.uri for touch in touches if _writes(touch.mode)]
        is_understood = task.state in ("success", "skipped") and not task.stubbed and not waits
        steps[f"{task.task}[{task.map_index}]" if task.task in steps else task.task] = _TaskUse(
            task.upstream, reads, writes, wanted, is_understood
        )
    return steps


def _writes(mode: Mode) -> bool:
    return mode not in ("read", "drop")


def _writes_before(reader: _TaskUse, steps: Mapping[str, _TaskUse]) -> list[tuple[str, str]]:
    """Empty if a task that is not understood has had the chance to make another object from one of them."""
    found, pending, visited = [], list(reader.upstream), set(reader.upstream)
    while pending:
        task_id = pending.pop()
        step = steps.get(task_id)
        if step is None or not step.is_understood:
            return []
        found += [(task_id, uri) for uri in step.writes]
        if not step.writes:
            pending += set(step.upstream) - visited
            visited.update(step.upstream)
    return found


def _just_misses(read: str, written: str) -> bool:
    def plain(uri: str) -> str:
        return _SEPARATORS.sub("", _DATE_LABEL.sub("/", _COMPRESSION.sub("", uri).lower()))

    if may_be_same_object(plain(read), plain(written)) and _is_specific(read):
        return True
    return any(may_be_same_object(shorter, written) for shorter in _without_a_folder(read)) or any(
        may_be_same_object(read, shorter) for shorter in _without_a_folder(written)
    )


def _is_specific(uri: str) -> bool:
    """Without its slash, the prefix `orders/` would also match `orders_old/`."""
    return "*" not in uri or bool(re.search(r"\d", uri.partition("*")[0].rstrip("/").rpartition("/")[2]))


def _without_a_folder(uri: str) -> Iterator[str]:
    """A folder must remain, or any name in the bucket would do."""
    parts = uri.split("/")
    for index in range(3, len(parts) - 1) if len(parts) > 5 else ():
        if not re.search(r"\d", parts[index]):
            yield "/".join([*parts[:index], *parts[index + 1 :]])


def _is_matched(read: str, written: str, steps: Mapping[str, _TaskUse], repo: Snapshot) -> bool:
    """Whether some task does write what is read, or read what is written."""
    accesses = [access for task in repo.tasks for access in task.accesses]
    writes = [
        *(uri for step in steps.values() for uri in step.writes),
        *(one.uri for one in accesses if _writes(one.mode)),
    ]
    reads = [
        *(uri for step in steps.values() for uri in step.reads),
        *(one.uri for one in accesses if one.mode == "read"),
    ]
    return any(may_be_same_object(f"{read}*", uri) for uri in writes) or any(
        may_be_same_object(uri, written) for uri in reads
    )
