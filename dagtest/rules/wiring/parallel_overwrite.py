from collections.abc import Iterator

from dagtest.model.code import Gap
from dagtest.model.findings import NotChecked, Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.wiring.table_uses import UNLESS_GATED, overlap, shared_tables


@rule("parallel-overwrite", Severity.ERROR)
def parallel_overwrite(repo: Snapshot) -> Iterator[Problem | NotChecked]:
    """A task overwrites a table or object that a task running beside it also fills.

    Whichever ends last wins, and the other's rows are lost.
    Different partitions, the arms of a branch, and tasks for success and for failure do not clash.
    Two tasks that each have a condition of their own are not checked.
    """
    for graph, uses in shared_tables(repo):
        writes = [(task, access) for task, access in uses if access.mode in ("replace", "append")]
        overwrites = [(task, access) for task, access in writes if access.mode == "replace"]
        clashes = (
            (task, access, other)
            for task, access in reversed(overwrites)
            for other, second in writes
            if overlap(access, second) and graph.unordered(task.task_id, other.task_id)
        )
        unsure = None
        for task, access, other in clashes:
            message = f"{task.task_id!r} overwrites {access.uri} while {other.task_id!r} may be writing it"
            place = access.location or task.location
            if not graph.have_own_gates(task.task_id, other.task_id):
                yield task.problem(place, message, "give each task its own target, or order them", cause=access.uri)
                break
            unsure = unsure or task.not_checked(Gap(place, f"{message}, {UNLESS_GATED}"))
        else:
            yield from [unsure] if unsure else []
