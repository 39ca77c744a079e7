"""All that a report can show."""

from msgspec import Struct

from dagtest.model.dags import DagFacts
from dagtest.model.data_diffs import DataDiff
from dagtest.model.findings import Finding, NotChecked, Severity
from dagtest.model.runs import DagRun

NOTHING_CHECKED = 4
"""The exit code."""


class RuleInfo(Struct):
    name: str
    severity: Severity
    doc: str


class Report(Struct, kw_only=True):
    preset: str = "airflow"
    envs: list[str] = []
    files: list[str] = []
    dags: list[DagFacts] = []
    """One entry for each DAG in each environment."""
    findings: list[Finding] = []
    not_checked: list[NotChecked] = []
    runs: list[DagRun] = []
    rules: list[RuleInfo] = []
    baselined: int = 0
    """How many findings the baseline file hides."""
    before: list[DagFacts] | None = None
    """With `--since`: the DAGs of the affected files as they were at that commit."""
    data_diffs: list[DataDiff] | None = None
    """With `run --since`: each table and object that the affected DAGs write, at either commit."""
    root_in_git: str = ""
    """The root's folder inside its git repository, which GitHub and SARIF want in front of each path."""
    strict: bool = False
    fail_on_not_checked: bool = False
    nothing_ran: bool = False
    """A dry run could execute no task, or not one of those that were asked for by name."""

    @property
    def failed(self) -> bool:
        has_errors = any(self.strict or finding.severity is Severity.ERROR for finding in self.findings)
        return has_errors or (self.fail_on_not_checked and self._has_new_gaps)

    @property
    def exit_code(self) -> int:
        no_file_loaded = self.files and not (self.dags or self.runs)
        is_unchecked = (no_file_loaded or self.nothing_ran) and self._has_new_gaps
        return 1 if self.failed else NOTHING_CHECKED if is_unchecked else 0

    @property
    def _has_new_gaps(self) -> bool:
        return not all(gap.accepted for gap in self.not_checked)
