"""Tells the missing files that only a deployment has from those that the repository or an earlier task owes."""

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from jinja2 import TemplateNotFound

from dagtest.airflow.patches import Patches
from dagtest.load.runtime import Runtime
from dagtest.model.obstacles import Obstacle
from dagtest.sandbox.guard import is_guarded, unguarded
from dagtest.verdict.events import Effect, Event
from dagtest.verdict.frames import caller
from dagtest.verdict.incident import Incident

_FILE_HELPERS = ("dagtest", "genericpath", "glob", "os", "pathlib", "posixpath", "shutil", "wrapt")
_CODE = (".py", ".sh", ".sql")
_MAX_MISSES = 1000
# Libraries written in C open files unseen, and then name them in their exceptions.
_PATH = r"""['"]?(?<![\w./~:-])(?:file:)?(/[^\s:'"]+)['"]?"""
_BEFORE_PATH = "No such file or directory:|does not exist:|Can not find the cwd:|that match the pattern"
_AFTER_PATH = r"(?::|\. Detail:) (?:\[[Ee]rrno 2\] )?No such file"
_ABSOLUTE_PATH = re.compile(_PATH)
_NO_FILE = re.compile(rf"{_PATH}{_AFTER_PATH}|(?:{_BEFORE_PATH}) {_PATH}")


class FileWatch:
    """Notes the files that code looks for in vain, for as long as its patches last."""

    def __init__(self, runtime: Runtime, patches: Patches, note: Callable[[Obstacle, Effect], None]) -> None:
        self._runtime, self._note = runtime, note
        self._root, self._view = runtime.code.root, runtime.sandbox.workdir
        self._misses: dict[str, None] = {}
        self.left_unwritten: Obstacle | None = None
        """Set if an earlier task did not run, and so may owe any file."""
        patches.set(runtime.deploy_paths, "listener", self._hear)

    def named_by(self, incident: Incident) -> Iterator[Event]:
        """The deployment's files that an error complains of."""
        error = incident.error
        if isinstance(error, TemplateNotFound):
            named = [path for path in self._misses if path.endswith(f"/{error.name}")]
        else:
            # A library may name the folder in which it looked, by its path in the deployment.
            shown = {self._runtime.deploy_paths.local(path) for path in _ABSOLUTE_PATH.findall(incident.message)}
            named = [
                path for path in self._misses if _names(str(error), path) or {path, str(Path(path).parent)} & shown
            ]
            named += [first or second for first, second in _NO_FILE.findall(incident.message)]
        yield from (Event(obstacle, "named") for obstacle in map(self._lack, named) if obstacle)

    def absent_program(self, program: str) -> Iterator[Obstacle]:
        if "/" not in program or "$" in program or self._lack(program):
            name, shown = Path(program).name, self._runtime.code.portable(program)
            remedy = f"install it, or stub it with --stub program:{name}" if name == program else None
            yield Obstacle("outside", f"it starts {shown}, which is not installed here", remedy, name)

    def out_of_reach(self, path: str, *, writes: bool) -> Iterator[Obstacle]:
        """Why a program cannot use a path here, if production can."""
        path = os.path.normpath(self._runtime.deploy_paths.local(path))
        with unguarded():
            real, scratch = Path(path).resolve(), (self._view.parent, Path("/dev"))
            is_in_tmp = real.is_relative_to("/tmp") and not real.is_relative_to(self._root)
            if writes and not is_in_tmp and not any(map(real.is_relative_to, scratch)):
                yield Obstacle(
                    "outside", f"it needs access to {self._runtime.code.portable(path)}, outside the scratch area"
                )
            elif not real.exists() and (obstacle := self._lack(path)):
                yield obstacle

    def _lack(self, path: str) -> Obstacle | None:
        """Return why a missing file is nobody's fault, if it is not."""
        file = Path(os.path.normpath(self._view / path))
        for top in (self._view, self._root):
            if file.is_relative_to(top):
                return self._lack_in_checkout(file.relative_to(top), deployed=path.startswith(str(self._view)))
        if file.is_relative_to(self._runtime.sandbox.home):
            shown = f"~/{file.relative_to(self._runtime.sandbox.home)}"
            return Obstacle("missing", f"it needs {shown}, which is not on this machine", subject=shown)
        in_scratch = file.is_relative_to(self._view.parent)
        if file.is_relative_to(gettempdir()) if in_scratch else self._runtime.sandbox.is_in_private_tmp(str(file)):
            return self.left_unwritten
        reason = f"it needs {path}, which is not on this machine"
        return Obstacle("missing", reason, "map its folder under deploy-paths", f"the file {path}")

    def _lack_in_checkout(self, file: Path, *, deployed: bool) -> Obstacle | None:
        """Beside its code folders, a deployment has volumes that hold more than the checkout does."""
        settings = self._runtime.settings
        in_code_folder = any(map(file.is_relative_to, (*settings.deploy_paths.values(), *settings.dag_folders)))
        is_code = file.suffix in _CODE and (self._root / file.parts[0]).exists()
        on_volume = deployed and not (in_code_folder or is_code)
        if on_volume or self._ignored.match_file(file):
            reason = f"it needs {file}, which neither the repository nor an earlier task supplies"
            return Obstacle("missing", reason, subject=f"the file {file}")
        return None if is_code else self.left_unwritten

    @cached_property
    def _ignored(self) -> Any:
        from pathspec import GitIgnoreSpec

        file = self._root / ".gitignore"
        return GitIgnoreSpec.from_lines(file.read_text(errors="replace").splitlines() if file.is_file() else [])

    def _hear(self, path: str, listed: bool) -> None:
        if not is_guarded() or len(self._misses) >= _MAX_MISSES:
            return
        if not listed:
            self._misses[path] = None
        # Libraries probe for many files that they do not need.
        if self._runtime.code.relative(caller(*_FILE_HELPERS).f_code.co_filename):
            # Judging a path looks at files too.
            with unguarded():
                self._note_miss(path, listed)

    def _note_miss(self, path: str, listed: bool) -> None:
        if not (obstacle := self._lack(f"{path}/*" if listed else path)):
            return
        if not listed or all(entry.name.startswith(".") for entry in Path(path).iterdir()):
            self._note(obstacle, "refused")
        elif obstacle is self.left_unwritten:
            # The folder may lack some of its files.
            self._note(obstacle, "rows")


def _names(message: str, path: str) -> bool:
    return path in message and re.search(rf"(?<![\w./-]){re.escape(path)}(?![\w/-]|\.\w)", message) is not None
