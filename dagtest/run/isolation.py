"""Airflow gives each task a process of its own. Ours share one, so what a task changes in it is put back."""

import inspect
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from dagtest.airflow.logs import set_root_level
from dagtest.airflow.mapping import python_callable
from dagtest.airflow.patches import Patches
from dagtest.load.modules import UserModules


def keep_process_state(patches: Patches) -> None:
    patches.environ({})
    patches.callback(os.chdir, Path.cwd())
    patches.set(sys, "argv", sys.argv[:1])
    root = logging.getLogger()
    patches.callback(set_root_level, root.level)
    patches.set(root, "handlers", list(root.handlers))
    _keep_signals(patches)


def keep_task_globals(task: Any, module: ModuleType | None, modules: UserModules, patches: Patches) -> None:
    """Undo what a task does to its DAG file's variables. Other modules keep theirs, for tests to look at."""
    function = python_callable(task)
    if module is None or not inspect.isfunction(function) or function.__globals__ is not vars(module):
        return
    values = [value for name, value in vars(module).items() if not name.startswith("__")]
    for cell in function.__closure__ or ():
        with suppress(ValueError):
            values.append(cell.cell_contents)
            patches.callback(setattr, cell, "cell_contents", cell.cell_contents)
    helpers = [sys.modules[name] for name in modules.names() - {module.__name__}]
    imported = {id(value) for helper in helpers for value in vars(helper).values()}
    for container in (vars(module), *values):
        if type(container) in (dict, list, set) and id(container) not in imported:
            patches.callback(_refill, container, container.copy())


def _refill(container: Any, saved: Any) -> None:
    if isinstance(container, list):
        container[:] = saved
    else:
        container.clear()
        container.update(saved)


def _keep_signals(patches: Patches) -> None:
    def set_handler(original: Callable[..., Any], number: int, handler: Any) -> Any:
        # Airflow's runners take over SIGTERM, which only the main thread may do, and which must still end us.
        if number == signal.SIGTERM or threading.current_thread() is not threading.main_thread():
            return signal.getsignal(number)
        previous = original(number, handler)
        patches.callback(original, number, previous)
        return previous

    def set_alarm(original: Callable[[int], int], seconds: int) -> int:
        if threading.current_thread() is not threading.main_thread():
            return 0
        patches.callback(original, 0)
        return original(seconds)

    patches.wrap(signal, "signal", set_handler)
    patches.wrap(signal, "alarm", set_alarm)
