"""Prepares a pytest run in a DAG repository, before any conftest file can import Airflow."""

import shutil
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import ModuleType

import pytest

from dagtest.airflow.boot import airflow_environ
from dagtest.model.errors import UsageError
from dagtest.model.settings import Settings
from dagtest.pytest_plugin.collection import Collection
from dagtest.pytest_plugin.fixtures import service_fixtures
from dagtest.pytest_plugin.masking import mask_reports
from dagtest.pytest_plugin.metadata import created_on_first_use
from dagtest.pytest_plugin.repository import Repository
from dagtest.pytest_plugin.shell import PRESET, replaced_environ, set_since_start, shell_environ
from dagtest.pytest_plugin.summary import SummaryPlugin
from dagtest.repo.root import find_root
from dagtest.repo.settings import settings_at
from dagtest.services import added_services


def activate(config: pytest.Config, starts: Sequence[Path], asked: bool) -> None:
    try:
        found = list(map(find_root, starts))
        configured = {root: file for root, file in found if file}
        if len(configured) > 1:
            raise UsageError(f"run pytest once for each of {' and '.join(map(str, configured))}")
        if configured or asked:
            settings = settings_at(*next(iter(configured.items()), found[0]))
            mask_reports(config, settings)
            _set_up_airflow(config, settings)
            config.pluginmanager.register(Collection(Repository(config, settings)), "dagtest-collection")
            config.pluginmanager.register(SummaryPlugin(), "dagtest-summary")
            added = ModuleType("dagtest-services")
            vars(added).update(service_fixtures(added_services()))
            config.pluginmanager.register(added)
    except UsageError as error:
        raise pytest.UsageError(f"dagtest: {error}") from None


def _set_up_airflow(config: pytest.Config, settings: Settings) -> None:
    """Give the user's own `import airflow` a throwaway home, and the default environment's Variables and imports."""
    exits = ExitStack()
    config.add_cleanup(exits.close)
    home = tempfile.mkdtemp(prefix="dagtest-airflow-")
    exits.callback(partial(shutil.rmtree, home, ignore_errors=True))
    env, chosen = settings.environment(), set_since_start(config)
    config.stash[PRESET] = preset = {
        **airflow_environ(settings, env.environ),
        **{f"AIRFLOW_VAR_{key.upper()}": value for key, value in env.variables.items()},
        "AIRFLOW_HOME": home,
        "AIRFLOW__CORE__PLUGINS_FOLDER": str(settings.path(settings.plugins_folder)),
    }
    shell = airflow_environ(settings, shell_environ(config))
    exits.enter_context(replaced_environ(shell | preset | chosen))
    # The repository's options may name its own modules, which that process could not import.
    unconfigured = {name: value for name, value in shell.items() if not name.startswith("AIRFLOW")}
    exits.enter_context(created_on_first_use(unconfigured | {"AIRFLOW_HOME": home}))
    exits.callback(sys.path.__setitem__, slice(None), list(sys.path))
    sys.path += [folder for root in settings.import_roots if (folder := str(settings.path(root))) not in sys.path]
