"""Watches a piece of the user's code, to tell its own faults from what a dry run lacks."""

import re
from collections.abc import Iterator
from pathlib import Path
from tempfile import gettempdir

from dagtest.engine.dryrun.limits import Programs
from dagtest.engine.dryrun.state import NotRun, Run
from dagtest.engine.frames import causes, is_plain_mistake
from dagtest.engine.patches import Patches
from dagtest.engine.runtime import Runtime
from dagtest.model.errors import MissingExtraError
from dagtest.sandbox.symptoms import blocked_in

_NO_COMMAND = re.compile(
    r"(?<![^\s:])([^\s:]+): (?:command )?not found$|^(?:/usr/bin/)?env: .([\w.-]+).: No such file", re.MULTILINE
)
_NO_HOOK = re.compile(r'Unknown hook type "(\w+)"')
_NO_FILE = re.compile(
    r"""(?<![\w./~-])(/[^\s:'"]+)['"]?: (?:\[Errno 2\] )?No such file"""
    r"""|No such file or directory: ['"](/[^'"]+)"""
)


class Observation:
    """Lasts as long as its patches do."""

    def __init__(self, runtime: Runtime, run: Run, patches: Patches, remedy: str) -> None:
        self._runtime, self._run, self._remedy = runtime, run, remedy
        self.activity = patches.enter_context(runtime.fakes.task())
        self.blocked = patches.enter_context(runtime.sandbox.watch())
        self.programs = Programs()
        self.programs.install(patches)
        patches.set(runtime.secrets, "lookups", [])
        patches.set(run.conf, "required", [])
        patches.set(run.conf, "optional", [])
        self._lookups = runtime.secrets.lookups

    def excuse(self, error: BaseException | None, log: str = "") -> str | None:
        """Return why the code counts as not run, with the remedy, or None if its outcome stands."""
        if self.blocked:
            return self.with_remedy(self.blocked[0])
        if error is None:
            return None
        if absent := next(filter(None, map(_not_installed, causes(error))), None):
            return absent
        if is_plain_mistake(error):
            return None
        return next(self._excuses(error, f"{error}\n{log}"), None)

    def with_remedy(self, reason: str) -> str:
        return reason if "; " in reason or not self._remedy else f"{reason}; {self._remedy}"

    def _excuses(self, error: BaseException, text: str) -> Iterator[str]:
        settings, run = self._runtime.settings, self._run
        stops = [str(cause) for cause in causes(error) if isinstance(cause, NotRun)]
        yield from (self.with_remedy(gap) for gap in (*self.activity.gaps, *stops))
        for lookup in self._lookups:
            if lookup.explains(error):
                alternative = f", or {self._remedy}" if lookup.kind == "Connection" and self._remedy else ""
                yield lookup.reason(settings.fixtures) + alternative
        yield from map(self.with_remedy, blocked_in(text))
        programs = [*self.programs.not_found, *(first or second for first, second in _NO_COMMAND.findall(text))]
        for program in programs if self.programs.not_found or self.programs.started else ():
            if "/" not in program or self._is_elsewhere(program):
                yield self.with_remedy(f"it starts {program}, which is not installed here")
        for path in (first or second for first, second in _NO_FILE.findall(text)):
            if self._is_elsewhere(path):
                yield f"it needs {path}, which is not on this machine; map its folder under deploy-paths"
        # A run that another DAG triggered has all the conf that it will ever get.
        if run.parent is None:
            lacks_conf = run.plan.kind == "manual" and not run.conf
            for key in run.conf.required + (run.conf.optional if lacks_conf else []):
                yield f"""needs the conf key {key!r}; pass it with --conf '{{"{key}": ...}}'"""
        for name in run.guessed:
            yield f"it fails with a made-up value for the Param {name!r}; give the Param examples, or pass --conf"
        yield from (lookup.reason(settings.fixtures) for lookup in run.loaded.lookups if lookup.explains(error))
        if run.absent and "No such file" in text:
            yield "it needs a file that an upstream task may write; add --with-upstream"

    def _is_elsewhere(self, path: str) -> bool:
        """Tell whether a path is one that neither the repository nor an earlier task should have supplied."""
        runtime = self._runtime
        ours = (runtime.code.root, runtime.sandbox.workdir, gettempdir(), "/tmp")
        return path.startswith("/") and not any(Path(runtime.local_path(path)).is_relative_to(top) for top in ours)


def _not_installed(error: BaseException) -> str | None:
    if isinstance(error, MissingExtraError):
        return str(error)
    if type(error).__name__ == "AirflowOptionalProviderFeatureException":
        return f"it needs an optional part of a provider ({error}); install that"
    if match := _NO_HOOK.match(str(error)):
        return f"it needs the provider of {match[1]} connections; install it beside Airflow"
    name = (error.name or "") if isinstance(error, ModuleNotFoundError) else ""
    # A dotted name means that its package is here, and lacks the module.
    if name and ("." not in name or name.startswith(("airflow.providers.", "google.", "azure."))):
        return f"it imports {name}, which is not installed here; install it beside Airflow"
    return None
