"""A GitHub workflow that gates pull requests. It needs no published action."""

import json
import re
import sys
from collections.abc import Collection, Sequence
from pathlib import Path
from string import Template

from dagtest.repo.root import git_top, root_in_git
from dagtest.repo.text import read_text
from dagtest.setup.hook import names_folder
from dagtest.setup.plan import TEMPLATES, SetupPlan
from dagtest.setup.requirements import SOURCE_VARIABLE, pip_arguments

_SOURCE_ENV = f"""
        env:
          {SOURCE_VARIABLE}: ${{{{ vars.{SOURCE_VARIABLE} }}}}"""


class _Template(Template):
    delimiter = "%"


def add_workflow(plan: SetupPlan, root: Path, code_folders: Sequence[Path], connection_types: Collection[str]) -> None:
    folder, workflows = root_in_git(root), git_top(root) / ".github" / "workflows"
    if any(_gates(read_text(path), folder) for path in workflows.glob("*.y*ml")):
        return
    words = pip_arguments(root, code_folders, connection_types)
    needs_source = SOURCE_VARIABLE in words[-1]
    text = _Template((TEMPLATES / "workflow.yml").read_text(encoding="utf-8")).substitute(
        folder=json.dumps(folder or ".", ensure_ascii=False),
        python=f"{sys.version_info.major}.{sys.version_info.minor}",
        requirements="\n          ".join(words),
        source=_SOURCE_ENV if needs_source else "",
    )
    path = workflows / ("-".join(["dagtest", *re.findall(r"\w+", folder)]) + ".yml")
    if path.exists():
        return
    if not any(word.startswith("-r ") for word in words):
        plan.notes.append(
            "With no requirements.txt, the workflow installs only Airflow, the providers that you use and\n"
            "dagtest. Add what else your DAGs need to its install step."
        )
    if needs_source:
        plan.notes.append(
            f"CI cannot fetch this copy of dagtest. On GitHub, set the repository variable {SOURCE_VARIABLE} to a\n"
            "URL that pip can install it from, such as git+https://HOST/OWNER/dagtest@COMMIT."
        )
    plan.create(path, text)


def _gates(workflow: str, folder: str) -> bool:
    runs_dagtest = re.search(r"dagtest (check|run)|uses:.*dagtest", workflow)
    places = re.findall(r"(?:dagtest |working-directory:|path:)(.*)", workflow)
    return bool(runs_dagtest) and names_folder("\n".join(places), folder)
