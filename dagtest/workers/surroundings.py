"""What a worker takes from the command that starts it."""

import os

from msgspec.structs import replace

from dagtest.model.settings import Settings

PER_COMMAND = ("COLUMNS", "CONDA_PREFIX", "LINES", "NO_COLOR", "PATH", "PYTEST_CURRENT_TEST", "TERM", "VIRTUAL_ENV")
"""Variables that differ between a terminal, a hook and an editor, and that a worker can be given at any time."""


def per_command_environ() -> dict[str, str]:
    return {name: os.environ[name] for name in PER_COMMAND if name in os.environ}


def worker_settings(settings: Settings) -> Settings:
    """The settings less those that change no worker's result: where the root is, and how rules are applied."""
    return replace(settings, root="", select=[], ignore=[], severity={}, external_dags=[], rule_files=[], daemon=False)
