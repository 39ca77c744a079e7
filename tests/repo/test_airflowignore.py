import json
import os
import random
import subprocess
import sys

from support.repos import write

from dagtest.repo.airflowignore import IGNORE_FILE, walk

FILES = ["a.py", "a_draft.py", "old/a.py", "team/a.py", "team/old/b.py", "team/keep.py", "team/sub/old", "bold/c.py"]
PATTERNS = ["old", "old/", "/old", "*_draft.py", ".*_draft",
            "team/*.py", "!keep.py", "**/b.py", "a.py # why", "# all",
            "^team", "sub/", "*", "!*.py", "("]  # fmt: skip

AIRFLOWS_WALK = """
import json, os, sys
try:
    from airflow._shared.module_loading import find_path_from_directory
except ImportError:
    from airflow.utils.file import find_path_from_directory
found = [[os.path.relpath(path, top) for path in find_path_from_directory(top, ".airflowignore", syntax)]
         for top, syntax in json.loads(sys.argv[1])]
print(json.dumps(found))
"""


def test_our_walk_finds_what_airflows_finds(tmp_path):
    rng, trees = random.Random(0), []
    for number in range(60):
        ignores = {
            f"{folder}{IGNORE_FILE}": "\n".join(rng.sample(PATTERNS, rng.randint(0, 3))) for folder in ("", "team/")
        }
        trees.append(
            (str(write(tmp_path / str(number), dict.fromkeys(FILES, "") | ignores)), ["glob", "regexp"][number % 2])
        )
    environ = os.environ | {"AIRFLOW_HOME": str(tmp_path / "home")}
    output = subprocess.check_output([sys.executable, "-c", AIRFLOWS_WALK, json.dumps(trees)], env=environ, text=True)
    for (top, syntax), theirs in zip(trees, json.loads(output.splitlines()[-1]), strict=True):
        assert {path for path in walk(top, syntax) if not path.endswith(IGNORE_FILE)} == set(theirs), top
