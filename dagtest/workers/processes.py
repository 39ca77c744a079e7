"""Measuring and ending a process together with those that it started."""

from contextlib import suppress

import psutil


def kill_tree(pid: int) -> None:
    """A process group would not do: BashOperator gives each command a session of its own."""
    for process in _tree(pid):
        with suppress(psutil.Error):
            process.kill()


def resident_mb(pid: int, with_children: bool) -> float:
    total = 0
    with suppress(psutil.Error):
        for process in _tree(pid) if with_children else [psutil.Process(pid)]:
            total += process.memory_info().rss
    return total / 2**20


def _tree(pid: int) -> list[psutil.Process]:
    try:
        process = psutil.Process(pid)
        return [process, *process.children(recursive=True)]
    except psutil.Error:
        return []
