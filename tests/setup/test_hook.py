import shutil

import pytest
import yaml
from support.gates import BROKEN, GOOD, PROJECT, git_shell


def use_local_hook(shell, tmp_path):
    assert '("extract", "load")' in shell("dagtest init").stdout


def use_published_hook(shell, tmp_path):
    (tmp_path / "hooks").mkdir()
    shutil.copy(PROJECT / ".pre-commit-hooks.yaml", tmp_path / "hooks")
    commit = shell("git init -q; git add .; git commit -qm hooks; git rev-parse HEAD", "hooks").stdout.strip()
    config = {"repos": [{"repo": str(tmp_path / "hooks"), "rev": commit, "hooks": [{"id": "dagtest"}]}]}
    (tmp_path / "my repo" / ".pre-commit-config.yaml").write_text(yaml.safe_dump(config))


@pytest.mark.parametrize("configure", [use_local_hook, use_published_hook])
def test_the_hook_stops_a_broken_dag_until_it_is_fixed(tmp_path, configure):
    pytest.importorskip("pre_commit")
    shell = git_shell(tmp_path)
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
