"""A dry run of a DAG of our own, which shows whether dagtest's patches fit the installed Airflow."""

from pathlib import Path
from tempfile import TemporaryDirectory

from dagtest.api import Workspace
from dagtest.model.errors import UsageError
from dagtest.model.runs import RunRequest
from dagtest.repo.installation import airflow_version
from dagtest.repo.settings import load_settings

# Loading and running it applies each patch that every run needs. Its task checks the rest.
_DAG = """\
from {module} import dag, task

@dag(schedule=None)
def trial():
    @task
    def check():
        from dagtest.airflow.self_check import check_names
        check_names()

    check()

trial()
"""


def trial_problem() -> str | None:
    """Say why the trial DAG did not pass, if it did not."""
    module = "airflow.sdk" if airflow_version() >= (3, 0) else "airflow.decorators"
    with TemporaryDirectory() as folder:
        Path(folder, "dagtest.toml").write_text('dag-folders = ["."]\n', encoding="utf-8")
        Path(folder, "trial.py").write_text(_DAG.format(module=module), encoding="utf-8")
        settings = load_settings(Path(folder), True)
        try:
            with Workspace(settings, cache=False) as workspace:
                report = workspace.run([], RunRequest(env=settings.environment().name))
        except UsageError as error:
            return str(error)
    problems = [finding.message for finding in report.findings] + [gap.reason for gap in report.not_checked]
    return problems[0] if problems else None
