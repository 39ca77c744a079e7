"""The items that a repository gets with no test code: a check and a dry run of each DAG file."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from dagtest.model.findings import Finding, NotChecked, Severity
from dagtest.model.runs import nothing_ran
from dagtest.pytest_plugin.errors import plainly
from dagtest.pytest_plugin.repository import Repository
from dagtest.pytest_plugin.summary import TALLY, Tally
from dagtest.report.results import all_runs, detailed_findings
from dagtest.report.spans import plain
from dagtest.report.summary import summarise, told
from dagtest.report.text import format_finding
from dagtest.report.text_runs import run_spans
from dagtest.report.words import place, printable


class DagFileCollector(pytest.File):
    def __init__(self, *, repository: Repository, **options: Any) -> None:
        super().__init__(**options)
        self._repository = repository

    def collect(self) -> Iterator[pytest.Item]:
        yield FileCheck.from_parent(self, name="check", repository=self._repository)
        if self._repository.relative(self.path) in self._repository.candidates:
            yield DryRunItem.from_parent(self, name="dry-run", repository=self._repository)


class RepositoryItem(pytest.Item):
    marker = "dag_check"

    def __init__(self, *, repository: Repository, **options: Any) -> None:
        super().__init__(**options)
        self.repository, self.file = repository, repository.relative(self.path)
        self.add_marker(self.marker)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.name} {self.file}"

    def conclude(self, findings: Sequence[Finding], gaps: Iterable[NotChecked], counts: dict[str, int]) -> None:
        """Fail on errors. Warnings and gaps go to the summary."""
        errors = [format_finding(finding) for finding in findings if finding.severity is Severity.ERROR]
        warnings = [format_finding(finding) for finding in findings if finding.severity is Severity.WARNING]
        gaps = list(gaps)
        places = [(printable(told(gap)), place(gap.path, gap.line) or gap.dag or self.file) for gap in gaps]
        self.stash[TALLY] = Tally(counts=counts, warnings=warnings, gaps=places)
        if self.config.getoption("dagtest_fail_on"):
            new = [told_at for gap, told_at in zip(gaps, places, strict=True) if not gap.accepted]
            errors += [f"not checked: {reason}\n  --> {at}" for reason, at in new]
        if errors:
            pytest.fail("\n".join(errors), pytrace=False)

    def skip(self, reason: str) -> None:
        raise pytest.skip.Exception(printable(reason), _use_item_location=True)


class FileCheck(RepositoryItem):
    def runtest(self) -> None:
        with plainly():
            outcome = self.repository.outcome(self.file)
        counts = {"files failed": int(outcome.failed), "files passed": int(outcome.passed)}
        self.conclude(outcome.findings, outcome.gaps, counts | {"not checked": len(outcome.gaps)})
        if outcome.gaps and self.file in self.repository.unloaded:
            self.skip(f"not checked: {told(outcome.gaps[0])}")


class RemainderCheck(RepositoryItem):
    """For the findings that no DAG file's item shows."""

    def runtest(self) -> None:
        with plainly():
            rest = [each for path, each in self.repository.outcomes.items() if path not in self.repository.candidates]
        gaps = [gap for outcome in rest for gap in outcome.gaps]
        counts = {"files failed": sum(outcome.failed for outcome in rest), "not checked": len(gaps)}
        self.conclude([finding for outcome in rest for finding in outcome.findings], gaps, counts)


class DryRunItem(RepositoryItem):
    marker = "dag_run"

    def runtest(self) -> None:
        with plainly():
            report = self.repository.dry_run(self.file, self._batch)
        self.add_report_section("call", "dry run", "".join(plain(run_spans(run)) for run in all_runs(report)))
        counts = {}
        if report.runs:
            total = summarise(report)
            counts = {"tasks passed": total.passed, "tasks failed": total.failed, "not run": total.not_checked}
            counts["tasks assumed"] = total.assumed
        self.conclude(detailed_findings(report), report.not_checked, counts)
        if not counts.get("tasks passed") or nothing_ran(report.runs):
            idle = "no task ran" if report.runs else "it defines no DAG"
            self.skip(f"not run: {told(report.not_checked[0]) if report.not_checked else idle}")

    def _batch(self) -> Sequence[str]:
        """An xdist worker does not know which items it will get."""
        if hasattr(self.config, "workerinput"):
            return [self.file]
        later = self.session.items[self.session.items.index(self) :]
        return list(dict.fromkeys(item.file for item in later if isinstance(item, DryRunItem)))
