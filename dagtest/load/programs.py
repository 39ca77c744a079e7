"""The programs that the user's code starts: ending them, and recording why they failed."""

import os
import re
import signal
import subprocess
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from dagtest.airflow.patches import Patches
from dagtest.load.commands import NOT_FOUND, obstacles_of, opaque_program, program_of, unset_variables
from dagtest.load.files import FileWatch
from dagtest.load.runtime import Runtime
from dagtest.load.tracing import Command, ProgramCrash, Trace, read_trace, traced
from dagtest.model.obstacles import Obstacle
from dagtest.sandbox.checks.programs import child_environment
from dagtest.sandbox.guard import unguarded
from dagtest.verdict.events import Effect, Event
from dagtest.verdict.exceptions import missing_environment_variable
from dagtest.verdict.frames import caller, causes

_PLUMBING = ("subprocess", "wrapt", "dagtest.airflow", "dagtest.load", "dagtest.sandbox", "dagtest.fakes.seams")
_STARTED = Obstacle("unconfirmed", "it starts a program")


@dataclass
class _Started:
    process: "subprocess.Popen[Any]"
    command: Command
    environment: Mapping[str, str]
    trace: Path
    place: Event


class Programs:
    def __init__(
        self, runtime: Runtime, patches: Patches, files: FileWatch, here: Callable[[Obstacle, Effect], Event]
    ) -> None:
        self._code, self._files, self._here = runtime.code, files, here
        self._folder = runtime.sandbox.home.with_name("traces")
        self._started: list[_Started] = []
        self._absent: list[Event] = []
        self._groups: list[int] = []
        self.stubs: Mapping[str, object] = {}
        """The programs that are not to be started, each with what it prints instead."""
        patches.wrap(subprocess.Popen, "__init__", self._start)
        patches.callback(self._clean_up)

    def running(self) -> bool:
        return any(each.process.poll() is None for each in self._started)

    def kill(self) -> None:
        while self._groups:
            with suppress(OSError):
                os.killpg(self._groups.pop(), signal.SIGKILL)
        for each in self._started:
            each.process.kill()

    def events(self) -> Iterator[Event]:
        yield from self._absent
        for each in self._started:
            trace = self._trace(each)
            for command in (command for command in trace.commands if command.status):
                if not (self._own_crash(trace) and program_of(command).rpartition("/")[2].startswith("python")):
                    # A script goes on after a program that is not installed, with its work undone.
                    effect: Effect = "blocked" if command.status == NOT_FOUND else "refused"
                    obstacles = obstacles_of(command, self._files)
                    yield from (replace(each.place, obstacle=one, effect=effect) for one in obstacles)
            if each.process.returncode:
                yield from (replace(each.place, obstacle=one) for one in self._lacks(each, trace))

    def stubs_used(self) -> list[str]:
        traces = map(self._trace, self._started if self.stubs else ())
        return list(dict.fromkeys(name for trace in traces for name in trace.stubs))

    def crash(self) -> ProgramCrash | None:
        """The exception in the repository's own Python that ended the last program to fail."""
        failed = [each for each in self._started if each.process.returncode]
        return self._own_crash(self._trace(failed[-1])) if failed else None

    def cause_of(self, error: BaseException) -> BaseException:
        """An exit code says little, so take the exception behind it where there is one."""
        is_exit_code = not self._code.frames(error) or any(
            isinstance(cause, subprocess.CalledProcessError) for cause in causes(error)
        )
        if is_exit_code and (crash := self.crash()):
            crash.error.__context__ = error
            return crash.error
        return error

    def _lacks(self, started: _Started, trace: Trace) -> Iterator[Obstacle]:
        yield from unset_variables(trace.commands, started.environment)
        if crash := self._own_crash(trace):
            file, _, function, _ = crash.frames[-1]
            if function == "__getitem__" and Path(file).stem in ("os", "<frozen os>"):
                yield missing_environment_variable(str(crash.error).strip("'"))
            elif "None" in str(crash.error) and any("env" in (source or "") for *_, source in crash.frames):
                yield opaque_program("python")

    def _own_crash(self, trace: Trace) -> ProgramCrash | None:
        files = [file for file, *_ in trace.crash.frames] if trace.crash else []
        scripts = (file for file in files if not file.startswith("<frozen") and "/lib/python" not in file)
        return trace.crash if any("/bin/" not in file for file in scripts) or (trace.crash and not files) else None

    def _trace(self, started: _Started) -> Trace:
        code = started.process.returncode or 0
        with unguarded():
            trace = read_trace(started.trace, code)
        if code and not trace.is_of_bash:
            # Any other shell tells nothing, so each command of its script may be the one that failed.
            texts = re.split(r"[;&|\n]+", started.command.text)
            trace.commands = [Command(text, started.command.folder, code) for text in texts if text.strip()]
        return trace

    def _start(self, start: Callable[..., None], process: "subprocess.Popen[Any]", *args: Any, **options: Any) -> None:
        environment = child_environment(args, options)
        if environment is None or _is_called_by_a_fake():
            return start(process, *args, **options)
        trace = self._folder / str(id(process))
        with unguarded():
            options["env"] = traced(environment, self._folder, trace, self.stubs)
        try:
            start(process, *args, **options)
        except FileNotFoundError as error:
            if error.filename != options.get("cwd"):
                self._absent += [self._here(one, "refused") for one in self._files.absent_program(str(error.filename))]
            raise
        command = Command(_text(process.args), os.fsdecode(options.get("cwd") or Path.cwd()))
        self._started.append(_Started(process, command, environment, trace, self._here(_STARTED, "refused")))
        # BashOperator's shell leads a group of its own, which holds what it leaves in the background.
        with suppress(OSError):
            if os.getpgid(process.pid) == process.pid:
                self._groups.append(process.pid)
        return None

    def _clean_up(self) -> None:
        self.kill()
        with unguarded():
            for each in self._started:
                each.trace.unlink(missing_ok=True)


def _text(arguments: Any) -> str:
    if isinstance(arguments, str | bytes | os.PathLike):
        return os.fsdecode(arguments)
    given = list(map(os.fsdecode, arguments))
    is_script = given[1:2] == ["-c"] and Path(given[0]).name in ("sh", "bash")
    return given[2] if is_script else " ".join(re.sub(r"[\s;&|'\"]", "_", word) for word in given)


def _is_called_by_a_fake() -> bool:
    return caller(*_PLUMBING).f_globals.get("__name__", "").startswith("dagtest.fakes")
