"""The action's shell steps, run as a runner would."""

import re

import yaml
from support.gates import BROKEN, GOOD, GitShell
from support.repos import PROJECT


def test_the_action_annotates_the_line_and_summarises_the_change(tmp_path):
    shell = GitShell(tmp_path)
    install, *_, gate = yaml.safe_load((PROJECT / "action.yml").read_text())["runs"]["steps"]
    outputs, summary = tmp_path / "outputs", tmp_path / "summary.md"
    shell(install["run"], GITHUB_OUTPUT=str(outputs), RUNNER_OS="Linux", RUNNER_ARCH="X64")
    assert re.fullmatch(r"cache=dagtest-Linux-X64-\w{40}\n", outputs.read_text())

    shell("git add .; git commit -qm base")
    inputs = {"TARGET": ".", "SINCE": "HEAD", "DRY_RUN": "true", "STRICT": "true", "GITHUB_STEP_SUMMARY": str(summary)}
    shell.dag_file.write_text(BROKEN.replace('"extract"', '"fetch"'))
    refused = shell(gate["run"], check=False, **inputs)
    assert refused.returncode == 1
    assert refused.stdout.startswith("::error file=dags/orders.py,line=6,")
    assert "- Tasks added: `fetch`\n\n- Tasks removed: `extract`" in summary.read_text(encoding="utf-8")

    shell.dag_file.write_text(GOOD)
    assert "no DAG file is affected" in shell(gate["run"], **inputs).stdout
    assert "2 passed, 0 failed" in shell(gate["run"], **inputs | {"SINCE": "", "PROBE": "true"}).stdout


def test_a_change_whose_tasks_cannot_run_here_fails_only_if_that_is_asked_for(tmp_path):
    shell = GitShell(tmp_path)
    gate = yaml.safe_load((PROJECT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    shell("git add .; git commit -qm base")
    needs_file = ": open('/opt/absent/key.json').read(),"
    shell.dag_file.write_text(GOOD.replace(": 1,", needs_file).replace(": day,", needs_file))
    inputs = {"TARGET": ".", "SINCE": "HEAD", "DRY_RUN": "true"}
    variants = ({}, {"FAIL_ON": "not-checked"}, {"SINCE": ""})
    assert [shell(gate, check=False, **inputs | more).returncode for more in variants] == [0, 1, 4]
