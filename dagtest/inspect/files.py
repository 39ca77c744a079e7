"""The facts of one loaded file."""

from collections.abc import Iterator

from dagtest.airflow.loaded import Loaded
from dagtest.inspect.dags import inspect_dag
from dagtest.inspect.moving_starts import mark_moving_starts
from dagtest.inspect.scope import FileScope
from dagtest.inspect.sources import Sources
from dagtest.inspect.top_level import idle_factories, loose_tasks, returned_factories, taken_from_others, written_ids
from dagtest.model.errors import InputError
from dagtest.model.findings import Location, NotChecked
from dagtest.model.layout import fill, path_parts
from dagtest.model.settings import Settings
from dagtest.model.snapshot import DagFile, Named, ParseTimeLookup
from dagtest.model.sql import MADE_UP
from dagtest.sandbox.checks.network import connects_to


def load_outcome(loaded: Loaded) -> DagFile:
    """Whether the file loaded, with none of its DAGs' facts."""
    return DagFile(
        path=loaded.path,
        env=loaded.env.name,
        error=loaded.errors[0].failure if loaded.errors else None,
        not_checked=[loaded.not_checked] if loaded.not_checked else [],
        incomplete=bool(loaded.errors or loaded.not_checked or loaded.missing),
    )


def inspect_file(scope: FileScope) -> DagFile:
    loaded, sources = scope.loaded, scope.sources
    module = sources.module(loaded.path)
    facts = load_outcome(loaded)
    facts.duplicate_keys = list(_duplicate_keys(sources))
    facts.dags = [inspect_dag(scope, dag) for dag in loaded.dags if not _is_refused(loaded, dag.dag_id)]
    facts.not_checked += scope.not_checked
    facts.fallbacks = scope.fallbacks
    facts.lookups = list(dict.fromkeys(_lookups(loaded)))
    if not loaded.not_checked:
        facts.not_checked += _made_up(loaded, scope.settings)
    if facts.incomplete:
        facts.unseen_ids = _unseen_ids(facts, scope)
    else:
        facts.unregistered = list(_unregistered(scope))
        facts.loose_tasks = list(loose_tasks(loaded, module)) if facts.dags else []
    facts.idle_factories = [*idle_factories(module), *returned_factories(loaded, module)] if loaded.module else []
    modules = [sources.module(path) for path in sources.python_files()]
    if len(modules) > 1 or facts.incomplete:
        facts.imported_names = sorted({name for each in modules for name in taken_from_others(each)})
    mark_moving_starts(facts.dags, scope)
    return facts


def _is_refused(loaded: Loaded, dag_id: str) -> bool:
    return any(error.dag_id == dag_id for error in loaded.errors)


def _unregistered(scope: FileScope) -> Iterator[Named]:
    for dag in scope.loaded.unregistered:
        is_subdag = getattr(dag, "parent_dag", None)
        if dag.task_dict and dag.auto_register and not is_subdag:
            yield Named(dag.dag_id, scope.site(scope.loaded.origin(dag).created).location)


def _unseen_ids(facts: DagFile, scope: FileScope) -> list[str]:
    """Globs for the ids of the DAGs that a file may define: by its path's convention, else by its text."""
    if scope.loaded.module and facts.dags:
        ids = [dag.dag_id for dag in scope.loaded.dags]
        return [
            dag_id.replace(MADE_UP, "*") for dag_id in ids if MADE_UP in dag_id or _is_refused(scope.loaded, dag_id)
        ]
    conventions = scope.settings.conventions
    if conventions.dag_id and (parts := path_parts(scope.settings, facts.path)):
        return [fill(conventions.dag_id, parts)]
    return written_ids(scope.sources.module(facts.path))


def _lookups(loaded: Loaded) -> Iterator[ParseTimeLookup]:
    for lookup in loaded.lookups:
        if lookup.stack and lookup.kind in ("Variable", "Connection"):
            yield ParseTimeLookup(lookup.kind, lookup.key, lookup.stack[0])
    for sentence, location in loaded.blocked:
        if sentence.startswith(connects_to("")):
            yield ParseTimeLookup("network", sentence.replace(MADE_UP, "a host"), location)


def _made_up(loaded: Loaded, settings: Settings) -> Iterator[NotChecked]:
    for lookup in loaded.missing:
        place = lookup.stack[0] if lookup.stack else Location(loaded.path)
        obstacle = lookup.obstacle(settings.fixtures)
        yield NotChecked(obstacle.reason, place.path, place.line, cause=obstacle.cause, remedy=obstacle.remedy)


def _duplicate_keys(sources: Sources) -> Iterator[Named]:
    for path in [path for path in sources.opened if path.lower().endswith((".yml", ".yaml", ".json"))]:
        from dagtest.repo.yamlfile import DuplicateKeyError, parse_documents

        try:
            parse_documents(sources.text(path), path)
        except DuplicateKeyError as error:
            yield Named(error.cause, Location(path, error.line))
        except InputError:
            continue  # Other faults are for the user's own parser to judge: the file may be a template.
