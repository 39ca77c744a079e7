"""Airflow gives each task a process of its own. Ours share one, so what a task changes in it is put back."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dagtest.engine.patches import Patches


def keep_process_state(patches: Patches) -> None:
    patches.environ({})
    patches.callback(os.chdir, Path.cwd())
    patches.set(sys, "argv", sys.argv[:1])
    root = logging.getLogger()
    patches.callback(root.setLevel, root.level)
    patches.set(root, "handlers", list(root.handlers))
    _keep_signals(patches)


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
