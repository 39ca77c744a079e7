"""What a task may change for its whole process, which the next task must not find."""

import csv
import decimal
import locale
import logging
import os
import signal
import socket
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from functools import cache
from pathlib import Path
from typing import Any

import wrapt

from dagtest.airflow.logs import set_root_level
from dagtest.airflow.patches import Patches

_pandas_defaults: dict[str, Any] = {}


def keep_process_state(patches: Patches) -> None:
    patches.environ({})
    patches.callback(os.chdir, Path.cwd())
    patches.set(sys, "argv", sys.argv[:1])
    root = logging.getLogger()
    patches.callback(set_root_level, root.level)
    patches.set(root, "handlers", list(root.handlers))
    _keep_signals(patches)


@contextmanager
def library_settings() -> Iterator[None]:
    """Put back the options that libraries keep for the whole process."""
    with Patches() as patches:
        patches.enter_context(decimal.localcontext())
        patches.enter_context(warnings.catch_warnings())
        patches.callback(socket.setdefaulttimeout, socket.getdefaulttimeout())
        patches.callback(sys.setrecursionlimit, sys.getrecursionlimit())
        patches.callback(csv.field_size_limit, csv.field_size_limit())
        patches.callback(locale.setlocale, locale.LC_ALL, locale.setlocale(locale.LC_ALL))
        patches.callback(sys.path.__setitem__, slice(None), list(sys.path))
        patches.callback(logging.disable, logging.root.manager.disable)
        if "pandas" not in sys.modules:
            _await_pandas()
        patches.callback(_restore_pandas, _pandas_options())
        yield


@cache
def _await_pandas() -> None:
    wrapt.register_post_import_hook(lambda _: _pandas_defaults.update(_pandas_options()), "pandas")


def _pandas_options() -> dict[str, Any]:
    pandas = sys.modules.get("pandas")
    return deepcopy(pandas.options.d) if pandas and hasattr(pandas, "options") else {}


def _restore_pandas(saved: dict[str, Any]) -> None:
    """If the task was the first to import pandas, its options go back to those that the import left."""
    saved = saved or _pandas_defaults
    if (current := _pandas_options()) != saved:
        now = _flattened(current)
        for name, value in _flattened(saved).items():
            if now.get(name) != value:
                sys.modules["pandas"].set_option(name, value)


def _flattened(options: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in options.items():
        flat |= _flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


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
