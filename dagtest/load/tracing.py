"""Has Bash and Python, when a task starts them, write down which command failed and which exception ended them."""

import builtins
import json
import os
import shlex
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

_TRACE_VARIABLE = "DAGTEST_TRACE"
_MAX_COMMANDS = 2000
_RECORD, _FIELD = "\x1e", "\x1f"
# Before each command, and at the end, Bash tells the exit codes of the pipeline before it. `$_` must be passed last.
_BASH = f"""\
_dagtest_count=0
_dagtest_note() {{
  if [ $((_dagtest_count += 1)) -le {_MAX_COMMANDS} ]; then
    printf '\\036bash\\037%s\\037%s\\037%s' "$1" "$PWD" "$2" >> "${_TRACE_VARIABLE}"
  else
    trap - DEBUG
  fi
  return 0
}}
set -T
trap '{{ _dagtest_note "${{PIPESTATUS[*]-0}}" "" "$_"; }} 2> /dev/null' EXIT
trap '{{ _dagtest_note "${{PIPESTATUS[*]-0}}" "$BASH_COMMAND" "$_"; }} 2> /dev/null' DEBUG
"""
_PYTHON = f"""\
import atexit, os, sys


@atexit.register
def _note(path=os.environ.get("{_TRACE_VARIABLE}")):
    error = getattr(sys, "last_value", None)
    if error is not None and path:
        import json, traceback

        told = {{name: getattr(error, name, None) for name in ("name", "filename")}}
        told["kinds"] = [kind.__name__ for kind in type(error).__mro__]
        told["frames"] = [list(frame) for frame in traceback.extract_tb(error.__traceback__)]
        told["message"] = str(error)
        with open(path, "a") as trace:
            trace.write("\\036python\\037" + json.dumps(told, default=str))
"""


@dataclass
class Command:
    text: str
    """As it was written, with its variables and redirections."""
    folder: str
    status: int = 0


@dataclass
class ProgramCrash:
    """The exception that ended a Python program."""

    error: BaseException
    frames: list[list[Any]]
    """The file, line, function and source of each, deepest last."""


@dataclass
class Trace:
    commands: list[Command] = field(default_factory=list)
    crash: ProgramCrash | None = None
    is_of_bash: bool = False
    stubs: list[str] = field(default_factory=list)


def traced(environment: Mapping[str, str], folder: Path, trace: Path, stubs: Mapping[str, object]) -> dict[str, str]:
    """A program's environment, with the start-up files that make it write to `trace`."""
    if not (folder / "bash").exists():
        folder.mkdir(exist_ok=True)
        (folder / "sitecustomize.py").write_text(_PYTHON)
        (folder / "bash").write_text(_BASH)
    path = os.pathsep.join(filter(None, (str(folder), os.fspath(environment.get("PYTHONPATH", "")))))
    if stubs:
        searched = environment.get("PATH", os.defpath)
        environment = {**environment, "PATH": f"{_write_stubs(folder / 'stubs', stubs)}{os.pathsep}{searched}"}
    return {"BASH_ENV": str(folder / "bash"), **environment, "PYTHONPATH": path, _TRACE_VARIABLE: str(trace)}


def read_trace(file: Path, exit_code: int) -> Trace:
    trace = Trace()
    for record in file.read_text(errors="replace").split(_RECORD)[1:] if file.exists() else ():
        kind, *fields = record.split(_FIELD, 3)
        if kind == "python":
            trace.crash = _crash(json.loads(fields[0]))
        elif kind == "stub":
            trace.stubs += fields
        elif len(fields) == 3:
            trace.is_of_bash = True
            _add(trace.commands, *fields)
    if trace.commands and exit_code:
        # What came after the last note is unknown, if the script ran long or set its own traps.
        is_cut = len(trace.commands) >= _MAX_COMMANDS
        for command in trace.commands if is_cut else trace.commands[-1:]:
            command.status = command.status or exit_code
    return trace


def _write_stubs(folder: Path, stubs: Mapping[str, object]) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, value in stubs.items():
        printed = "" if value in (None, True) else value if isinstance(value, str) else json.dumps(value)
        note = f"printf '\\036stub\\037%s' {shlex.quote(name)} >> \"${_TRACE_VARIABLE}\""
        script = folder / Path(name).name
        script.write_text(f"#!/bin/sh\n{note}\nprintf '%s\\n' {shlex.quote(printed)}\n")
        script.chmod(0o755)
    return folder


def _add(commands: list[Command], statuses: str, folder: str, text: str) -> None:
    for command, status in zip(reversed(commands), reversed(statuses.split()), strict=False):
        command.status = command.status or int(status)
    if text and "_dagtest_" not in text:
        commands.append(Command(text, folder))


def _crash(told: dict[str, Any]) -> ProgramCrash:
    base = next(getattr(builtins, kind) for kind in told["kinds"] if hasattr(builtins, kind))
    kind: Any = base if base.__name__ == told["kinds"][0] else type(told["kinds"][0], (base,), {})
    # Some exceptions need more arguments than a message, and KeyError would quote it again.
    kind = type(kind.__name__, (Exception,), {}) if issubclass(kind, UnicodeError | KeyError) else kind
    error = kind.__new__(kind)
    error.args = (told["message"],)
    if isinstance(error, ImportError):
        error.name = told["name"]
    return ProgramCrash(error, told["frames"])
