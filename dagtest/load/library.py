"""Loads the repository's DAG files, and finds a DAG by its id."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from dagtest.airflow.customisation import customise
from dagtest.airflow.loaded import Loaded, LoadError
from dagtest.airflow.loader import FileLoader
from dagtest.airflow.logs import discard_output
from dagtest.airflow.origins import Origins
from dagtest.airflow.patches import Patches, raw_environ
from dagtest.airflow.secrets import Lookup
from dagtest.load.recording import Recording
from dagtest.load.runtime import Runtime
from dagtest.model.findings import Location, NotChecked
from dagtest.model.obstacles import Obstacle
from dagtest.model.settings import Environment
from dagtest.verdict.events import Event
from dagtest.verdict.influence import Flow


class Library:
    def __init__(self, runtime: Runtime, files: Sequence[str]) -> None:
        self._runtime, self.files = runtime, files
        self._by_dag: WeakValueDictionary[int, Loaded] = WeakValueDictionary()
        self._setup_errors: list[LoadError] | None = None

    def load(self, path: str, env: Environment, fresh: bool = False) -> Loaded:
        runtime = self._runtime
        if fresh:
            self.customise(env)
            runtime.forget()
        imports = runtime.imports(env)
        if path not in imports.files:
            loaded = self._attempt(path, env, make_up=True)
            if loaded.not_checked and loaded.missing:
                # The file may catch the error of a missing Variable, and do without.
                strict = self._attempt(path, env, make_up=False)
                loaded = loaded if strict.not_checked or strict.errors else strict
            imports.files[path] = loaded
            imports.lookups.update((id(lookup), lookup) for lookup in loaded.lookups)
            self._by_dag.update(dict.fromkeys(map(id, loaded.dags), loaded))
        return imports.files[path]

    def source_of(self, dag: Any) -> Loaded:
        return self._by_dag[id(dag)]

    def find(self, dag_id: str, env: Environment) -> Any:
        dags = (dag for loaded in self.likeliest_first(dag_id, env) for dag in loaded.dags)
        return next((dag for dag in dags if dag.dag_id == dag_id), None)

    def likeliest_first(self, dag_id: str, env: Environment) -> Iterator[Loaded]:
        """Load the files one by one: those loaded already, those named like the id, those that hold it, the rest."""
        yield from list(self._runtime.imports(env).files.values())
        words = _words(dag_id)
        rest = sorted(self.files, key=lambda path: -len(words & _words(path)))
        likely: tuple[Callable[[str], bool], ...] = (
            lambda path: words <= _words(path),
            lambda path: dag_id.encode() in (self._runtime.code.root / path).read_bytes(),
            lambda path: True,
        )
        for is_likely in likely:
            for path in rest:
                if path not in self._runtime.imports(env).files and is_likely(path):
                    yield self.load(path, env)

    def _attempt(self, path: str, env: Environment, *, make_up: bool) -> Loaded:
        runtime = self._runtime
        top = FileLoader.load.__code__
        origins = Origins(lambda: runtime.code.stack(top))
        loaded = Loaded(path, self._folder_of(path), env, origins, errors=list(self.customise(env)))
        if loaded.errors:
            return loaded

        with Patches() as patches:
            patches.enter_context(runtime.active(env, make_up=make_up))
            patches.set(runtime.fakes.stage, "may_assume", make_up and runtime.fakes.stage.may_assume)
            recording = Recording(runtime, patches)
            patches.wrap(os, "makedirs", partial(_note_folder, loaded))
            patches.wrap(Path, "mkdir", partial(_note_folder, loaded))
            discard_output(patches)
            environ, modules = raw_environ(), runtime.modules.names()
            FileLoader(runtime.adapter, runtime.code, loaded).load()
            for name, value in raw_environ().items() - environ.items():
                runtime.imports(env).environ[os.fsdecode(name)] = os.fsdecode(value)
            if loaded.errors and make_up and any(lookup.missing for lookup in recording.lookups):
                # Its helpers hold made-up values, which the second attempt must not find.
                runtime.modules.remove(runtime.modules.names() - modules)
            inherited = self._inherited(path, env)
            loaded.lookups, loaded.calls = recording.lookups + inherited, list(recording.calls())
            self._judge(loaded, recording, inherited)
        if not make_up and not loaded.errors:
            for lookup in recording.lookups:
                lookup.missing = False
        return loaded

    def _inherited(self, path: str, env: Environment) -> list[Lookup]:
        """Return what the helpers that this file names were lacking, when an earlier file imported them."""
        earlier = self._runtime.imports(env).lookups.values()
        lacking = [lookup for lookup in earlier if lookup.missing or lookup.unset]
        source = (self._runtime.code.root / path).read_text(encoding="utf-8", errors="replace") if lacking else ""
        names = set(re.findall(r"\w+", source))
        return [
            lookup
            for lookup in lacking
            if any(Path(frame.path.removesuffix("/__init__.py")).stem in names for frame in lookup.stack[:-1])
        ]

    def _judge(self, loaded: Loaded, recording: Recording, inherited: list[Lookup]) -> None:
        """Put "not checked" in place of each error that comes from what is lacking here."""
        fixtures = self._runtime.settings.fixtures
        earlier = [event for lookup in inherited for event in lookup.events(fixtures)]
        for error in list(loaded.errors):
            events = [*earlier, *self._given_to_dag(loaded, error)]
            if obstacle := recording.obstacle(error.exception, events):
                loaded.not_checked = loaded.not_checked or _not_checked(loaded, obstacle, error, fixtures)
                loaded.errors.remove(error)
                loaded.dags = [dag for dag in loaded.dags if dag.dag_id != error.dag_id]

    def _given_to_dag(self, loaded: Loaded, error: LoadError) -> Iterator[Event]:
        """Airflow refuses a DAG when no line of the file is running, for a value that it was given at any of them."""
        if error.dag_id is not None:
            place, root = error.failure.location, self._runtime.code.root
            for event in loaded.events(self._runtime.settings.fixtures):
                if Flow(root, event.stack, also=[place.path], key=event.key).reaches(place):
                    yield replace(event, stack=(), call=None)

    def customise(self, env: Environment) -> list[LoadError]:
        """Run the repository's set-up code at the first load, as a worker forks before that."""
        if self._setup_errors is None:
            self._setup_errors = []
            runtime = self._runtime
            with runtime.active(env, make_up=True), runtime.sandbox.watch(), Patches() as patches:
                discard_output(patches)
                try:
                    customise(runtime.plugins_folder)
                except (Exception, SystemExit) as error:
                    failure = runtime.code.failure(error, Location(runtime.settings.plugins_folder))
                    self._setup_errors.append(LoadError(failure, error))
        return self._setup_errors

    def _folder_of(self, path: str) -> Path:
        file = Path(os.path.normpath(self._runtime.code.root / path))
        return next((folder for folder in self._runtime.dag_folders if file.is_relative_to(folder)), file.parent)


def _not_checked(loaded: Loaded, obstacle: Obstacle, error: LoadError, fixtures: str) -> NotChecked:
    asked_at = (
        event.stack[0]
        for event in loaded.events(fixtures)
        if event.stack and event.obstacle.subject == obstacle.subject
    )
    place = next(asked_at, error.failure.location)
    reason, remedy = obstacle.reason, obstacle.remedy
    if obstacle.cause == "outside":
        reason, remedy = f"while it is parsed, {reason}", "move that call into a task"
    return NotChecked(reason, place.path, place.line, cause=obstacle.cause, remedy=remedy, error=error.failure.info)


def _note_folder(loaded: Loaded, create: Callable[..., None], *args: Any, **options: Any) -> None:
    create(*args, **options)
    loaded.folders += args[:1]


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))
