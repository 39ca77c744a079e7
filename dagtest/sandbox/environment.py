"""The environment variables that a repository's code sees."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path

from dagtest.repo.cachedir import CACHE_VARIABLE
from dagtest.sandbox.layout import Layout

_KEPT = {
    "COLUMNS", "CONDA_PREFIX", "DYLD_LIBRARY_PATH", "JAVA_HOME", "LANG", "LANGUAGE", "LD_LIBRARY_PATH", "LINES",
    "LOGNAME", "NO_COLOR", "PYENV_ROOT", "PYENV_VERSION", "PYTEST_CURRENT_TEST", "TERM", "TZ", "TZDIR", "USER",
    "VIRTUAL_ENV",
}  # fmt: skip
_KEPT_PREFIXES = ("COV_CORE_", "COVERAGE_", "DAGTEST_", "LC_", "PYTHON")


def is_kept(name: str) -> bool:
    return name in _KEPT or name.startswith(_KEPT_PREFIXES)


def allow_listed(real: Mapping[str, str], layout: Layout) -> dict[str, str]:
    """The harmless part of the real environment, pointed at throwaway folders."""
    kept = {name: value for name, value in real.items() if is_kept(name)}
    path = [str(layout.bin), str(Path(sys.executable).parent), real.get("PATH", os.defpath)]
    return kept | {
        "AIRFLOW_HOME": str(layout.airflow_home),
        "HOME": str(layout.home),
        "PATH": os.pathsep.join(path),
        "TMPDIR": str(layout.tmp),
        # With no proxy variable at all, urllib asks macOS for the system's settings, which crashes a forked process.
        "no_proxy": "*",
        CACHE_VARIABLE: str(layout.cache),
    }
