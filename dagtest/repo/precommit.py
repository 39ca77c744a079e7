"""What pre-commit wants checked when it runs the hook. In CI it does so with nothing staged."""

import os
from contextlib import suppress
from pathlib import Path

from dagtest.repo import git

_WHOLE_FILES = {"-a", "--all-files", "--files"}


def requested_change(root: Path) -> git.Change | None:
    """The change that `--staged` stands for. None means the whole repository, as it is on disk."""
    if "PRE_COMMIT" not in os.environ:
        return git.staged_change(root)
    if (start := os.environ.get("PRE_COMMIT_FROM_REF")) and (end := os.environ.get("PRE_COMMIT_TO_REF")):
        return git.change_between(root, start, end)
    change = git.staged_change(root)
    is_commit = "GIT_INDEX_FILE" in os.environ
    return change if is_commit or (change.paths and not _was_given_files()) else None


def _was_given_files() -> bool:
    """pre-commit tells a hook of `--from-ref`, but `--all-files` shows only on its own command line."""
    import psutil

    with suppress(psutil.Error):
        for process in psutil.Process().parents():
            words = process.cmdline()
            if any(Path(word).name in ("pre-commit", "pre_commit", "prek") for word in words):
                return not _WHOLE_FILES.isdisjoint(words)
    return False
