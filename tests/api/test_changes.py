import pytest
from support.repos import commit_all, dag_file, git, places, write

from dagtest.api import Workspace
from dagtest.api.watching import watch
from dagtest.model.errors import UsageError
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
    assert [(gap.file, gap.accepted) for gap in report.not_checked] == [("dags/their_team.py", True)]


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


def test_the_index_is_judged_and_not_the_disk(repo):
    write(repo, {"dags/called.py": dag_file("called", "{{ staged }}")})
    git(repo, "add", ".")
    write(repo, {"dags/called.py": dag_file("called"), "dags/shared.py": "half_typed(", "dags/caller.py": None})
    report = changed(repo)
    assert places(report) == [("template-undefined", "dags/called.py", 4)]
    assert ("{{ staged }}" in report.findings[0].excerpt, report.root_in_git) == (True, "air flow")


def test_a_template_that_leaves_git_and_stays_on_disk_is_missed_unless_the_settings_allow_that(repo):
    write(repo, {"dags/called.py": dag_file("called", "sh/job.sh"), "dags/sh/job.sh": "true"})
    git(repo, "add", ".")
    git(repo, "commit", "-m", "script")
    git(repo, "rm", "--cached", "dags/sh/job.sh")
    write(repo, {".gitignore": "sh/"})
    assert places(changed(repo)) == [("untracked-file", "dags/sh/job.sh", None)]
    git(repo, "commit", "-m", "generated from now on")
    assert changed(repo).findings == []
    write(repo, {"dagtest.toml": "ignore = ['untracked-*']", "dags/called.py": dag_file("called", "sh/job.sh", "#\n")})
    git(repo, "add", ".")
    assert changed(repo).findings == []


def test_an_optional_local_module_and_an_ignored_dotenv_file_do_no_harm(repo):
    optional = "try:\n    import local\nexcept ImportError:\n    pass\nimport os\nos.environ['REGION']\n"
    files = {"dags/called.py": dag_file("called", before=optional), "dags/local.py": "", ".env": "REGION=eu"}
    write(repo, files | {".gitignore": "local.py\n.env", "dagtest.toml": "[environments.dev]\ndotenv = '.env'"})
    git(repo, "add", ".")
    report = changed(repo)
    assert "dags/called.py" not in [each.path for each in (*report.findings, *report.not_checked)]


@pytest.mark.parametrize("since", [None, "main"])
def test_an_old_fault_that_spreads_to_a_working_task_is_new_there(repo, since):
    sharing = {f"dags/{name}.py": dag_file(name, f"{name}.sh") for name in ("old", "good")}
    write(repo, sharing | {"dags/bad.sh": "{{ dss }}", "dags/old.sh": "{% include 'bad.sh' %}", "dags/good.sh": ""})
    git(repo, "add", ".")
    git(repo, "commit", "-m", "share")
    write(repo, {"dags/good.sh": "{% include 'bad.sh' %}"})
    git(repo, "add", ".")
    assert [(each.dag, each.other_tasks) for each in changed(repo, since).findings] == [("good", [])]


@pytest.mark.parametrize(
    ("path", "before", "after", "counts"),
    [
        ("requirements-prod.txt", "acme==1", "acme==2", True),
        ("../requirements/base.txt", "acme==1", None, True),
        ("../poetry.lock", "version = '1'", "version = '2'", True),
        ("pyproject.toml", "[project]\ndependencies = ['acme<2']", "[project]\ndependencies = ['acme']", True),
        ("pyproject.toml", "[project]\nversion = '1'", "[project]\nversion = '2'", False),
        ("requirements.txt", "acme==1", "# why\nacme==1  # because\n", False),
        ("docs/requirements.txt", "sphinx==1", "sphinx==2", False),
        ("../web/requirements.txt", "flask==1", "flask==2", False),
    ],
)
def test_other_libraries_leave_no_fault_excused(repo, path, before, after, counts):
    write(repo, {path: before})
    git(repo, "add", "..")
    git(repo, "commit", "-m", "pin")
    write(repo, {path: after})
    git(repo, "add", "..")
    assert places(changed(repo)) == places(changed(repo, "main")) == ([OLD] if counts else [])


def test_a_path_stands_for_the_dag_files_that_read_it(repo):
    with Workspace(load_settings(repo)) as workspace:
        assert places(workspace.check(["dags/shared.py"])) == [OLD]
        assert workspace.check(["dags/called.py"]).findings == []
        with pytest.raises(UsageError, match="no DAG file"):
            workspace.check(["docs"])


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
