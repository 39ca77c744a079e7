"""Airflow as one environment of the repository sees it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import msgspec

from dagtest.airflow import shortcuts
from dagtest.airflow.boot import airflow_environ, boot, use_folders
from dagtest.airflow.loaded import Loaded
from dagtest.airflow.logs import Logs
from dagtest.airflow.patches import Patches
from dagtest.airflow.secrets import Lookup, Secrets
from dagtest.fakes import Fakes
from dagtest.load.deploy import DeployPaths
from dagtest.load.environ import watch_environ
from dagtest.load.modules import UserModules
from dagtest.model.settings import Environment, Settings
from dagtest.sandbox import Sandbox
from dagtest.verdict.frames import UserCode


@dataclass
class Imports:
    """What the repository's code has done so far in one environment."""

    options: dict[str, str]
    modules: dict[str, ModuleType] = field(default_factory=dict)
    """Its modules, while another environment's are in `sys.modules`."""
    environ: dict[str, str] = field(default_factory=dict)
    """The environment variables that it set while being imported, which its tasks expect to find."""
    files: dict[str, Loaded] = field(default_factory=dict)
    lookups: dict[int, Lookup] = field(default_factory=dict)
    """Those of all its files, each once, by identity."""


class Runtime:
    """Airflow is patched only inside `active`, since under pytest the process is the user's own."""

    def __init__(self, settings: Settings, fakes: Fakes, sandbox: Sandbox) -> None:
        self.settings, self.fakes, self.sandbox = settings, fakes, sandbox
        fakes.stage.legacy_sql = settings.bigquery_legacy_sql
        root = Path(settings.root).absolute()
        home = Path(sandbox.environment()["AIRFLOW_HOME"])
        self.adapter = boot(settings, home)
        self.dag_folders = [Path(os.path.normpath(root / folder)) for folder in settings.dag_folders]
        self.plugins_folder = root / settings.plugins_folder
        roots = [Path(os.path.normpath(root / folder)) for folder in settings.import_roots]
        # Airflow puts them last, so that a DAG file named email.py hides nothing.
        sys.path += [str(folder) for folder in roots if str(folder) not in sys.path]
        self.code = UserCode(root, [*self.dag_folders, *roots], sandbox.workdir)
        self.modules = UserModules(self.code)
        self.deploy_paths = DeployPaths(settings, sandbox.workdir, home)
        sandbox.set_aliases(self.deploy_paths.local)
        self._logs = Logs()
        self._imports: dict[bytes, Imports] = {}
        self._secrets: list[Secrets] = []
        # The default environment keeps the modules that the user's tests import and patch.
        self._current = self.imports(settings.environment())

    @property
    def secrets(self) -> Secrets:
        return self._secrets[-1]

    def imports(self, env: Environment) -> Imports:
        key = msgspec.json.encode(env)
        if key not in self._imports:
            self._imports[key] = Imports(airflow_environ(self.settings, env.environ))
        return self._imports[key]

    def forget(self) -> None:
        self.modules.forget()
        for imports in self._imports.values():
            for kept in (imports.modules, imports.environ, imports.files, imports.lookups):
                kept.clear()

    @contextmanager
    def active(self, env: Environment, *, make_up: bool = False) -> Iterator[Secrets]:
        """Give Airflow this environment's options, Variables, Connections and modules. It may be nested."""
        imports = self.imports(env)
        with Patches() as patches:
            outermost = not self._secrets
            self._secrets.append(Secrets(env, self.fakes, self.code.stack, make_up))
            patches.callback(self._secrets.pop)
            if outermost:
                self._install(patches)
            if outermost or imports is not self._current:
                patches.environ(imports.options | imports.environ)
            if imports is not self._current:
                patches.callback(self._switch, self._current)
                self._switch(imports)
            yield self.secrets

    def supplied_connection(self, conn_id: str, env: Environment) -> dict[str, Any] | None:
        with self.active(env) as secrets:
            return secrets.supplied_connection(conn_id)

    def _install(self, patches: Patches) -> None:
        self.adapter.install(patches, lambda: self.secrets)
        watch_environ(patches, self.code, lambda: self.secrets)
        shortcuts.while_active(patches)
        self._logs.install(patches)
        self.deploy_paths.install(patches)
        use_folders(patches, self.dag_folders[0], self.plugins_folder)

    def _switch(self, imports: Imports) -> None:
        self._current.modules = self.modules.swap(imports.modules)
        self._current = imports
