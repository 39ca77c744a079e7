from collections.abc import Iterator

from dagtest.model.findings import Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.model.suggest import did_you_mean
from dagtest.rules.registry import rule

DATE_NAMES = ("ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz", "logical_date",
              "data_interval_start", "data_interval_end")  # fmt: skip

REMOVED_IN_3 = {
    "execution_date": "logical_date",
    "next_execution_date": "data_interval_end",
    "next_ds": "data_interval_end | ds",
    "next_ds_nodash": "data_interval_end | ds_nodash",
    "prev_execution_date_success": "prev_data_interval_start_success",
    "yesterday_ds": "macros.ds_add(ds, -1)",
    "tomorrow_ds": "macros.ds_add(ds, 1)",
    "triggering_dataset_events": "triggering_asset_events",
}


@rule("template-undefined", Severity.ERROR)
def template_undefined(repo: Snapshot) -> Iterator[Problem]:
    """A template uses a name that its context does not have.

    The task fails before it starts. The context is the installed Airflow's own, for the DAG's kind of
    trigger: on Airflow 3, a run that an asset starts has no logical date, and so no `ds`.
    """
    for task in repo.tasks:
        for fault in task.template_faults:
            if fault.kind != "undefined":
                continue
            if fault.name in DATE_NAMES:
                help: str | None = "a run that an asset starts has no logical date; use dag_run.run_after"
            elif fault.name in REMOVED_IN_3 and repo.airflow_major >= 3:
                help = f"Airflow 3 removed it; use {REMOVED_IN_3[fault.name]}"
            else:
                help = did_you_mean(fault.name or "", fault.known)
            yield task.problem(fault.location, f"{fault.message} in the template of {fault.field}", help, fault.message)
