"""The last section of pytest's output: the warnings, what was not checked, and the count of each outcome."""

from collections import Counter, defaultdict
from collections.abc import Generator
from typing import Any, TypedDict

import pytest

from dagtest.model.report import NOTHING_CHECKED
from dagtest.report.text import MAX_PLACES, MAX_REASONS
from dagtest.report.words import count, listing


class Tally(TypedDict):
    """Plain data, which xdist can send along with a test's report."""

    counts: dict[str, int]
    warnings: list[str]
    gaps: list[tuple[str, str]]
    """Each reason with its place."""


TALLY = pytest.StashKey[Tally]()


class SummaryPlugin:
    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._warnings: set[str] = set()
        self._gaps: dict[str, set[str]] = defaultdict(set)
        self._has_checked = False

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, Any, pytest.TestReport]:
        report = yield
        if report.when == "call" and TALLY in item.stash:
            report.dagtest = item.stash[TALLY]
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._has_checked |= report.when == "call" and report.passed and not report.nodeid.endswith("::check-rest")
        if tally := getattr(report, "dagtest", None):
            self._counts.update(tally["counts"])
            self._warnings.update(tally["warnings"])
            for reason, place in tally["gaps"]:
                self._gaps[reason].add(place)

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if session.exitstatus == pytest.ExitCode.OK and self._gaps and not self._has_checked:
            session.exitstatus = NOTHING_CHECKED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        lines = [*sorted(self._warnings), *self._gap_lines(terminalreporter.verbosity > 0), *self._count_lines()]
        if lines:
            terminalreporter.section("dagtest")
            terminalreporter.line("\n".join(lines))

    def _gap_lines(self, verbose: bool) -> list[str]:
        groups = sorted(self._gaps.items(), key=lambda group: (-len(group[1]), group[0]))
        shown = groups if verbose else groups[:MAX_REASONS]
        lines = [
            f"not checked: {reason}\n  --> {listing(sorted(places), len(places) if verbose else MAX_PLACES)}"
            for reason, places in shown
        ]
        if hidden := len(groups) - len(shown):
            lines.append(f"not checked: more, for {count(hidden, 'reason')}; see -v")
        return lines

    def _count_lines(self) -> list[str]:
        total, lines = self._counts, []
        if "files failed" in total:
            passed, warnings = count(total["files passed"], "file"), count(len(self._warnings), "warning")
            rest = f"{total['files failed']} failed, {total['not checked']} not checked"
            lines.append(f"checks: {passed} passed, {rest}; {warnings}")
        if "tasks passed" in total:
            passed = count(total["tasks passed"], "task")
            assumed = f" ({total['tasks assumed']} on assumptions)" if total["tasks assumed"] else ""
            lines.append(
                f"dry runs: {passed} passed{assumed}, {total['tasks failed']} failed, {total['not run']} not run"
            )
        if updated := total["cases updated"]:
            lines.append(f"updated `expect` in {count(updated, 'case')}; review the change before you commit it")
        return lines
