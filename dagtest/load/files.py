"""Tells the missing files that only a deployment has from those that the repository or an earlier task owes."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from tempfile import gettempdir
from traceback import walk_tb
from typing import Any, TypeGuard

from jinja2 import TemplateNotFound

from dagtest.airflow.patches import Patches
from dagtest.load.runtime import Runtime
from dagtest.sandbox.guard import is_guarded, unguarded
from dagtest.verdict.frames import caller, causes
from dagtest.verdict.wants import Want

_FILE_HELPERS = ("dagtest", "genericpath", "glob", "os", "pathlib", "posixpath", "shutil", "wrapt")
_CODE = (".py", ".sh", ".sql")
_MAX_MISSES = 1000
_PATH = r"""['"]?(?<![\w./~-])(/[^\s:'"]+)['"]?"""
_BEFORE_PATH = "No such file or directory:|does not exist:|Can not find the cwd:|that match the pattern"
_AFTER_PATH = r"(?::|\. Detail:) (?:\[[Ee]rrno 2\] )?No such file"
_COMPLAINTS = re.compile(rf"{_PATH}{_AFTER_PATH}|(?:{_BEFORE_PATH}) (?:file:)?{_PATH}")


class FileWatch:
    """Notes the files that code looks for in vain, for as long as its patches last."""

    def __init__(self, runtime: Runtime, patches: Patches) -> None:
        self._runtime = runtime
        self._root, self._view = runtime.code.root, runtime.sandbox.workdir
        self._misses: dict[str, None] = {}
        self.wants: list[Want] = []
        """What the user's code looked for itself. Libraries probe for many files that they do not need."""
        patches.set(runtime.deploy_paths, "listener", self._hear)

    def excuses(self, error: BaseException, text: str) -> Iterator[str]:
        """Yield a reason for each of the deployment's files that the error or the log complains of."""
        for cause in causes(error):
            if _is_from_popen(cause):
                yield from self.program_excuses([str(cause.filename)])
        if isinstance(error, TemplateNotFound):
            named = [path for path in self._misses if path.endswith(f"/{error.name}")]
        else:
            named = [path for path in self._misses if _names(str(error), path)]
        named += [first or second for first, second in _COMPLAINTS.findall(text)]
        yield from filter(None, map(self._excuse, named))

    def program_excuses(self, programs: Iterable[str]) -> Iterator[str]:
        for program in programs:
            if "/" not in program or self._excuse(program):
                yield f"it starts {program}, which is not installed here"

    def _excuse(self, path: str) -> str | None:
        """Return why a missing file is nobody's fault, if it is not."""
        file = Path(os.path.normpath(self._view / path))
        for top in (self._view, self._root):
            if file.is_relative_to(top):
                return self._excuse_in_checkout(file.relative_to(top), deployed=path.startswith(str(self._view)))
        if file.is_relative_to(self._runtime.sandbox.home):
            return f"it needs ~/{file.relative_to(self._runtime.sandbox.home)}, which is not on this machine"
        in_scratch = file.is_relative_to(self._view.parent)
        if file.is_relative_to(gettempdir() if in_scratch else "/tmp"):
            return None
        return f"it needs {path}, which is not on this machine; map its folder under deploy-paths"

    def _excuse_in_checkout(self, file: Path, *, deployed: bool) -> str | None:
        """Beside its code folders, a deployment has volumes that hold more than the checkout does."""
        in_code_folder = any(map(file.is_relative_to, self._runtime.settings.deploy_paths.values()))
        is_code = file.suffix in _CODE and (self._root / file.parts[0]).exists()
        on_volume = deployed and not (in_code_folder or is_code)
        if on_volume or self._ignored.match_file(file):
            return f"it needs {file}, which neither the repository nor an earlier task supplies"
        return None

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
        if self._runtime.code.relative(caller(*_FILE_HELPERS).f_code.co_filename):
            # Judging a path looks at files too.
            with unguarded():
                self._note_want(path, listed)

    def _note_want(self, path: str, listed: bool) -> None:
        if listed and any(not entry.name.startswith(".") for entry in Path(path).iterdir()):
            return
        if reason := self._excuse(f"{path}/*" if listed else path):
            self.wants.append(Want(path, reason, self._runtime.code.stack(), "blank"))


def _is_from_popen(error: BaseException) -> TypeGuard[FileNotFoundError]:
    functions = (frame.f_code.co_name for frame, _ in walk_tb(error.__traceback__))
    return isinstance(error, FileNotFoundError) and "_execute_child" in functions


def _names(message: str, path: str) -> bool:
    return path in message and re.search(rf"(?<![\w./-]){re.escape(path)}(?![\w/-]|\.\w)", message) is not None
