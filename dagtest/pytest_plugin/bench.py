"""The fakes, the sandbox and the engine that the tests of one repository share."""

import gc
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import pytest
import wrapt

from dagtest.airflow.boot import airflow_environ
from dagtest.fakes import Fakes
from dagtest.model.errors import UsageError
from dagtest.model.settings import Environment, Settings
from dagtest.pytest_plugin.masking import mask_reports
from dagtest.pytest_plugin.offline import offline
from dagtest.pytest_plugin.shell import replaced_environ, set_since_start, shell_environ
from dagtest.repo.discovery import discover
from dagtest.repo.installation import airflow_version
from dagtest.repo.root import find_root
from dagtest.repo.settings import settings_at
from dagtest.sandbox import Sandbox
from dagtest.workers.bytecode import bytecode_environ

if TYPE_CHECKING:
    from dagtest.load.session import AirflowSession

Result = TypeVar("Result")

_BENCHES = pytest.StashKey[dict[Path, "Bench"]]()
_LOADED_ROOT = pytest.StashKey[str]()
_THROWAWAY = ("HOME", "AIRFLOW_HOME")


def bench_for(config: pytest.Config, test_file: Path, temporary: Path) -> "Bench":
    """Return the bench of the repository that holds a test. Outside any, pytest's root folder stands in.

    Its tasks may write below `temporary`, which holds each test's `tmp_path`.
    """
    benches = config.stash.setdefault(_BENCHES, {})
    if test_file.parent not in benches:
        root, file = find_root(test_file)
        is_repository = bool(file) or (root / "dags").is_dir()
        root = root if is_repository else config.rootpath
        if root not in benches:
            bare = Settings(root=str(root), environments=[Environment()])
            benches[root] = Bench(config, settings_at(root, file) if is_repository else bare, is_repository, temporary)
        benches[test_file.parent] = benches[root]
    return benches[test_file.parent]


@contextmanager
def _keeping_bytecode() -> Iterator[None]:
    """Where Airflow was installed with no bytecode, share the workers' own: the sandbox cannot write any beside it."""
    with pytest.MonkeyPatch.context() as patch:
        if prefix := bytecode_environ().get("PYTHONPYCACHEPREFIX"):
            patch.setattr(sys, "pycache_prefix", prefix)
            patch.setattr(sys, "dont_write_bytecode", False)
        yield


@contextmanager
def _quiet(config: pytest.Config) -> Iterator[None]:
    """A failure shows the task's own log, so pytest's report gets none. `caplog` still does."""
    with pytest.MonkeyPatch.context() as patch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if plugin := config.pluginmanager.get_plugin("logging-plugin"):
            patch.setattr(plugin.report_handler, "filters", [lambda _: False])
        yield


class Bench:
    def __init__(self, config: pytest.Config, settings: Settings, is_repository: bool, temporary: Path) -> None:
        self.config, self.settings, self.is_repository = config, settings, is_repository
        mask_reports(config, settings)
        scratch = Path(tempfile.mkdtemp(prefix="dagtest-"))
        config.add_cleanup(partial(shutil.rmtree, scratch, ignore_errors=True))
        with replaced_environ(shell_environ(config)):
            self.sandbox = Sandbox(scratch, Path(settings.root), [temporary])
        self.fakes = Fakes(settings.path(settings.fixtures), settings.real_databases, settings.fixtures)
        self.fakes.stage.settings = settings
        config.add_cleanup(self.fakes.close)
        self._throwaway = {name: self.sandbox.environment()[name] for name in _THROWAWAY}
        self._chosen: dict[str, str] = {}
        """The variables that conftest files and other fixtures have set."""
        self.variables: dict[str, str | None] = {}
        """The Airflow Variables that the test and its runs have set. A deleted one is None."""
        self._at_setup: dict[str, str] = {}
        self._set_by_files: dict[str, dict[str, str]] = {}
        self._awaiting_airflow: ExitStack | None = None
        wrapt.register_post_import_hook(self._connect_hooks, "airflow")

    @cached_property
    def files(self) -> list[str]:
        return discover(self.settings, airflow_version()[0]).candidates if self.is_repository else []

    @cached_property
    def _session(self) -> "AirflowSession":
        from dagtest.load.session import AirflowSession

        with _keeping_bytecode():
            session = AirflowSession(self.settings, self.fakes, self.sandbox, self.files)
        # Airflow's objects last as long as the process, and each collection would walk them all again.
        gc.freeze()
        return session

    def reset(self) -> None:
        self.fakes.reset()
        self.sandbox.clear()
        self.variables.clear()

    @contextmanager
    def serving(self) -> Iterator[None]:
        """For one test: fresh fakes that clients and hooks reach, and neither credentials nor other machines."""
        chosen = set_since_start(self.config)
        local = {name: os.environ[name] for name in ("PATH", "TMPDIR") if name in os.environ}
        variables = self.sandbox.environment() | local | self._variables(self.settings.environment(), chosen)
        with ExitStack() as stack:
            stack.enter_context(replaced_environ(variables))
            stack.enter_context(self.fakes.connected())
            stack.enter_context(offline())
            self.reset()
            self._at_setup = dict(os.environ)
            # The fakes have displaced those that would lead a client elsewhere, such as AWS_PROFILE.
            self._chosen = dict(chosen.items() & self._at_setup.items())
            # Airflow takes seconds to import, so a test that never does is spared.
            self._awaiting_airflow = stack
            stack.callback(setattr, self, "_awaiting_airflow", None)
            if "airflow" in sys.modules:
                self._connect_hooks()
            yield

    def parse(self, function: Callable[["AirflowSession"], Result], env: Environment) -> Result:
        """Load files in the sandbox. Each is parsed once, so the variables that one test has set stay out."""
        kept = self._set_by_files.setdefault(env.name, {})

        def parse(session: "AirflowSession") -> Result:
            before = os.environ.copy()
            result = function(session)
            kept.update(os.environ.items() - before.items())
            return result

        return self._call(parse, env, {})

    def call(self, function: Callable[["AirflowSession"], Result], env: Environment) -> Result:
        """Run the repository's code in the sandbox, with the variables that the test has set."""
        return self._call(function, env, dict(os.environ.items() - self._at_setup.items()))

    def _call(self, function: Callable[["AirflowSession"], Result], env: Environment, own: dict[str, str]) -> Result:
        root = self.config.stash.setdefault(_LOADED_ROOT, self.settings.root)
        if root != self.settings.root:
            raise UsageError(f"this pytest run has loaded the DAGs of {root}; run pytest once for each repository")
        self._connect_hooks()
        variables = self._variables(env, self._chosen | self._set_by_files.get(env.name, {}) | own)
        entered = self.sandbox.entered(variables | self.fakes.environment())
        with offline(False), _keeping_bytecode(), entered, _quiet(self.config):
            return self.sandbox.call(partial(function, self._session), self.fakes.ports)

    def _variables(self, env: Environment, chosen: dict[str, str]) -> dict[str, str]:
        return airflow_environ(self.settings, env.environ | chosen) | self._throwaway

    def _connect_hooks(self, _airflow: Any = None) -> None:
        """Let hooks and Variables work in the test's own code, until it ends."""
        stack, self._awaiting_airflow = self._awaiting_airflow, None
        if stack is not None:
            filters, variables = list(warnings.filters), dict(os.environ)
            secrets: Any = stack.enter_context(self._session.active(self.settings.environment()))
            secrets.changed = self.variables
            # The engine has just silenced warnings, and put the environment's variables over the test's.
            warnings.filters[:] = filters  # type: ignore[index]
            os.environ.update(variables)
