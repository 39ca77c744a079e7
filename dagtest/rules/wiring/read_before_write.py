from collections.abc import Iterator

from dagtest.model.code import Gap
from dagtest.model.findings import NotChecked, Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.wiring.table_uses import UNLESS_GATED, overlap, shared_tables


@rule("read-before-write", Severity.ERROR)
def read_before_write(repo: Snapshot) -> Iterator[Problem | NotChecked]:
    """A task reads a table or object that another task of the DAG fills, and neither waits for the other.

    Which comes first is luck: the reader may find yesterday's rows, or no table.
    A reader that is upstream of the writer, or downstream of a sensor, is taken to mean it.
    A view, `CREATE TABLE LIKE` and a listing read no rows, and need only wait for a task that creates the table.
    """
    for graph, uses in shared_tables(repo):
        writes = [(task, access) for task, access in uses if access.mode in ("create", "replace", "append", "modify")]
        filled = [(task, access) for task, access in writes if access.mode != "create"] or writes
        writers = {task.task_id for task, _ in filled}
        for reader, read in uses if writers else ():
            if read.mode != "read" or reader.task_id in writers or reader.waits:
                continue
            if read.metadata_only and any(access.mode != "create" for _, access in writes):
                continue
            if not all(graph.unordered(reader.task_id, writer) for writer in writers):
                continue
            if any(task.waits and graph.precedes(task.task_id, reader.task_id) for task in graph.tasks.values()):
                continue
            if writer := next((task for task, write in filled if overlap(read, write)), None):
                message = f"{reader.task_id!r} reads {read.uri} without waiting for {writer.task_id!r}, which writes it"
                place, help = read.location or reader.location, f"add {writer.task_id} >> {reader.task_id}"
                if graph.have_own_gates(reader.task_id, writer.task_id):
                    yield reader.not_checked(Gap(place, f"{message}, {UNLESS_GATED}"))
                else:
                    yield reader.problem(place, message, help, cause=read.uri)
