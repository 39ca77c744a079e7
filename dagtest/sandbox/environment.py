"""The environment variables that a repository's code sees."""

import os
import shutil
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

# Yielding for a moment keeps a polling loop from spinning.
_SLEEP = "#!/bin/sh\nexec {real} 0.001\n"


def allow_listed(real: Mapping[str, str], layout: Layout) -> dict[str, str]:
    """The harmless part of the real environment, pointed at throwaway folders."""
    kept = {name: value for name, value in real.items() if name in _KEPT or name.startswith(_KEPT_PREFIXES)}
    path = [str(layout.bin), str(Path(sys.executable).parent), real.get("PATH", os.defpath)]
    return kept | {
        "AIRFLOW_HOME": str(layout.airflow_home),
        "HOME": str(layout.home),
        "PATH": os.pathsep.join(path),
        "TMPDIR": str(layout.tmp),
        CACHE_VARIABLE: str(layout.cache),
    }


def install_sleep(layout: Layout) -> None:
    script = layout.bin / "sleep"
    script.write_text(_SLEEP.format(real=shutil.which("sleep", path=os.defpath) or "true"))
    script.chmod(0o755)
