"""Plays the tutorial and each how-to page from top to bottom, in an empty folder.

- A fenced block after a paragraph that ends in `path`: is saved there.
- In a console block each `$ ` line is run. The lines under it must occur in its output, with `...` for anything. A
  command with no lines under it must succeed.
- Other blocks are only shown.
- `<!-- needs: dbt, paramiko, airflow3 -->` skips the page unless it has those programs, modules or that Airflow.
- `<!-- pythonpath: FOLDER -->` stands in for installing a package that the page writes.
"""

import re
import shutil
import subprocess
from importlib.util import find_spec

import pytest
from support.pytest_runs import environment
from support.repos import PROJECT, SEARCH_PATH, VERSION, git_environment, write

DOCS = PROJECT / "docs"
PAGES = [DOCS / "tutorial.md", *sorted(DOCS.glob("how-to/*.md"))]
_BLOCK = re.compile(r"(?:`(?P<path>[^`\n]+)`:\n\n)?^```(?P<language>\w*)\n(?P<text>.*?)^```", re.DOTALL | re.MULTILINE)
_NEEDS = re.compile(r"<!-- needs: (.*?) -->")
_PYTHONPATH = re.compile(r"<!-- pythonpath: (.*?) -->")


def is_installed(need):
    if need in ("airflow2", "airflow3"):
        return need == f"airflow{VERSION[0]}"
    try:
        return bool(shutil.which(need, path=SEARCH_PATH) or find_spec(need))
    except ModuleNotFoundError:
        return False


def play(step, root, variables):
    command, *lines = step.splitlines()
    git = {name: value for name, value in git_environment().items() if name.startswith("GIT_")}
    inherited = {name: value for name, value in environment(root).items() if not name.startswith(("GIT_", "GITHUB_"))}
    done = subprocess.run(
        command, shell=True, cwd=root, env=inherited | git | variables, capture_output=True, text=True
    )
    output = done.stdout + done.stderr
    assert any(lines) or done.returncode == 0, f"{command}\n{output}"
    for line in lines:
        pattern = ".*".join(re.escape(part.strip()) for part in line.split("..."))
        assert re.search(pattern, output, re.DOTALL), f"{command}: {line}\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_example_of_a_page(page, tmp_path):
    text, root, commands = page.read_text(encoding="utf-8"), tmp_path / "repo", 0
    for need in (need for needs in _NEEDS.findall(text) for need in needs.split(", ")):
        if not is_installed(need):
            pytest.skip(f"needs {need}")
    root.mkdir()
    variables = {"PYTHONPATH": str(root / folder[1])} if (folder := _PYTHONPATH.search(text)) else {}
    for block in _BLOCK.finditer(text):
        if block["language"] == "console":
            for step in re.split(r"^\$ ", block["text"], flags=re.MULTILINE)[1:]:
                play(step, root, variables)
                commands += 1
        elif block["path"]:
            write(root, {block["path"]: block["text"].encode()})
    assert commands, "the page runs no command"
