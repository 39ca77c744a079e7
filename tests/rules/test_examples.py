"""Every rule finds the fault in its bad example, at the line marked `flagged`, and nothing in its good one."""

import shutil
from collections import defaultdict
from functools import cache

import pytest
from support.repos import AIRFLOW_3, PROJECT, git

from dagtest.api import Workspace
from dagtest.model.runs import RunRequest
from dagtest.repo.settings import load_settings
from dagtest.rules.registry import all_rules

EXAMPLES = PROJECT / "fixtures" / "rules"
RULES = all_rules(None)
ONLY_ON_AIRFLOW_3 = ("zero-width-interval", "xcom-without-task")
# These say something of the whole repository, or keep other rules quiet.
APART = {"import-error": "broken", "load-crash": "broken", "no-dags": "empty", "untracked-file": "staged"}


def group_of(name):
    settings = EXAMPLES / name / "bad" / "dagtest.toml"
    return "runs" if RULES[name].family == "runs" else APART.get(name, settings.exists() and settings.read_text())


@pytest.fixture(scope="module")
def findings(tmp_path_factory):
    """Starting Airflow takes seconds, so examples with the same settings share a repository."""
    groups = defaultdict(list)
    for name in RULES:
        groups[group_of(name)].append(name)

    @cache
    def of_group(group):
        root, found = tmp_path_factory.mktemp("examples"), {}
        for twin in ("bad", "good"):
            shutil.rmtree(root)
            for name in groups[group]:
                shutil.copytree(EXAMPLES / name / twin, root, dirs_exist_ok=True)
            if twin == "bad":
                workspace = Workspace(load_settings(root), cache=False)
            workspace.workers.refresh()
            found[twin] = report_on(workspace, root, group).findings
        workspace.close()
        return found

    return lambda name, twin: [
        finding for finding in of_group(group_of(name))[twin] if (EXAMPLES / name / twin / finding.path).exists()
    ]


def report_on(workspace, root, group):
    if group == "runs":
        return workspace.run([], RunRequest(env="default", probe=True, assume=True))
    if group == "staged":
        git(root, "init")
        git(root, "add", *(root / "staged.txt").read_text().split())
        return workspace.check_change(None)
    return workspace.check()


@pytest.mark.parametrize("name", RULES)
def test_bad_example_is_found_and_good_is_quiet(findings, name):
    if name in ONLY_ON_AIRFLOW_3 and not AIRFLOW_3:
        assert findings(name, "bad") == []
        return
    found = findings(name, "bad")
    assert [finding.rule for finding in found] == [name]
    if "flagged" in (EXAMPLES / name / "bad" / found[0].path).read_text():
        assert "flagged" in found[0].excerpt
    assert findings(name, "good") == []


def test_every_example_has_a_rule():
    assert {folder.name for folder in EXAMPLES.iterdir()} == set(RULES)
