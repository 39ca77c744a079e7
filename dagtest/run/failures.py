"""Airflow says little more of a failed program than that it failed. The cause is in the task's log."""

import inspect
import re
from typing import Any

from dagtest.airflow.mapping import base_named, python_callable
from dagtest.model.findings import Location
from dagtest.model.runs import Failure
from dagtest.verdict.frames import UserCode

_EXIT_CODE = re.compile(r"The command returned a non-zero exit code (-?\d+)")
_OUTPUT = re.compile(r"^Output:\n(.*)\nCommand exited with return code", re.MULTILINE | re.DOTALL)
_SCRIPT_FRAME = re.compile(r'File "[^"]*/script\.py", line \d+, in (\w+)\n\s*(.+)')
_EXCEPTION = re.compile(r"^(?:\w+\.)*([A-Z]\w*(?:Error|Exception))(?:: (.*))?$", re.MULTILINE)
_MAX_QUOTED = 200


def add_cause_from_log(failure: Failure, task: Any, log: str, code: UserCode) -> None:
    if base_named(task, "_BasePythonVirtualenvOperator"):
        _trace_function(failure, task, log, code)
    elif (exit_code := _EXIT_CODE.search(failure.message)) and (output := _OUTPUT.search(log.partition("\nTry 1 ")[0])):
        last_line = output[1].strip().rpartition("\n")[2][:_MAX_QUOTED]
        failure.message = f"the command exited with code {exit_code[1]}, after printing: {last_line}"


def _trace_function(failure: Failure, task: Any, log: str, code: UserCode) -> None:
    """The other process runs a copy of the function, so the line is found by its text."""
    frames, raised = _SCRIPT_FRAME.findall(log), _EXCEPTION.findall(log)
    function = python_callable(task)
    path = code.relative(inspect.getsourcefile(inspect.unwrap(function)) or "")
    if not (frames and raised and path):
        return
    failure.type, failure.message = raised[-1]
    lines, first = inspect.getsourcelines(function)
    numbers = {line.partition(" #")[0].strip(): number for number, line in enumerate(lines, start=first)}
    failure.location = Location(path, numbers.get(frames[-1][1].partition(" #")[0].strip(), first))
