"""Leads the deployment's absolute folders, such as /opt/airflow, to the sandbox's writable view of the checkout."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from pkgutil import get_importer
from typing import Any

from dagtest.airflow.patches import Patches
from dagtest.model.settings import Settings
from dagtest.repo.deployment import DEPLOYMENT_HOMES
from dagtest.sandbox.redirect import path_functions

FileListener = Callable[[str, bool], None]
"""Hears of a path that does not exist (False), or of a folder that was listed (True)."""

_VOLUMES = ("data", "logs")
"""Deployments have these folders, though git keeps no empty ones."""
_LISTING = ("listdir", "scandir")
_HOME_VARIABLE = re.compile(r"\$(?:AIRFLOW_HOME\b|\{AIRFLOW_HOME\})")


class DeployPaths:
    def __init__(self, settings: Settings, view: Path, airflow_home: Path) -> None:
        self._root, self._view = Path(settings.root).absolute(), view
        dags = Path(os.path.normpath(self._root / settings.dag_folders[0]))
        home = dags.parent if dags.name == "dags" and self._root in dags.parents else self._root
        self._home = self._in_view(home)
        beside = {path.name for path in home.iterdir() if path.is_dir()} - {"logs"}
        # Where such a home exists, it may hold the checkout or Python itself.
        self._folders = {deployed: self._home for deployed in DEPLOYMENT_HOMES if not Path(deployed).exists()}
        self._folders |= {str(airflow_home / name): f"{self._home}/{name}" for name in (*beside, "data")}
        for deployed, local in settings.deploy_paths.items():
            self._folders[deployed.rstrip("/")] = self._in_view(Path(os.path.normpath(self._root / local)))
        self._prefixes = tuple(sorted(self._folders, key=len, reverse=True))
        self._pattern = re.compile(rf"(?<![\w./-])({'|'.join(map(re.escape, self._prefixes))})(?![\w.-])")
        self.listener: FileListener | None = None

    def install(self, patches: Patches) -> None:
        for owner, name, paths in [*path_functions(), (shutil, "rmtree", 1)]:
            patches.wrap(owner, name, self._redirecting(paths, lists=name in _LISTING))
        patches.wrap(subprocess.Popen, "__init__", self._start)
        patches.wrap(os, "system", lambda system, command: system(self._in_text(command)))
        patches.set(sys, "path_hooks", [self._finder, *sys.path_hooks])

    def _in_view(self, path: Path) -> str:
        return str(self._view / path.relative_to(self._root) if path.is_relative_to(self._root) else path)

    def local(self, path: Any) -> Any:
        """Return the view's path for a deployed one, and anything else as it is."""
        text = os.fspath(path) if isinstance(path, os.PathLike) else path
        if isinstance(text, str) and text.startswith(self._prefixes) and self._pattern.match(text):
            return self._with_volumes(self._pattern.sub(self._folder, text, count=1))
        return path

    def _folder(self, deployed: re.Match[str]) -> str:
        return self._folders[deployed[0]]

    def _with_volumes(self, text: str) -> str:
        for volume in (f"{self._home}/{name}" for name in _VOLUMES):
            if re.search(rf"{re.escape(volume)}(?![\w.-])", text) and not os.access(volume, os.F_OK):
                Path(volume).mkdir()
        return text

    def _redirecting(self, paths: int, *, lists: bool) -> Callable[..., Any]:
        def call(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
            args = (*map(self.local, args[:paths]), *args[paths:])
            try:
                result = function(*args, **kwargs)
            except FileNotFoundError:
                self._tell(args, listed=False)
                raise
            if lists:
                self._tell(args, listed=True)
            return result

        return call

    def _tell(self, args: tuple[Any, ...], *, listed: bool) -> None:
        if self.listener and args and isinstance(args[0], str | os.PathLike):
            self.listener(os.fsdecode(args[0]), listed)

    def _start(self, start: Callable[..., None], process: object, args: Any, *rest: Any, **options: Any) -> None:
        command = [self._in_text(word) for word in args] if isinstance(args, list | tuple) else self._in_text(args)
        if "cwd" in options:
            options["cwd"] = self.local(options["cwd"])
        start(process, command, *rest, **options)

    def _in_text(self, word: Any) -> Any:
        if not isinstance(word, str):
            return self.local(word)
        return self._with_volumes(self._pattern.sub(self._folder, _HOME_VARIABLE.sub(lambda _: self._home, word)))

    def _finder(self, entry: str) -> object:
        """Modules come from the checkout itself, so that their frames are known as the user's."""
        local = self.local(entry)
        if local == entry or (finder := get_importer(local.replace(str(self._view), str(self._root), 1))) is None:
            raise ImportError(entry)
        return finder
