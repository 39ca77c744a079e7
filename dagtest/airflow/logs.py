"""Collects what Airflow and the user's code log and print, so that none of it reaches the screen."""

import io
import logging
import sys
import warnings
from collections.abc import MutableMapping
from contextlib import suppress
from typing import Any, TextIO

from dagtest.airflow.patches import Patches

# Airflow 2's own remarks on each task would bury what the task logs.
_RUNNER = "airflow/models/taskinstance.py"


class Logs(logging.Handler):
    """Writes log records to `sys.stdout`, in order with what is printed. Whoever wants them redirects that."""

    def install(self, patches: Patches) -> None:
        root = logging.getLogger()
        patches.callback(set_root_level, root.level)
        set_root_level(logging.INFO)
        patches.set(root, "handlers", [self])
        for name in ("airflow.task", "airflow.processor"):
            patches.set(logging.getLogger(name), "handlers", [])
            patches.set(logging.getLogger(name), "propagate", True)
        if structlog := sys.modules.get("structlog"):
            # Loggers keep the list that they were first used with, so it is changed in place.
            processors = structlog.get_config()["processors"]
            processors.insert(0, self._structured)
            patches.callback(processors.remove, self._structured)
        patches.enter_context(warnings.catch_warnings())
        warnings.simplefilter("ignore")

    def emit(self, record: logging.LogRecord) -> None:
        if record.pathname.endswith(_RUNNER):
            return
        try:
            message = record.getMessage()
        except (TypeError, ValueError):
            message = f"{record.msg} {record.args}"
        self._write(record.levelname, message)

    def _structured(self, logger: object, level: str, event: MutableMapping[str, Any]) -> Any:
        if level != "debug":
            self._write(level.upper(), str(event.get("event")))
        raise sys.modules["structlog"].DropEvent

    def _write(self, level: str, message: str) -> None:
        # The user's code may have closed it.
        with suppress(ValueError):
            sys.stdout.write(f"{message}\n" if level == "INFO" else f"{level}: {message}\n")


def set_root_level(level: int) -> None:
    """Setting a level takes a walk over all of the process's loggers, even if it changes nothing."""
    if logging.root.level != level:
        logging.root.setLevel(level)


class _Sink(io.BytesIO):
    def write(self, data: Any) -> int:
        return len(data)


def discard_output(patches: Patches) -> TextIO:
    sink = io.TextIOWrapper(_Sink(), encoding="utf-8", errors="replace")
    patches.set(sys, "stdout", sink)
    patches.set(sys, "stderr", sink)
    return sink
