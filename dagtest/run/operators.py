"""Operators whose work lies where no fake reaches."""

import sys
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement

from dagtest.airflow.mapping import base_named, operator_class
from dagtest.airflow.patches import Patches
from dagtest.airflow.state import NotRun

# These would otherwise fail on a missing configuration file or server, which says nothing useful.
_OUTSIDE = {
    "KubernetesPodOperator": "it starts a Kubernetes pod",
    "DockerOperator": "it starts a Docker container",
    "EmailOperator": "it sends an e-mail",
    "HITLOperator": "it waits for a person's answer",
    "SubDagOperator": "it runs a SubDAG, which dagtest does not support",
}
# Goes before a function that runs in another Python. Airflow 3 reports an error there without its source lines.
_PRELUDE = """\
import atexit as _atexit, sys as _sys, time as _time, traceback as _traceback
_time.sleep = lambda seconds, sleep=_time.sleep: sleep(min(seconds, 0.001))
@_atexit.register
def _print_traceback():
    if hasattr(_sys, "last_value") and _sys.excepthook is not _sys.__excepthook__:
        _traceback.print_last()
"""


def adapt_operator(task: Any, patches: Patches, note: Callable[[str], None]) -> None:
    if base_named(task, "_BasePythonVirtualenvOperator"):
        patches.wrap(operator_class(task), "get_python_source", lambda source, operator: _PRELUDE + source(operator))
    if base := base_named(task, *_OUTSIDE):
        reason = _OUTSIDE[base.__name__]

        def execute(*_: Any, **__: Any) -> None:
            raise NotRun(reason)

        # Subclasses prepare their pods with calls of their own, so theirs is the method to replace.
        patches.set(operator_class(task), "execute", execute)
    elif base := base_named(task, "PythonVirtualenvOperator"):
        patches.set(base, "execute_callable", lambda operator: _run_here(operator, note))
    elif base := base_named(task, "ExternalPythonOperator"):
        patches.wrap(base, "execute_callable", _run_external)


def _run_here(operator: Any, note: Callable[[str], None]) -> Any:
    """Nothing can be downloaded, so the function runs in a new process of this Python, if that has what it needs."""
    wanted = str(operator.python_version or sys.version_info.major)
    if not f"{sys.version.split()[0]}.".startswith(f"{wanted}."):
        raise NotRun(f"its virtualenv needs Python {wanted}")
    lines = (line.partition("#")[0].strip() for text in operator.requirements for line in str(text).splitlines())
    if lacking := [line for line in lines if line and not line.startswith("--") and not _is_installed(line)]:
        raise NotRun(f"its virtualenv needs {', '.join(lacking)}; install that beside Airflow, or stub the task")
    note("ran with the packages installed here, in place of a new virtualenv")
    return operator._execute_python_callable_in_subprocess(Path(sys.executable))


def _run_external(execute: Callable[[Any], Any], operator: Any) -> Any:
    if not Path(operator.python).exists():
        raise NotRun(f"it starts {operator.python}, which is not installed here")
    return execute(operator)


def _is_installed(line: str) -> bool:
    try:
        requirement = Requirement(line)
        if requirement.marker and not requirement.marker.evaluate():
            return True
        return requirement.specifier.contains(metadata.version(requirement.name), prereleases=True)
    except (InvalidRequirement, metadata.PackageNotFoundError):
        return False
