"""Exceptions that themselves say what is lacking here."""

import errno
import os
import re
import sys
from collections.abc import Iterator

from dagtest.model.errors import MissingExtraError
from dagtest.model.obstacles import Obstacle
from dagtest.verdict.events import NotRun
from dagtest.verdict.incident import Incident

_INSTALL = "install it beside Airflow"
_NAMESPACES = ("airflow.providers.", "azure.", "google.", "snowflake.")
_NO_NAME = re.compile(r"cannot import name '(\w+)' from '([\w.]+)'")
_NO_HOOK = re.compile(r'Unknown hook type "(?!generic")(\w+)"')
_NO_DIALECT = re.compile(r"Can't load plugin: sqlalchemy\.dialects:(?!postgres$)([\w.]+)")
_ASKS_TO_INSTALL = re.compile(r"install|optional dependency", re.IGNORECASE)
_NO_OPTION = re.compile(r"section/key \[(\w+)/(\w+)\] not found")
_ABOUT_ENVIRONMENT = re.compile(r"environment variable|\benv ?var", re.IGNORECASE)
_VARIABLE_NAME = re.compile(r"\b[A-Z][A-Z0-9]*_[A-Z0-9_]+\b")
# The C library's words for what the kernel stopped. Libraries written in C pass them on in their own exceptions.
_NO_NETWORK = re.compile(
    r"Temporary failure in name resolution|Name or service not known|Network is unreachable"
    r"|[Cc]ould(?: not|n't) resolve (?:host|proxy)"
)
_NO_ACCESS = re.compile(r"Read-only file system|(?:\[[Ee]rrno 13\]|\":) Permission denied")


def obstacle_named_by(incident: Incident) -> Obstacle | None:
    for error in reversed(incident.chain):
        if isinstance(error, NotRun):
            return error.obstacle
    return next(_obstacles(incident), None)


def missing_package(error: BaseException) -> Obstacle | None:
    message = str(error)
    if isinstance(error, MissingExtraError):
        return Obstacle("missing", message)
    if type(error).__name__ == "AirflowOptionalProviderFeatureException":
        return _package(f"it needs an optional part of a provider ({message})", message)
    if match := _NO_HOOK.match(message):
        return _package(f"it needs the provider of {match[1]} connections", f"the {match[1]} provider")
    if match := _NO_DIALECT.match(message):
        return _package(f"it needs SQLAlchemy's {match[1]} dialect", f"SQLAlchemy's {match[1]} dialect")
    if not isinstance(error, ImportError):
        return None
    if isinstance(error, ModuleNotFoundError) and error.name:
        return _module(error.name)
    if match := _NO_NAME.match(message):
        is_namespace = getattr(sys.modules.get(match[2]), "__file__", None) is None
        return _module(f"{match[2]}.{match[1]}") if is_namespace else None
    if _ASKS_TO_INSTALL.search(message):
        return _package(f"it needs an optional package ({message.splitlines()[0].rstrip('.')})", None)
    return None


def missing_environment_variable(name: str) -> Obstacle:
    subject = f"the environment variable {name}"
    return Obstacle("missing", f"needs {subject}", "give it under environ or dotenv in the settings", subject)


def _obstacles(incident: Incident) -> Iterator[Obstacle]:
    if incident.is_plain_mistake:
        return
    for error in incident.chain:
        if type(error).__name__ == "AirflowConfigException" and (option := _NO_OPTION.search(str(error))):
            subject = f"the Airflow option {option[1]}.{option[2]}"
            yield Obstacle("missing", f"needs {subject}", "give it under airflow in the settings", subject)
        if isinstance(error, OSError) and error.errno == errno.EXDEV:
            yield Obstacle("unsupported", "it renames a file between /tmp and another folder, which lie apart here")
    # Libraries ask for too many variables to keep a record of.
    if _ABOUT_ENVIRONMENT.search(incident.message):
        names = _VARIABLE_NAME.findall(incident.message)
        yield from (missing_environment_variable(name) for name in names if name not in os.environ)
    if "blocked by dagtest" not in incident.message and not incident.is_own_complaint:
        if _NO_NETWORK.search(incident.message):
            yield Obstacle("outside", "it uses the network", subject="the network")
        if _NO_ACCESS.search(incident.message):
            yield Obstacle("outside", "it needs access to files outside the scratch area")


def _module(name: str) -> Obstacle | None:
    # Outside the shared namespaces, a dotted name means that its package is here and lacks the module.
    if "." in name and not name.startswith(_NAMESPACES):
        return None
    return _package(f"it imports {name}, which is not installed here", f"the package of {name}")


def _package(reason: str, subject: str | None) -> Obstacle:
    return Obstacle("missing", reason, _INSTALL, subject)
