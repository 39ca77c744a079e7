"""Puts the repository's XCom backend in place."""

import sys
from importlib import import_module

from dagtest.airflow.boot import option_variable
from dagtest.airflow.patches import Patches
from dagtest.load.runtime import Runtime
from dagtest.model.errors import UsageError
from dagtest.model.settings import Environment

_OPTION = "core.xcom_backend"


def install_xcom_backend(runtime: Runtime, env: Environment, patches: Patches) -> None:
    """Airflow binds its backend to the name `XCom` when it is imported, which is before any of the user's code is."""
    name = env.environ.get(option_variable(_OPTION)) or runtime.settings.airflow.get(_OPTION)
    if not name:
        return
    # A virtualenv task's interpreter imports Airflow anew, and looks for the backend in the plugins folder too.
    options = {_OPTION: name, "core.plugins_folder": runtime.plugins_folder}
    patches.environ({option_variable(option): str(value) for option, value in options.items()})
    home = import_module(runtime.adapter.xcom_module)
    try:
        with runtime.sandbox.watch():
            backend = home.resolve_xcom_backend()
    except Exception as error:
        raise UsageError(f"the XCom backend {name} cannot be loaded: {error.__context__ or error}") from error
    for module_name, module in list(sys.modules.items()):
        bound = getattr(module, "__dict__", {}).get("XCom") if module_name.startswith("airflow.") else None
        if isinstance(bound, type) and issubclass(bound, home.BaseXCom):
            patches.set(module, "XCom", backend)
