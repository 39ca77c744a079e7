"""The facts of one loaded file."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone

from dagtest.engine.inspection.dags import inspect_dag
from dagtest.engine.inspection.scope import FileScope
from dagtest.engine.inspection.sources import Module, Sources
from dagtest.engine.inspection.timing import start_of
from dagtest.engine.loaded import Loaded
from dagtest.model.errors import InputError
from dagtest.model.findings import Location, NotChecked
from dagtest.model.layout import fill, path_parts
from dagtest.model.settings import Settings
from dagtest.model.snapshot import DagFile, Lookup, Named
from dagtest.model.sql import MADE_UP

_CLOCK = re.compile(r"\b(now|utcnow|today|yesterday|tomorrow|days_ago|time|time_ns|localtime|gmtime)\s*\(")
# Past the end of a year, and changing the month, the weekday and the hour as well.
_AHEAD = timedelta(days=400, hours=5)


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
    facts = load_outcome(loaded)
    facts.duplicate_keys = list(_duplicate_keys(sources))
    facts.dags = [inspect_dag(scope, dag) for dag in loaded.dags if not _is_refused(loaded, dag.dag_id)]
    facts.lookups = list(dict.fromkeys(_lookups(loaded)))
    facts.not_checked += [] if loaded.not_checked else _made_up(loaded, scope.settings)
    facts.unseen_ids = _unseen_ids(facts, scope) if facts.incomplete else []
    facts.unregistered = [
        Named(dag.dag_id, scope.site(loaded.origin(dag).created).location)
        for dag in loaded.unregistered
        if dag.task_dict and dag.auto_register and not getattr(dag, "parent_dag", None) and not facts.incomplete
    ]
    facts.idle_factories = list(_idle_factories(sources.module(loaded.path))) if loaded.module else []
    modules = [sources.module(path) for path in sources.python_files()]
    if len(modules) > 1 or facts.incomplete:
        facts.imported_names = sorted({name for module in modules for name in _taken_from_others(module)})
    if facts.dags and _may_read_clock(facts, sources):
        scope.reads_clock = True
        _mark_moving_starts(facts, scope)
    return facts


def can_make_dags(module: Module) -> bool:
    """Whether a file calls anything as it is imported, other than in its functions and classes."""
    definitions = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
    statements = (node for node in module.tree.body if not isinstance(node, definitions) and not _is_main_guard(node))
    decorated = any(getattr(node, "decorator_list", None) for node in module.tree.body)
    return bool(module.imports) and (
        decorated or any(isinstance(n, ast.Call) for node in statements for n in ast.walk(node))
    )


def _is_main_guard(node: ast.stmt) -> bool:
    return isinstance(node, ast.If) and "__main__" in ast.unparse(node.test)


def _is_refused(loaded: Loaded, dag_id: str) -> bool:
    return any(error.dag_id == dag_id for error in loaded.errors)


def _unseen_ids(facts: DagFile, scope: FileScope) -> list[str]:
    """Go by the path's convention, or by the ids that are written out; failing that, it may be any."""
    if scope.loaded.module and facts.dags:
        ids = [dag.dag_id for dag in scope.loaded.dags]
        return [
            dag_id.replace(MADE_UP, "*") for dag_id in ids if MADE_UP in dag_id or _is_refused(scope.loaded, dag_id)
        ]
    conventions = scope.settings.conventions
    if conventions.dag_id and (parts := path_parts(scope.settings, facts.path)):
        return [fill(conventions.dag_id, parts)]
    module = scope.sources.module(facts.path)
    named = {call: name for name, calls in module.decorators.items() for call in calls}
    ids = []
    for call in {call for calls in module.calls.values() for call in calls}:
        if re.fullmatch(r"(\w+\.)*(DAG|dag)", ast.unparse(call.func)):
            given = [*call.args[:1], *(keyword.value for keyword in call.keywords if keyword.arg in ("dag_id", None))]
            ids.append(getattr(given[0], "value", None) if given else named.get(call))
    return sorted(dag_id if isinstance(dag_id, str) else "*" for dag_id in ids) or ["*"]


def _lookups(loaded: Loaded) -> Iterator[Lookup]:
    for lookup in loaded.lookups:
        if lookup.stack and lookup.kind in ("Variable", "Connection"):
            yield Lookup(lookup.kind, lookup.key, lookup.stack[0])
    for sentence, location in loaded.blocked:
        if "connects" in sentence:
            yield Lookup("network", sentence, location)


def _made_up(loaded: Loaded, settings: Settings) -> list[NotChecked]:
    places = ((lookup, (*lookup.stack, Location(loaded.path))[0]) for lookup in loaded.missing)
    return [NotChecked(lookup.reason(settings.fixtures), place.path, place.line) for lookup, place in places]


def _duplicate_keys(sources: Sources) -> Iterator[Named]:
    for path in list(sources.opened):
        if path.lower().endswith((".yml", ".yaml", ".json")):
            from dagtest.repo.yamlfile import DuplicateKeyError, parse_documents

            # Other faults are for the user's own parser to judge: the file may be a template.
            with suppress(InputError):
                try:
                    parse_documents(sources.text(path), path)
                except DuplicateKeyError as error:
                    yield Named(error.cause, Location(path, error.line))


def _idle_factories(module: Module) -> Iterator[Named]:
    factories = [
        node
        for node in module.functions
        if isinstance(node, ast.FunctionDef)
        and any(re.match(r"(\w+\.)*dag(\(|$)", ast.unparse(decorator)) for decorator in node.decorator_list)
    ]
    if factories and "globals()" not in module.text:
        live = (node for statement in module.tree.body if not _is_main_guard(statement) for node in ast.walk(statement))
        mentioned = {node.id for node in live if isinstance(node, ast.Name)}
        yield from (
            Named(node.name, Location(module.path, node.lineno)) for node in factories if node.name not in mentioned
        )


def _taken_from_others(module: Module) -> set[str]:
    """Names that may be another file's functions: those imported, and attributes that are called."""
    names = {alias.name for node in module.imports for alias in node.names}
    called = [call.func for calls in module.calls.values() for call in calls]
    names |= {function.attr for function in called if isinstance(function, ast.Attribute)}
    return names | {function.id for function in called if isinstance(function, ast.Name) and "*" in names}


def _may_read_clock(facts: DagFile, sources: Sources) -> bool:
    """A library may read it too, which leaves a start date near to now."""
    starts = (dag.timing.start_date for dag in facts.dags if dag.timing.start_date)
    recent = any(abs(datetime.now(timezone.utc) - start) < timedelta(days=32) for start in starts)
    return recent or any(_CLOCK.search(sources.text(path)) for path in sources.python_files())


def _mark_moving_starts(facts: DagFile, scope: FileScope) -> None:
    import time_machine

    if not any(dag.timing.start_date for dag in facts.dags):
        return
    with time_machine.travel(datetime.now(timezone.utc) + _AHEAD):
        later = scope.session.load(scope.loaded.path, scope.env, fresh=True)
    starts = {dag.dag_id: start_of(dag) for dag in later.dags}
    for dag in facts.dags:
        dag.timing.start_moves = starts.get(dag.dag_id, dag.timing.start_date) != dag.timing.start_date
