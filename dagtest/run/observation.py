"""Watches a piece of the user's code, to tell its own faults from what a dry run lacks."""

import re
from collections.abc import Iterator

from dagtest.airflow.conf import blank_params
from dagtest.airflow.patches import Patches
from dagtest.airflow.state import NotRun, Run
from dagtest.load.environ import named_variables
from dagtest.load.files import FileWatch
from dagtest.load.runtime import Runtime
from dagtest.run.installed import commands_missing_in, missing_package, packages_missing_in
from dagtest.run.limits import Programs
from dagtest.sandbox.symptoms import blocked_in
from dagtest.verdict.frames import causes, is_plain_mistake
from dagtest.verdict.wants import Incident, Want

# SQLAlchemy and pandas look these up in the catalogue, so the fake never learns which table was wanted.
_NOT_REFLECTED = re.compile(r"NoSuchTableError: (.+)|Could not reflect: .*\((.+)\)|ValueError: Table (\S+) not found")
_FAKE_NAME = re.compile(r"(?<![\w/.-])dagtest(-project)?(?![\w/'-])|'dagtest'")
_ASKS_NAME = re.compile(r"\b(current_(database|catalog|user)|session_user)\b|\buser\(\)", re.IGNORECASE)


class Observation:
    """Lasts as long as its patches do."""

    def __init__(self, runtime: Runtime, run: Run, task_id: str, patches: Patches, remedy: str) -> None:
        self._runtime, self._run, self._task_id, self._remedy = runtime, run, task_id, remedy
        self.activity = patches.enter_context(runtime.fakes.task())
        self.blocked = patches.enter_context(runtime.sandbox.watch())
        self.programs = Programs()
        self.programs.install(patches)
        self._files = FileWatch(runtime, patches)
        patches.set(runtime.secrets, "lookups", [])
        patches.set(run.conf, "wants", [])
        self._lookups, self._conf_wants = runtime.secrets.lookups, run.conf.wants

    def excuse(self, error: BaseException | None, log: str = "") -> str | None:
        """Return why the code counts as not run, with the remedy, or None if its outcome stands."""
        if self.blocked:
            return self.with_remedy(self.blocked[0])
        if error is None:
            return None
        if package := next(filter(None, map(missing_package, reversed([*causes(error)]))), None):
            return package
        if is_plain_mistake(error):
            return None
        return next(map(self.with_remedy, self._excuses(error, f"{error}\n{log}")), None)

    def with_remedy(self, reason: str) -> str:
        return reason if "; " in reason or not self._remedy else f"{reason}; {self._remedy}"

    def incident(self, error: BaseException) -> Incident:
        origin = self._run.loaded.origin(self._run.dag).tasks.get(self._task_id, ())
        return Incident(self._runtime.code, error, origin)

    def wants(self) -> Iterator[Want]:
        """Yield what the code has asked for in vain so far."""
        for lookup in self._lookups:
            alternative = f", or {self._remedy}" if lookup.kind == "Connection" and self._remedy else ""
            yield from lookup.wants(self._runtime.settings.fixtures, alternative)
        if self._run.awaits_conf:
            yield from self._conf_wants
        yield from self._files.wants

    def _excuses(self, error: BaseException, text: str) -> Iterator[str]:
        runtime, run, incident = self._runtime, self._run, self.incident(error)
        yield from map(str, self.activity.gaps)
        yield from (str(cause) for cause in causes(error) if isinstance(cause, NotRun))
        yield from (want.reason for want in self.wants() if incident.is_due_to(want))
        yield from (want.reason for want in named_variables(incident))
        yield from self._objections_to_names(incident)
        yield from blocked_in(text)
        yield from self._files.program_excuses(self.programs.not_found)
        if self.programs.started:
            yield from self._files.program_excuses(commands_missing_in(text))
            yield from packages_missing_in(text)
        yield from self._files.excuses(error, text)
        if match := _NOT_REFLECTED.match(f"{type(error).__name__}: {error}"):
            yield f"nobody supplied or created {match[match.lastindex or 0]}; add it under {runtime.settings.fixtures}"
        for name in run.guessed:
            yield f"it fails with a made-up value for the Param {name!r}; give the Param examples, or pass --conf"
        earlier = [want for lookup in run.loaded.lookups for want in lookup.wants(runtime.settings.fixtures)]
        if run.awaits_conf:
            earlier += blank_params(run.dag, run.conf, run.loaded, runtime.code)
        yield from (want.reason for want in earlier if incident.is_due_to(want))
        if run.absent and "No such file" in text:
            yield "it needs a file that an upstream task may write; add --with-upstream"

    def _objections_to_names(self, incident: Incident) -> Iterator[str]:
        """Code may make sure of where it is connected, and a fake's database, user and project are made up."""
        shows_name = _FAKE_NAME.search(incident.message)
        if incident.is_own_complaint and (shows_name or any(map(_ASKS_NAME.search, self.activity.sql))):
            unsupplied = (lookup for lookup in self._lookups if lookup.fake_database)
            yield from (lookup.reason(self._runtime.settings.fixtures) for lookup in unsupplied)
            if shows_name:
                yield f"it objects to {shows_name[0]}, a fake's name for its database, user or project"
