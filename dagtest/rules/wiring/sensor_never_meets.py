from collections.abc import Iterator

from msgspec.structs import replace

from dagtest.model.code import Gap
from dagtest.model.dags import DagFacts, Link, Task
from dagtest.model.findings import NotChecked, Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule
from dagtest.rules.wiring.links import links


@rule("sensor-never-meets", Severity.ERROR)
def sensor_never_meets(repo: Snapshot) -> Iterator[Problem | NotChecked]:
    """An `ExternalTaskSensor` waits for a logical date on which the other DAG does not run.

    It waits until it times out. Both DAGs' real timetables are sampled across a year. Missing only some runs,
    as when one DAG follows daylight saving and the other does not, is a warning; so is waiting for a DAG
    that only a person or an asset starts.
    """
    triggered = {link.dag_id for _, link in links(repo, "trigger")}
    for task, link in links(repo, "sensor"):
        target = repo.dag(link.dag_id, task.env)
        if not target or link.dag_id in triggered:
            continue
        has_offset = link.offset_location != task.location
        if link.awaited and not target.timing.periodic and not has_offset:
            wait = f"the sensor waits for a run of {link.dag_id!r} with its own logical date"
            problem = task.problem(link.location, f"{wait}, but no clock starts that DAG")
            yield replace(problem, severity=Severity.WARNING)
        elif link.awaited and target.timing.periodic and link.missed is None:
            reason = f"whether the sensor meets {link.dag_id!r} is not checked, as that DAG's dates cannot be told"
            yield task.not_checked(Gap(link.location, reason, error=link.error))
        elif link.missed and len(link.missed) == len(link.awaited):
            yield _miss(task, link, target, "never meets")
        # A task before the sensor may skip it on just those days.
        elif link.missed and not link.lenient and not task.upstream:
            yield replace(_miss(task, link, target, "sometimes misses"), severity=Severity.WARNING)


def _miss(task: Task, link: Link, target: DagFacts, how_often: str) -> Problem:
    own, wanted = (f"{date:%Y-%m-%d %H:%M} UTC" for date in (link.missed or [])[0])
    message = (
        f"the sensor {how_often} {link.dag_id!r} ({target.schedule}): "
        f"the run of {own} waits for one of {wanted}, which does not exist"
    )
    help = "make execution_delta or execution_date_fn give the other DAG's logical date"
    return task.problem(link.offset_location or task.location, message, help)
