"""Telling of what a probe found."""

from collections.abc import Iterator

from dagtest.model.findings import Detail, Problem, Severity
from dagtest.model.probes import Evidence
from dagtest.model.snapshot import Snapshot

_CELL_WIDTH = 100


def probe_faults(repo: Snapshot, rule: str, help: str) -> Iterator[Problem]:
    for run in repo.all_runs():
        for fault in (fault for result in run.probes for fault in result.faults if fault.rule == rule):
            details = (*(_as_detail(evidence) for evidence in fault.evidence if evidence.rows), *fault.details)
            severity = None if fault.is_certain else Severity.WARNING
            yield Problem(
                fault.location,
                fault.message,
                help,
                run.dag,
                fault.task,
                (run.env,),
                details,
                severity=severity,
                affects=(run.path,),
            )


def _as_detail(evidence: Evidence) -> Detail:
    cells = [["NULL" if cell is None else str(cell)[:_CELL_WIDTH] for cell in row] for row in evidence.rows]
    table = cells if evidence.columns == ["line"] else [evidence.columns, *cells]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in table]
    more = [f"and {evidence.total - len(cells)} more"] if evidence.total > len(cells) else []
    return Detail(evidence.title, "\n".join(lines + more))
