"""`--staged` and `--since` against a full check of a clean clone: on random commits, and on changes to libraries."""

import random
import shutil

import pytest
from support.repos import commit_all, dag_file, git, write

from dagtest.api import Workspace
from dagtest.model.findings import Severity
from dagtest.repo.settings import load_settings

TRIGGER = """from airflow import DAG
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
with DAG("{0}", schedule=None):
    TriggerDagRunOperator(task_id="t", trigger_dag_id="{1}")
"""
HELPERS = ["X = 1", "X = 2", "X = 1\nimport json; json.nope", "Y = 1", None]
SCRIPTS = ["true", "echo {{ ds }}", "echo {{ dss }}", None]
VERSIONS = {
    "dags/common.py": [*HELPERS, "from legacy import X"],
    "dags/legacy.py": HELPERS,
    "dags/one.sh": [*SCRIPTS, "{% include 'two.sh' %}"],
    "dags/two.sh": SCRIPTS,
    ".gitignore": ["", "legacy.py", "two.sh"],
    "README.md": ["a", "b"],
} | {
    f"dags/{name}.py": [
        dag_file(name, script, f"from {helper} import X\n"),
        dag_file(name, script),
        dag_file(name, "one.sh", "from common import X\n"),
        dag_file(name, "{{ nope }}"),
        TRIGGER.format(name, "c"),
        None,
    ]
    for name, script, helper in (("a", "one.sh", "common"), ("b", "two.sh", "legacy"), ("c", "one.sh", "common"))
}


def errors(report):
    """Each error with each DAG file that it breaks."""
    found = [each for each in report.findings if each.severity is Severity.ERROR]
    return {(each.rule, each.path, each.message, file) for each in found for file in each.affects or [each.path]}


def check(root, *change):
    with Workspace(load_settings(root)) as workspace:
        return errors(workspace.check_change(*change) if change else workspace.check())


@pytest.mark.parametrize("seed", range(3))
def test_a_change_fails_on_every_error_that_its_base_lacks_and_on_none_that_a_clone_lacks(tmp_path, seed):
    chance, root, clone = random.Random(seed), tmp_path / "repo", tmp_path / "clone"
    write(root, {path: versions[0] for path, versions in VERSIONS.items()} | {"dags/kept.py": dag_file("kept")})
    commit_all(root)
    before, breakages = check(root), 0

    def edit(most):
        paths = chance.sample(sorted(VERSIONS), chance.randint(1, most))
        write(root, {path: chance.choice(VERSIONS[path]) for path in paths})

    for _ in range(8):
        edit(3)
        git(root, "add", "--all")
        if chance.random() < 0.3:
            git(root, "rm", "--cached", "--ignore-unmatch", "-f", chance.choice(sorted(VERSIONS)))
        if chance.random() < 0.6:
            edit(2)
        staged = check(root, None)
        git(root, "commit", "--allow-empty", "-m", "next")
        shutil.rmtree(clone, ignore_errors=True)
        git(root, "clone", "-q", ".", str(clone))
        after = check(clone)
        # One finding that names a file which was not added stands for all that its absence causes.
        lacking = {file for rule, *_, file in staged if rule == "untracked-file"}
        assert {each for each in after - before if each[-1] not in lacking} <= staged
        assert {each for each in staged if each[0] != "untracked-file"} <= after
        assert lacking <= {file for *_, file in after}
        assert after - before <= check(clone, "HEAD~1") <= after
        breakages, before = breakages + bool(after - before), after
    assert breakages


@pytest.mark.parametrize("since", [None, "main"])
@pytest.mark.parametrize("kind", ["submodule", "sibling folder", "installed in place"])
def test_a_change_to_code_outside_the_dag_folder_counts(tmp_path, monkeypatch, kind, since):
    repo = write(tmp_path / "top" / "airflow", {"dags/called.py": dag_file("called")})
    commit_all(repo.parent)
    library = write(repo.parent / "library", {"words.py": "OLD = 1"})
    if kind == "submodule":
        commit_all(shutil.move(library, tmp_path / "library"))
        git(repo, "-c", "protocol.file.allow=always", "submodule", "add", str(tmp_path / "library"), "../library")
    if kind == "installed in place":
        monkeypatch.setenv("PYTHONPATH", str(library))
    else:
        write(repo, {"dagtest.toml": "import-roots = ['../library']"})
    write(repo, {"dags/called.py": dag_file("called", before="from words import OLD\n")})
    git(repo, "add", "..")
    git(repo, "commit", "-m", "use the library")
    write(library, {"words.py": "NEW = 1"})
    if kind == "submodule":
        git(library, "commit", "-am", "rename")
    git(repo, "add", "..")
    assert [(rule, path) for rule, path, *_ in check(repo, since)] == [("import-error", "dags/called.py")]
