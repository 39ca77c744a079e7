"""Puts the repository's XCom backend in place."""

import sys
from importlib import import_module

from dagtest.airflow.adapter import Adapter
from dagtest.airflow.boot import option_variable
from dagtest.airflow.patches import Patches
from dagtest.model.errors import UsageError
from dagtest.model.settings import Environment, Settings

_OPTION = "core.xcom_backend"


def install_xcom_backend(settings: Settings, env: Environment, adapter: Adapter, patches: Patches) -> None:
    """Airflow binds its backend to the name `XCom` when it is imported, which is before any of the user's code is."""
    name = env.environ.get(option_variable(_OPTION)) or settings.airflow.get(_OPTION)
    if not name:
        return
    # A virtualenv task's interpreter imports Airflow anew, and looks for the backend in the plugins folder too.
    options = {_OPTION: name, "core.plugins_folder": settings.path(settings.plugins_folder).absolute()}
    patches.environ({option_variable(option): str(value) for option, value in options.items()})
    home = import_module(adapter.xcom_module)
    try:
        backend = home.resolve_xcom_backend()
    except Exception as error:
        raise UsageError(f"the XCom backend {name} cannot be loaded: {error.__context__ or error}") from error
    for module_name, module in list(sys.modules.items()):
        bound = getattr(module, "__dict__", {}).get("XCom") if module_name.startswith("airflow.") else None
        if isinstance(bound, type) and issubclass(bound, home.BaseXCom):
            patches.set(module, "XCom", backend)
