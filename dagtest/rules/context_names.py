"""Why Airflow 3's context lacks a name that Airflow 2's had."""

from dagtest.model.snapshot import Snapshot

DATE_NAMES = (
    "ds", "ds_nodash", "ts", "ts_nodash", "ts_nodash_with_tz",
    "logical_date", "data_interval_start", "data_interval_end",
)  # fmt: skip
REMOVED_IN_3 = {
    "conf": "dag_run.conf, or airflow.configuration.conf",
    "execution_date": "logical_date",
    "next_execution_date": "data_interval_end",
    "next_ds": "data_interval_end | ds",
    "next_ds_nodash": "data_interval_end | ds_nodash",
    "prev_execution_date_success": "prev_data_interval_start_success",
    "yesterday_ds": "macros.ds_add(ds, -1)",
    "tomorrow_ds": "macros.ds_add(ds, 1)",
    "triggering_dataset_events": "triggering_asset_events",
}


def why_absent(repo: Snapshot, name: str) -> str | None:
    if repo.airflow_major < 3:
        return None
    if name in DATE_NAMES:
        return "a run that an asset starts, or that is for a partition, has no logical date; use dag_run.run_after"
    return f"Airflow 3 removed it; use {REMOVED_IN_3[name]}" if name in REMOVED_IN_3 else None
