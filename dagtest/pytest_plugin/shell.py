"""Tells the environment variables of the user's shell, which may hold credentials, from those that tests set."""

import os
from collections.abc import Mapping
from contextlib import AbstractContextManager

import pytest

SHELL = pytest.StashKey[dict[str, str]]()
PRESET = pytest.StashKey[dict[str, str]]()
"""What dagtest itself has set for the whole run."""
WORKER_KEY = "dagtest_shell"


def shell_environ(config: pytest.Config) -> dict[str, str]:
    """An xdist worker inherits what the controller's conftest has set, so the controller tells it."""
    return getattr(config, "workerinput", {}).get(WORKER_KEY, config.stash[SHELL])


def set_since_start(config: pytest.Config) -> dict[str, str]:
    return dict(os.environ.items() - shell_environ(config).items() - config.stash.get(PRESET, {}).items())


def replaced_environ(variables: Mapping[str, str]) -> AbstractContextManager[object]:
    from unittest.mock import patch

    return patch.dict(os.environ, variables, clear=True)
