"""Saves the tutorial's files, runs its commands, and looks for the output that it promises."""

import re
import subprocess

from support.pytest_runs import environment
from support.repos import PROJECT, write

_BLOCK = re.compile(r"(?:`(?P<path>[^`\n]+)`:\n\n)?```(?P<language>\w+)\n(?P<text>.*?)```", re.DOTALL)


def test_the_tutorial(tmp_path):
    root, commands = tmp_path / "repo", 0
    for block in _BLOCK.finditer((PROJECT / "docs" / "tutorial.md").read_text(encoding="utf-8")):
        if block["language"] != "console":
            write(root, {block["path"]: block["text"]})
            continue
        for step in re.split(r"^\$ ", block["text"], flags=re.MULTILINE)[1:]:
            command, *lines = step.splitlines()
            done = subprocess.run(command, shell=True, cwd=root, env=environment(root), capture_output=True, text=True)
            assert lines or done.returncode == 0, done.stderr
            for line in lines:
                pattern = ".*".join(re.escape(part.strip()) for part in line.split("..."))
                assert re.search(pattern, done.stdout, re.DOTALL), f"{command}: {line}\n{done.stdout}{done.stderr}"
            commands += 1
    assert commands > 10
