"""The report for scripts."""

import json
from typing import Any

from msgspec import to_builtins

from dagtest.model.report import Report
from dagtest.model.runs import DagRun
from dagtest.report.next_steps import next_steps
from dagtest.report.results import all_runs, detailed_findings
from dagtest.report.summary import summarise


def format_report(report: Report) -> str:
    document: dict[str, Any] = {
        "version": 1,
        "preset": report.preset,
        "envs": report.envs,
        "summary": summarise(report),
        "findings": detailed_findings(report),
        "not_checked": report.not_checked,
        "next_steps": next_steps(all_runs(report)),
        "runs": [_run(run) for run in all_runs(report)],
    }
    if report.data_diffs is not None:
        document["data_diffs"] = report.data_diffs
    return f"{json.dumps(plain_data(document), indent=2)}\n"


def plain_data(value: Any) -> Any:
    """Make strict JSON of anything that a task can return, NaN included."""
    return json.loads(json.dumps(to_builtins(value, enc_hook=repr, str_keys=True)), parse_constant=str)


def _run(run: DagRun) -> dict[str, Any]:
    fields: tuple[str, ...]
    fields = ("task", "map_index", "state", "return_value", "reason", "seconds", "touches", "notes", "missing")
    fields += ("operator", "stubbed", "cause", "remedy", "assumed", "error")
    return {
        "dag": run.dag,
        "env": run.env,
        "path": run.path,
        "date": run.date,
        "name": run.name,
        "tasks": [{name: getattr(result, name) for name in fields} for result in run.tasks],
        "triggered": [triggered.dag for triggered in run.triggered],
        "variables": run.variables,
        "probes": run.probes,
        "tables": run.shown,
        "notes": run.notes,
        "case": next((task.case for _, task in run.named_tasks() if task.case), None),
    }
