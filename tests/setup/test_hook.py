import pytest
import yaml
from support.gates import BROKEN, GOOD, GitShell
from support.repos import PROJECT, commit_all, git, write

from dagtest.model.errors import InputError
from dagtest.setup.hook import CONFIG, add_hook
from dagtest.setup.plan import SetupPlan


def use_local_hook(shell, tmp_path):
    assert '("extract", "load")' in shell("dagtest init").stdout


def use_published_hook(shell, tmp_path):
    hooks = write(tmp_path / "hooks", {".pre-commit-hooks.yaml": (PROJECT / ".pre-commit-hooks.yaml").read_bytes()})
    commit_all(hooks)
    commit = git(hooks, "rev-parse", "HEAD").strip()
    config = {"repos": [{"repo": str(hooks), "rev": commit, "hooks": [{"id": "dagtest"}]}]}
    (shell.root / ".pre-commit-config.yaml").write_text(yaml.safe_dump(config))


@pytest.mark.parametrize("configure", [use_local_hook, use_published_hook])
def test_the_hook_stops_a_broken_dag_until_it_is_fixed(tmp_path, configure):
    pytest.importorskip("pre_commit")
    shell = GitShell(tmp_path)
    configure(shell, tmp_path)
    shell.dag_file.write_text(BROKEN)
    refused = shell("pre-commit install; git add .; git commit -m first", check=False)
    assert refused.returncode == 1
    assert "'dss'" in refused.stdout
    assert "dags/orders.py:6" in refused.stdout

    shell.dag_file.write_text(GOOD)
    assert "Passed" in shell("git add .; git commit -m second").stdout
    assert "Passed" in shell("touch notes.md; git add .; git commit -m third").stdout
    assert shell("git log --format=%s").stdout.split() == ["third", "second"]


def test_in_ci_the_hook_checks_what_pre_commit_was_asked_to(tmp_path):
    pytest.importorskip("pre_commit")
    shell = GitShell(tmp_path)
    use_published_hook(shell, tmp_path)
    shell("git add .; git commit -m good")
    shell.dag_file.write_text(BROKEN)
    shell("git commit -am broken; touch a.md; git add .; git commit -m docs; touch b.md; git add .")
    fails = {
        "": False,
        "--all-files": True,
        "--files dags/orders.py": True,
        "--from-ref HEAD~2 --to-ref HEAD": True,
        "--from-ref HEAD~1 --to-ref HEAD": False,
    }
    assert {words: "'dss'" in shell(f"pre-commit run {words}", check=False).stdout for words in fails} == fails


def test_a_commit_of_named_paths_is_judged_by_its_own_index(tmp_path):
    shell = GitShell(tmp_path)
    shell("git add .; git commit -m good")
    write(shell.root, {".git/hooks/pre-commit": "#!/bin/sh\ndagtest check --staged\n", "dags/orders.py": BROKEN})
    shell("chmod +x .git/hooks/pre-commit")
    assert "'dss'" in shell("git commit -am broken", check=False).stdout
    shell("touch a.md; git add .; git commit -m docs a.md")


RUFF = "{repo: https://example.test/ruff, rev: v1, hooks: [{id: ruff}]}"


@pytest.mark.parametrize(
    "before",
    [
        "",
        "# nothing yet",
        "fail_fast: true\n",
        "repos: []  # later\nfail_fast: true\n",
        "repos:\n# none\n",
        f"# top\nrepos:\n- {RUFF}",
        f"---\nrepos:\n    -   {RUFF}  # lint\n\n# about ci\nci:\n    skip: [ruff]\n",
        f"\ufeffrepos:\r\n  - {RUFF}\r\n  # - repo: old\r\n",
    ],
)
def test_the_hook_joins_any_config_and_keeps_its_comments(tmp_path, before):
    (tmp_path / CONFIG).write_bytes(before.encode())
    plan = SetupPlan()
    add_hook(plan, tmp_path)
    plan.apply()
    after = (tmp_path / CONFIG).read_bytes().decode()
    assert yaml.safe_load(after)["repos"][-1]["hooks"][0]["id"] == "dagtest"
    lines = iter(after.splitlines())
    assert all(line in lines for line in before.replace(" []", "").splitlines())
    assert after.count("\r\n") == (after.count("\n") if "\r" in before else 0)


@pytest.mark.parametrize("before", [f"repos: [{RUFF}]\n", f"{{repos: [\n{RUFF}]}}", "- a list\n", "repos: 3\n"])
def test_a_config_that_cannot_be_extended_safely_is_left_to_the_user(tmp_path, before):
    (tmp_path / CONFIG).write_text(before)
    plan = SetupPlan()
    add_hook(plan, tmp_path)
    assert plan.edits == []
    assert "entry: dagtest check --staged" in plan.notes[0]


def test_a_broken_config_is_named_with_its_line(tmp_path):
    (tmp_path / CONFIG).write_text("repos:\n\t- x\n")
    with pytest.raises(InputError, match=r"config\.yaml:2: .*tab"):
        add_hook(SetupPlan(), tmp_path)
