"""Finds which of the names that dagtest relies on are gone from the installed libraries."""

from contextlib import suppress
from importlib import import_module
from pkgutil import walk_packages

import dagtest.airflow
from dagtest.airflow.private import Private
from dagtest.model.errors import MissingTargetError
from dagtest.repo.installation import airflow_version
from dagtest.sandbox import patches


def check_names() -> None:
    """Import every library that dagtest patches or reads. Raise one MissingTargetError for all that is gone."""
    other_line = "dagtest.airflow.v2" if airflow_version() >= (3, 0) else "dagtest.airflow.v3"
    for module in walk_packages(dagtest.airflow.__path__, "dagtest.airflow."):
        if not module.name.startswith(other_line):
            import_module(module.name)
    for target, optional in list(patches.registered.items()):
        if not optional:
            # A library that is not installed needs no patch.
            with suppress(ImportError):
                import_module(target.partition(":")[0])
    gone: list[str] = []
    for check in (patches.require_targets, *(name.check for name in Private.declared)):
        try:
            check()
        except MissingTargetError as error:
            gone += error.targets
    if gone:
        raise MissingTargetError(*gone)
