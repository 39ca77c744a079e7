"""Imports Airflow, with the repository's options and nothing that reaches outside."""

import gc
import logging
import sys
import warnings
from collections.abc import Mapping
from fnmatch import fnmatch
from pathlib import Path

from dagtest.airflow import shortcuts
from dagtest.airflow.adapter import Adapter
from dagtest.airflow.logs import discard_output
from dagtest.airflow.patches import Patches
from dagtest.model.settings import Settings
from dagtest.repo.installation import airflow_version

_FORCED = {
    "core.dagbag_import_timeout": "0",
    "core.fernet_key": "",
    "core.lazy_load_plugins": "True",
    "logging.logging_level": "INFO",
    "logging.remote_logging": "False",
    "secrets.backend": "",
    "secrets.use_cache": "False",
    "workers.secrets_backend": "",
}

# Options for the deployment's own services. The XCom backend is the user's code, so each run installs it instead.
_WITHHELD = (
    "core.dags_folder",
    "core.plugins_folder",
    "core.sql_alchemy_*",
    "core.xcom_backend",
    "database.*",
    "lineage.*",
    "logging.*",
    "metrics.*",
    "openlineage.*",
    "secrets.*",
    "sentry.*",
    "traces.*",
)


def option_variable(option: str) -> str:
    section, _, key = option.rpartition(".")
    return f"AIRFLOW__{section.replace('.', '_')}__{key}".upper()


def airflow_environ(settings: Settings, environ: Mapping[str, str]) -> dict[str, str]:
    """Return an environment's variables together with Airflow's options, less those that we must control."""
    options = {"core.load_examples": False, **settings.airflow}
    wanted = {option_variable(option): str(value) for option, value in options.items()} | dict(environ)
    withheld = ["AIRFLOW_HOME", "AIRFLOW_CONFIG", *map(option_variable, _WITHHELD)]
    return {
        **{name: value for name, value in wanted.items() if not any(fnmatch(name, glob) for glob in withheld)},
        **{option_variable(option): value for option, value in _FORCED.items()},
        "AIRFLOW__CORE__DAGS_FOLDER": str(settings.path(settings.dag_folders[0]).absolute()),
        "AIRFLOW__OPENLINEAGE__DISABLED": "True",
    }


def boot(settings: Settings, home: Path) -> Adapter:
    """Import Airflow, unless the process already has, and return the adapter for its line."""
    major, _ = airflow_version()
    with Patches() as patches:
        patches.environ({**airflow_environ(settings, {}), "AIRFLOW_HOME": str(home)})
        patches.enter_context(warnings.catch_warnings(record=True))
        discard_output(patches)
        if gc.isenabled():
            gc.disable()
            patches.callback(gc.enable)
            # Or the first collection would walk all that the import made.
            patches.callback(gc.freeze)
        if "airflow" not in sys.modules:
            shortcuts.while_importing(patches, major)
            _import_airflow(patches)
            shortcuts.after_importing()
        _leave_own_home()
        if major == 2:
            from dagtest.airflow.v2.adapter import Airflow2

            return Airflow2()
        from dagtest.airflow.v3.adapter import Airflow3

        return Airflow3()


def use_folders(patches: Patches, dags: Path, plugins: Path) -> None:
    for module in filter(None, map(sys.modules.get, ("airflow.settings", "airflow.sdk.settings"))):
        patches.set(module, "DAGS_FOLDER", str(dags))
        patches.set(module, "PLUGINS_FOLDER", str(plugins))


def _import_airflow(patches: Patches) -> None:
    root = logging.getLogger()
    patches.callback(root.setLevel, root.level)
    patches.set(root, "handlers", [])
    patches.set(sys, "excepthook", sys.excepthook)
    # Airflow's own switch for starting with no database engine.
    patches.environ({"_AIRFLOW_SKIP_DB_TESTS": "true"})
    # Keeps the repository's airflow_local_settings out until its errors can be reported.
    patches.set(sys, "path", [entry for entry in sys.path if not Path(entry, "airflow_local_settings.py").exists()])
    import airflow  # noqa: F401


def _leave_own_home() -> None:
    """Take Airflow's folders off `sys.path`. If it was imported before us, they are in the user's real home."""
    from airflow import settings

    folders = {str(Path(settings.AIRFLOW_HOME, "config")), settings.PLUGINS_FOLDER, settings.DAGS_FOLDER}
    sys.path[:] = [entry for entry in sys.path if entry not in folders]
