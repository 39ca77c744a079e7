"""The per-user folder for what is costly to build and the same for every repository."""

import os
from pathlib import Path

import platformdirs

CACHE_VARIABLE = "DAGTEST_CACHE_DIR"


def user_cache_dir() -> Path:
    """The sandbox replaces HOME, so it passes this folder on in the variable."""
    return Path(os.environ.get(CACHE_VARIABLE) or platformdirs.user_cache_dir("dagtest")).absolute()
