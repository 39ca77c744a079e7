import pytest
from support.repos import commit_all, dag_file, git, places, write

from dagtest.api import Workspace
from dagtest.api.watching import watch
from dagtest.model.errors import UsageError
from dagtest.repo.baseline import write_baseline
from dagtest.repo.settings import load_settings

TRIGGER = """from airflow import DAG
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
with DAG("caller", schedule=None):
    TriggerDagRunOperator(task_id="start", trigger_dag_id="called")
"""
OLD = ("template-undefined", "dags/their_team.py", 5)


@pytest.fixture
def repo(tmp_path):
    files = {
        "dags/caller.py": TRIGGER,
        "dags/called.py": dag_file("called"),
        "dags/shared.py": "",
        "dags/their_team.py": dag_file("theirs", "{{ old_fault }}", "import shared\n"),
    }
    root = write(tmp_path / "top" / "air flow", files)
    commit_all(root.parent)
    return root


def changed(root, since=None, **options):
    with Workspace(load_settings(root)) as workspace:
        return workspace.check_change(since, **options)


def test_a_deletion_reports_the_dag_that_it_breaks_and_no_old_finding(repo):
    git(repo, "rm", "dags/called.py")
    write(repo, {"dags/shared.py": "EDITED = 1", "dags/scratch.py": dag_file("scratch", "{{ untracked }}")})
    git(repo, "add", "dags/shared.py")
    report = changed(repo)
    assert places(report) == [("trigger-unknown-dag", "dags/caller.py", 4)]
    assert report.files == ["dags/caller.py", "dags/their_team.py"]


def test_since_reports_all_findings_of_an_edited_file_and_what_it_was(repo):
    git(repo, "switch", "-c", "work")
    write(repo, {"dags/their_team.py": dag_file("renamed", "{{ old_fault }}", "import shared\n")})
    git(repo, "commit", "-am", "edit")
    report = changed(repo, "main", compare=True)
    assert places(report) == [OLD]
    assert ([dag.dag_id for dag in report.before], [dag.dag_id for dag in report.dags]) == (["theirs"], ["renamed"])
    with pytest.raises(UsageError, match="git knows no commit 'nowhere'"):
        changed(repo, "nowhere")


def test_the_base_gets_what_git_keeps_no_copy_of(repo, tmp_path):
    library = write(tmp_path / "library", {"words.py": ""})
    commit_all(library)
    git(repo, "-c", "protocol.file.allow=always", "submodule", "add", str(library), "dags/library")
    theirs = dag_file("theirs", "{{ old_fault }}", "import local, library.words\n")
    write(repo, {"dags/their_team.py": theirs, "dags/local.py": "", ".gitignore": "local.py"})
    git(repo, "add", ".")
    git(repo, "commit", "-m", "use both")
    write(repo, {"dags/called.py": dag_file("called", "edited")})
    assert changed(repo, "main").findings == []


def test_a_path_stands_for_the_dag_files_that_read_it(repo):
    with Workspace(load_settings(repo)) as workspace:
        assert places(workspace.check(["dags/shared.py"])) == [OLD]
        assert workspace.check(["dags/called.py"]).findings == []
        with pytest.raises(UsageError, match="no DAG file"):
            workspace.check(["docs"])


def test_a_baseline_hides_old_findings_even_when_their_lines_move(repo):
    with Workspace(load_settings(repo)) as workspace:
        write_baseline(repo / "dagtest-baseline.json", workspace.check().findings)
        write(repo, {"dags/their_team.py": dag_file("theirs", "{{ old_fault }}", "\n\n"), "dags/called.py": None})
        workspace.workers.refresh()
        report = workspace.check()
    assert (places(report), report.baselined) == ([("trigger-unknown-dag", "dags/caller.py", 4)], 1)


def test_watching_follows_saves_and_survives_broken_settings(repo):
    reports = watch(lambda: load_settings(repo), [], [], True, lambda _: None)
    assert places(next(reports)) == [OLD]
    write(repo, {"dags/shared.py": "1 / 0"})
    assert places(next(reports)) == [("import-error", "dags/shared.py", 1)]
    write(repo, {"dagtest.toml": "ignroe = []"})
    assert "did you mean 'ignore'" in str(next(reports))
    write(repo, {"dagtest.toml": "ignore = ['import-*']"})
    assert next(reports).findings == []
    reports.close()
