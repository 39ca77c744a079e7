"""The repository's additions to Airflow itself: local settings, cluster policies and plugins."""

import sys
from importlib.util import find_spec
from pathlib import Path

from airflow import plugins_manager, settings

from dagtest.repo.installation import airflow_version

# Airflow 2 and 3.1 keep what plugins gave in these globals; later versions use cached functions.
_PLUGIN_GLOBALS = ("plugins", "macros_modules", "timetable_classes", "global_operator_extra_links")


def customise(plugins_folder: Path) -> None:
    """Import `airflow_local_settings` and the plugins, replacing any that the process had before."""
    policies = getattr(settings, "POLICY_PLUGIN_MANAGER", None) or settings.get_policy_plugin_manager()
    for plugin in policies.get_plugins():
        if type(plugin).__name__ == "AirflowLocalSettingsPolicy":
            policies.unregister(plugin)
    if find_spec("airflow_local_settings"):
        settings.import_local_settings()
    if plugins_folder.is_dir():
        _load_plugins()


def _load_plugins() -> None:
    for module in filter(None, (plugins_manager, sys.modules.get("airflow.sdk.plugins_manager"))):
        for name, value in list(vars(module).items()):
            if name in _PLUGIN_GLOBALS:
                setattr(module, name, None)
            elif name == "loaded_plugins":
                value.clear()
            elif hasattr(value, "cache_clear") and value.__module__ == module.__name__:
                value.cache_clear()
    plugins_manager.ensure_plugins_loaded()
    if airflow_version() >= (3, 0) and find_spec("airflow.sdk.plugins_manager"):
        from airflow.sdk.plugins_manager import integrate_macros_plugins

        # The task SDK loads the plugins for itself, and would otherwise do so in each fork.
        integrate_macros_plugins()
