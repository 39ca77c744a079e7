"""Results for jobs whose process ended, and for runs that took several processes."""

from collections.abc import Iterable

import msgspec

from dagtest.model.findings import Location, NotChecked
from dagtest.model.jobs import Ran, RunJob
from dagtest.model.runs import DagRun, Failure, TaskResult
from dagtest.model.snapshot import DagFile
from dagtest.workers.protocol import Crash, Done


def crashed_file(path: str, env: str, crash: Crash) -> DagFile:
    file = DagFile(path=path, env=env, incomplete=True, unseen_ids=["*"])
    if crash.by_system:
        file.not_checked = [NotChecked(f"the file was not loaded: {crash.cause}", path)]
    else:
        message = f"the file does not load: {crash.cause}"
        file.crash = Failure(type="Crash", message=message, location=crash.location or Location(path))
    return file


def result_of(job: RunJob, reply: Done | Crash) -> Ran:
    if isinstance(reply, Done):
        return msgspec.msgpack.decode(reply.result, type=Ran)
    env = job.request.env
    if reply.doing is None or reply.doing.dag is None:
        return Ran([crashed_file(job.path or (reply.location.path if reply.location else "."), env, reply)])
    path, dag_id, task_id = reply.doing.path, reply.doing.dag, reply.doing.task
    if reply.by_system or task_id is None:
        return Ran([DagFile(path=path, env=env)], [], [NotChecked(f"it was not run: {reply.cause}", path, dag=dag_id)])
    failure = Failure(type="Crash", message=reply.cause, location=reply.location or Location(path))
    task = TaskResult(task=task_id, state="failed", reason=reply.cause, location=failure.location, failure=failure)
    lost = NotChecked(f"the results of this DAG's other tasks were lost when {task_id} was stopped", path, dag=dag_id)
    return Ran([DagFile(path=path, env=env)], [DagRun(dag=dag_id, env=env, path=path, tasks=[task])], [lost])


def merged(parts: Iterable[Ran]) -> Ran:
    """Join the results of one file. The first says how it loaded, unless it crashed when it was loaded again."""
    whole = Ran()
    for part in parts:
        if not whole.files or any(file.crash for file in part.files):
            whole.files = part.files
        elif not part.runs:
            whole.not_checked += [gap for file in part.files for gap in file.not_checked]
        whole.runs += part.runs
        whole.not_checked += part.not_checked
        whole.task_ids += part.task_ids
        whole.cyclic |= part.cyclic
    return whole
