from collections.abc import Iterator

from dagtest.model.code import Gap, TemplateFault
from dagtest.model.dags import Task
from dagtest.model.findings import NotChecked, Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.model.suggest import did_you_mean
from dagtest.rules.context_names import why_absent
from dagtest.rules.registry import rule
from dagtest.rules.wiring.links import links


@rule("template-undefined", Severity.ERROR)
def template_undefined(repo: Snapshot) -> Iterator[Problem | NotChecked]:
    """A template uses a name that its context does not have.

    The task fails before it starts. The context is the installed Airflow's own, for the DAG's kind of
    trigger: on Airflow 3, a run that an asset starts has no logical date, and so no `ds`.
    A run's conf adds to `params`, so in a DAG that is triggered, an unknown param with no look-alike is not checked.
    """
    triggered = {link.dag_id for _, link in links(repo, "trigger")}
    for dag in repo.dags:
        gets_conf = dag.schedule is None or dag.dag_id in triggered
        for task in dag.tasks:
            for fault in task.template_faults:
                if fault.kind == "undefined":
                    yield _verdict(repo, task, fault, gets_conf or task.may_need_conf)


def _verdict(repo: Snapshot, task: Task, fault: TemplateFault, gets_conf: bool) -> Problem | NotChecked:
    name, location = fault.name or "", fault.location
    is_param = fault.owner == "params"
    help = did_you_mean(name, fault.known) if is_param else why_absent(repo, name) or did_you_mean(name, fault.known)
    if is_param and any(name in (text.parameters or ()) for text in task.sql):
        help = "`parameters` go to the database, and `params` to the template"
    if is_param and gets_conf and not help:
        reason = f"params.{name} must come from the conf of whoever starts the run"
        return task.not_checked(Gap(location, reason, "missing", "declare it in the DAG's params"))
    return task.problem(location, f"{fault.message} in the template of {fault.field}", help, cause=fault.message)
