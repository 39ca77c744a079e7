"""Finding a repository's root and its settings table."""

import re
import sys
from pathlib import Path
from typing import Any

from msgspec import Struct

from dagtest.model.errors import InputError, UsageError
from dagtest.model.suggest import did_you_mean
from dagtest.repo.deployment import Deployment
from dagtest.repo.detection import usual_dag_folders
from dagtest.repo.text import read_text

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


class SettingsFile(Struct):
    path: Path
    table: dict[str, Any]
    text: str

    def error(self, key: str, cause: str) -> InputError:
        """An error at the line that sets the key."""
        start = max(self.text.find("tool.dagtest"), 0)
        match = re.compile(rf"(?<![\w-]){re.escape(key)}[\"']?\s*[=.\]]").search(self.text, start)
        return InputError(self.path, self.text.count("\n", 0, match.start()) + 1 if match else None, cause)


def find_root(start: Path) -> tuple[Path, SettingsFile | None]:
    """The nearest folder with settings, else the nearest with `dags/`, else the start; never above git's top."""
    if not start.exists():
        raise UsageError(missing_path(start))
    start = start.resolve() if start.is_dir() else start.parent.resolve()
    folders = []
    for folder in (start, *start.parents):
        if file := settings_file(folder):
            return folder, file
        folders.append(folder)
        if (folder / ".git").exists():
            break
    holders = [folder for folder in folders if (folder / "dags").is_dir()]
    # tests/dags/ holds the tests of DAGs, as in every Astronomer project.
    holder = min(holders, key=lambda folder: folder.name in ("test", "tests"), default=start)
    return (folders[-1] if _is_deployed_from(folders[-1], holder) else holder), None


def _is_deployed_from(top: Path, holder: Path) -> bool:
    """Whether git's top builds the image for the only DAG folder. It is then the root, whichever path is named."""
    if top == holder or not (top / ".git").exists() or not Deployment(top, top).mentions("(?i)airflow"):
        return False
    has_own_files = any((holder / name).exists() for name in ("fixtures", "dagtest-baseline.json", "Dockerfile"))
    return not has_own_files and [top / folder for folder in usual_dag_folders(top)] == [holder / "dags"]


def missing_path(path: Path) -> str:
    """Say that a path does not exist, and which one was probably meant."""
    suggestion = similar_path(path)
    return f"{path} does not exist; {suggestion}" if suggestion else f"{path} does not exist"


def similar_path(path: Path) -> str | None:
    """Suggest a name for the first part of the path that does not exist."""
    wrong = next((part for part in (path, *path.parents) if part.parent.is_dir()), path)
    return did_you_mean(wrong.name, (each.name for each in wrong.parent.glob("*")))


def settings_file(folder: Path) -> SettingsFile | None:
    found = []
    if (path := folder / "dagtest.toml").is_file():
        text = read_text(path)
        table = parse_toml(text, path)
        found.append(SettingsFile(path, table.get("tool", {}).get("dagtest", table), text))
    if (path := folder / "pyproject.toml").is_file() and "dagtest" in (text := read_text(path)).lower():
        tools = parse_toml(text, path).get("tool", {})
        found += [SettingsFile(path, table, text) for name, table in tools.items() if name.lower() == "dagtest"]
    if len(found) > 1:
        raise UsageError(f"{folder} has settings both in dagtest.toml and in pyproject.toml; keep one")
    return found[0] if found else None


def parse_toml(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).partition(" (at ")
        line = int(found[0]) if (found := re.search(r"\d+", place)) else text.rstrip().count("\n") + 1
        raise InputError(path, line, f"not valid TOML: {cause}") from None
    except RecursionError:
        raise InputError(path, None, "not valid TOML: values are nested too deeply") from None


def git_top(root: Path) -> Path:
    """The top level of the root's git repository; outside git, the root."""
    return next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)


def root_in_git(root: Path) -> str:
    """The root's folder inside its git repository; empty at the top level, or outside git."""
    top = git_top(root)
    return "" if top == root else root.relative_to(top).as_posix()
