"""Adding dagtest to a pre-commit config, as text, so that its comments and layout stay."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from posixpath import normpath
from textwrap import indent
from typing import Any

import yaml

from dagtest.model.errors import InputError
from dagtest.repo.root import git_top, root_in_git
from dagtest.repo.text import read_text
from dagtest.repo.yamlfile import parse_yaml
from dagtest.setup.plan import Edit, SetupPlan

CONFIG = ".pre-commit-config.yaml"
ENTRY = """\
- repo: local
  hooks:
    - id: dagtest
      name: dagtest
      entry: {command}
      language: system
      pass_filenames: false
      always_run: true
"""


def has_hook(root: Path) -> bool:
    top, folder = git_top(root), root_in_git(root)
    config = _data(read_text(top / CONFIG), top) if (top / CONFIG).is_file() else {}
    hooks = [hook for repo in _mappings(config.get("repos")) for hook in _mappings(repo.get("hooks"))]
    ours = [hook for hook in hooks if hook.get("id") == "dagtest" or "dagtest check" in str(hook.get("entry"))]
    return any(names_folder(f"{hook.get('entry')} {hook.get('args')}", folder) for hook in ours)


def names_folder(text: str, folder: str) -> bool:
    """Whether a command or a workflow has the folder as one of its words. The top level goes without saying."""
    words = re.findall(r"""'[^'\n]*'|"[^"\n]*"|[^\s,\[\]]+""", text)
    return not folder or any(normpath(word.strip("'\"")) == folder for word in words)


def commands_to_install_hook(root: Path) -> list[str]:
    """What is left to do until git runs the hook."""
    if _git_has_hook(root):
        return []
    commands = [] if (git_top(root) / ".git").exists() else ["git init"]
    if not shutil.which("pre-commit"):
        commands.append("pip install pre-commit")
    return [*commands, "pre-commit install"]


def _git_has_hook(root: Path) -> bool:
    """Git is asked, as it may keep its hooks anywhere."""
    if not shutil.which("git"):
        return False
    command = ["git", "rev-parse", "--git-path", "hooks/pre-commit"]
    answer = subprocess.run(command, cwd=root, capture_output=True, check=False).stdout
    return (root / os.fsdecode(answer).strip()).is_file()


def add_hook(plan: SetupPlan, root: Path) -> None:
    if has_hook(root):
        return
    top, folder = git_top(root), root_in_git(root)
    command = "dagtest check --staged"
    if folder:
        command = json.dumps(f"{command} {shlex.quote(folder)}", ensure_ascii=False)
    entry = ENTRY.format(command=command)
    path = top / CONFIG
    before = read_text(path) if path.is_file() else ""
    config = _data(before, top)
    expected = config | {"repos": [*_mappings(config.get("repos")), *yaml.safe_load(entry)]}
    after = _with_entry(before, entry)
    if _reads_as(after, expected):
        plan.edits.append(Edit(path, after, before if path.is_file() else None))
    else:
        plan.notes.append(f"{CONFIG} has a layout that init cannot extend. Add this under `repos`:\n{entry}")


def _with_entry(text: str, entry: str) -> str:
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n") if text]
    root = yaml.compose(text)
    pairs = root.value if isinstance(root, yaml.MappingNode) else []
    key, repos = next((pair for pair in pairs if pair[0].value == "repos"), (None, None))
    if key is None or repos is None:
        return "".join([*lines, "repos:\n", indent(entry, "  ")])
    if not repos.value:
        head, _, rest = lines[key.start_mark.line].partition("[]")
        lines[key.start_mark.line] = head.rstrip(" ") + rest + indent(entry, "  ")
        return "".join(lines)
    # The list's end mark lies at the next key, past the comments that belong to that.
    end = repos.end_mark.line + 1 if repos.end_mark.column else repos.end_mark.line
    while lines[end - 1].startswith("#") or not lines[end - 1].strip():
        end -= 1
    return "".join([*lines[:end], indent(entry, " " * repos.start_mark.column), *lines[end:]])


def _reads_as(text: str, expected: dict[str, Any]) -> bool:
    try:
        return _data(text, Path()) == expected
    except InputError:
        return False


def _data(text: str, top: Path) -> dict[str, Any]:
    node = parse_yaml(text, top / CONFIG)
    return node.data() if node and isinstance(node.value, dict) else {}


def _mappings(items: Any) -> list[dict[str, Any]]:
    return [item for item in items if isinstance(item, dict)] if isinstance(items, list) else []
