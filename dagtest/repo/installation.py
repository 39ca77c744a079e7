"""Which Airflow is installed, found without importing it."""

import re
import sys
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path

from dagtest.model.errors import UsageError

SUPPORTED = ((2, 10), (2, 11), (3, 0), (3, 1), (3, 2), (3, 3), (3, 4))

_VERSION = re.compile(r"""^__version__ = ["']([^"']+)["']""", re.MULTILINE)


@cache
def installed_airflow() -> str | None:
    """Return the version of the Airflow that `import airflow` would find."""
    # importlib.metadata takes longer to import than a whole warm check may spend here.
    spec = PathFinder.find_spec("airflow")
    match = spec and spec.origin and _VERSION.search(Path(spec.origin).read_text(encoding="utf-8"))
    return match[1] if match else None


def airflow_version() -> tuple[int, int]:
    """Return the major and minor version of Airflow, or raise UsageError if dagtest cannot work with it."""
    version = installed_airflow()
    if version is None:
        raise UsageError(
            f"Airflow is not installed for {sys.executable}; install dagtest into the environment that holds "
            "your Airflow, or run `pip install apache-airflow`"
        )
    major, minor = map(int, re.findall(r"\d+", version)[:2])
    if (major, minor) not in SUPPORTED:
        supported = ", ".join(f"{line}.{release}" for line, release in SUPPORTED)
        raise UsageError(f"Airflow {version} is not supported; dagtest works with Airflow {supported}")
    return major, minor
