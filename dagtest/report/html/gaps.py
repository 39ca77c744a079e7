"""The page's list of what was not checked. It has one entry for each that the summary counts."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict

from dagtest.model.report import Report
from dagtest.report.html.dags import DagRuns
from dagtest.report.results import task_name
from dagtest.report.summary import other_gaps


def gaps_data(report: Report, dags: list[DagRuns]) -> list[dict[str, Any]]:
    return [*(gap for entry in dags for gap in _stopped_tasks(entry)), *map(asdict, other_gaps(report))]


def _stopped_tasks(entry: DagRuns) -> Iterator[dict[str, Any]]:
    for name, run in entry.runs.items():
        for result in run.tasks:
            if result.state in ("not_run", "upstream_failed"):
                location = result.location or entry.dag.location
                yield {
                    "reason": result.reason
                    or ("it was not run" if result.state == "not_run" else "an upstream task failed"),
                    "cause": result.cause or "upstream",
                    "remedy": result.remedy,
                    "error": result.error,
                    "path": location.path,
                    "line": location.line,
                    "dag": run.dag,
                    "env": run.env,
                    "run": name,
                    "task": result.task,
                    "instance": task_name(result),
                }
