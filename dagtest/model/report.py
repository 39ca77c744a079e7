"""All that a report can show."""

from msgspec import Struct

from dagtest.model.dags import Dag
from dagtest.model.findings import Finding, NotChecked, Severity
from dagtest.model.runs import DagRun


class RuleInfo(Struct):
    name: str
    severity: Severity
    doc: str


class Report(Struct, kw_only=True):
    preset: str = "airflow"
    envs: list[str] = []
    files: list[str] = []
    dags: list[Dag] = []
    """One entry for each DAG in each environment."""
    findings: list[Finding] = []
    not_checked: list[NotChecked] = []
    runs: list[DagRun] = []
    rules: list[RuleInfo] = []
    baselined: int = 0
    """How many findings the baseline file hides."""
    before: list[Dag] | None = None
    """With `--since`: the DAGs of the affected files as they were at that commit."""
    root_in_git: str = ""
    """The root's folder inside its git repository, which GitHub and SARIF want in front of each path."""
    strict: bool = False

    @property
    def failed(self) -> bool:
        return any(self.strict or finding.severity is Severity.ERROR for finding in self.findings)
