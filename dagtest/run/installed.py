"""Recognises the errors that mean that a package or a program is not installed here."""

import re
import sys

from dagtest.model.errors import MissingExtraError

_NAMESPACES = ("airflow.providers.", "azure.", "google.", "snowflake.")
_NO_COMMAND = re.compile(
    r"(?<![^\s:])([^\s:]+): (?:command )?not found$|^(?:/usr/bin/)?env: .([\w.-]+).: No such file", re.MULTILINE
)
_NO_MODULE = re.compile(r"^(?:ModuleNotFoundError|\S*python[\d.]*): No module named '?([\w.]+)", re.MULTILINE)
_NO_NAME = re.compile(r"cannot import name '(\w+)' from '([\w.]+)'")
_NO_HOOK = re.compile(r'Unknown hook type "(\w+)"')
_NO_PLUGIN = re.compile(r"Can't load plugin: sqlalchemy\.dialects:(?!postgres$)([\w.]+)")
_ASKS_TO_INSTALL = re.compile(r"install|optional dependency", re.IGNORECASE)


def missing_package(error: BaseException) -> str | None:
    """Return what to install, if that is what an error asks for."""
    message = str(error)
    if isinstance(error, MissingExtraError):
        return message
    if type(error).__name__ == "AirflowOptionalProviderFeatureException":
        return f"it needs an optional part of a provider ({message}); install that"
    if match := _NO_HOOK.match(message):
        return f"it needs the provider of {match[1]} connections; install it beside Airflow"
    if match := _NO_PLUGIN.match(message):
        return f"it needs SQLAlchemy's {match[1]} dialect; install it beside Airflow"
    if not isinstance(error, ImportError):
        return None
    if isinstance(error, ModuleNotFoundError) and error.name:
        return _missing_module(error.name)
    if match := _NO_NAME.match(message):
        is_namespace = getattr(sys.modules.get(match[2]), "__file__", None) is None
        return _missing_module(f"{match[2]}.{match[1]}") if is_namespace else None
    if _ASKS_TO_INSTALL.search(message):
        return f"it needs an optional package ({message.splitlines()[0].rstrip('.')}); install that beside Airflow"
    return None


def packages_missing_in(log: str) -> list[str]:
    """Return what to install for the Python programs that wrote this log."""
    return list(filter(None, map(_missing_module, _NO_MODULE.findall(log))))


def commands_missing_in(log: str) -> list[str]:
    return [first or second for first, second in _NO_COMMAND.findall(log)]


def _missing_module(name: str) -> str | None:
    # Outside the shared namespaces, a dotted name means that its package is here and lacks the module.
    if "." in name and not name.startswith(_NAMESPACES):
        return None
    return f"it imports {name}, which is not installed here; install it beside Airflow"
