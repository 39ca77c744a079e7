"""Makes the deployment's absolute folders, such as /opt/airflow/dags, lead to the checkout."""

import builtins
import glob
import io
import os
import pathlib
import re
import subprocess
import sys
from collections.abc import Callable, Mapping
from pkgutil import get_importer
from typing import Any

from dagtest.engine.patches import Patches

_OS_FUNCTIONS = ("open", "stat", "lstat", "access", "listdir", "scandir", "chdir")


class DeployPaths:
    def __init__(self, folders: Mapping[str, str]) -> None:
        self._folders = {deployed.rstrip("/"): local for deployed, local in folders.items()}
        self._prefixes = tuple(self._folders)
        longest_first = "|".join(map(re.escape, sorted(self._folders, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<![\w./-])({longest_first})(?![\w.-])")

    def local(self, path: Any) -> Any:
        """Return the checkout's path for a deployed one, and anything else as it is."""
        text = os.fspath(path) if isinstance(path, os.PathLike) else path
        if isinstance(text, str) and text.startswith(self._prefixes) and (match := self._pattern.match(text)):
            return self._folders[match[0]] + text[match.end() :]
        return path

    def install(self, patches: Patches) -> None:
        if not self._folders:
            return
        functions = [(builtins, "open"), (io, "open"), *((os, name) for name in _OS_FUNCTIONS)]
        # pathlib keeps references of its own in Python 3.10, and for globbing in 3.13.
        for holder in filter(None, (getattr(pathlib, "_normal_accessor", None), getattr(glob, "_StringGlobber", None))):
            functions += [(holder, name) for name in _OS_FUNCTIONS if hasattr(holder, name)]
        for owner, name in functions:
            patches.wrap(owner, name, self._redirect)
        patches.wrap(subprocess.Popen, "__init__", self._start)
        patches.set(sys, "path_hooks", [self._finder, *sys.path_hooks])

    def _redirect(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return function(*map(self.local, args[:1]), *args[1:], **kwargs)

    def _start(self, start: Callable[..., None], process: object, args: Any, *rest: Any, **options: Any) -> None:
        command = [self._in_text(word) for word in args] if isinstance(args, list | tuple) else self._in_text(args)
        if "cwd" in options:
            options["cwd"] = self.local(options["cwd"])
        start(process, command, *rest, **options)

    def _in_text(self, word: Any) -> Any:
        if isinstance(word, str):
            return self._pattern.sub(lambda match: self._folders[match[0]], word)
        return self.local(word)

    def _finder(self, entry: str) -> object:
        local = self.local(entry)
        if local == entry or (finder := get_importer(local)) is None:
            raise ImportError(entry)
        return finder
