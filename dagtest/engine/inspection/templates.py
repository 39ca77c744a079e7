"""Renders a task's fields in Airflow's real context, going on past each fault."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import jinja2

from dagtest.engine.inspection.compiling import is_plain, lookups_and_text, remembering
from dagtest.engine.inspection.site import Site
from dagtest.engine.inspection.template_faults import describe_fault, is_ours, undeclared_names
from dagtest.engine.inspection.values import as_list, is_a, strings
from dagtest.engine.schedule import Plan
from dagtest.engine.secrets import Lookup, MadeUp
from dagtest.engine.session import Session
from dagtest.model.code import Gap, TemplateFault, XComPull
from dagtest.model.sql import MADE_UP

# Only the metadata database knows these.
_HISTORY = re.compile(r"\bprev_\w+_success\b|\btriggering_\w+_events\b|\b(?:inlet|outlet)_events\b")


@dataclass
class Rendered:
    """One string of a field."""

    field: str
    template: str
    """Its text, and that of the files that it includes."""
    output: object


@dataclass
class Rendering:
    strings: list[Rendered] = field(default_factory=list)
    faults: list[TemplateFault] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    pulls: list[XComPull] = field(default_factory=list)


class Templates:
    """A DAG's Jinja environment, which compiles each text once and tells which files it loads."""

    def __init__(self, dag: Any, deploy_paths: Collection[str]) -> None:
        self.dag, self._deploy_paths = dag, deploy_paths
        self.loaded: list[str] = []

    @cached_property
    def environment(self) -> Any:
        environment = self.dag.get_template_env()
        environment.from_string = remembering(environment, is_plain(self.dag))
        if environment.loader:
            get_source = environment.loader.get_source

            def noting(*arguments: Any) -> Any:
                self.loaded.append((found := get_source(*arguments))[0])
                return found

            environment.loader.get_source = noting
        return environment

    def outside_folders(self, site: Site) -> list[str]:
        """The search path's folders whose content we cannot know."""
        folders = (Path(folder) for folder in as_list(self.dag.template_searchpath))
        deployed = (site.sources.root, *map(Path, self._deploy_paths))
        return [str(path) for path in folders if path.is_absolute() and not any(map(path.is_relative_to, deployed))]

    def has_markup(self, text: str) -> bool:
        return "{" in text or bool(self.dag.jinja_environment_kwargs)


class _Conf(dict[str, Any]):
    """The conf of a run that someone starts by hand, which may hold any key."""

    def __init__(self, stand_in: Callable[[], MadeUp]) -> None:
        self._stand_in = stand_in

    def __missing__(self, key: str) -> MadeUp:
        return self._stand_in()

    def get(self, key: str, default: Any = None) -> Any:
        return self._stand_in() if default is None else default


class Renderer:
    """Use it in a `with` block. The context, which is costly, is built only if a field needs it."""

    def __init__(
        self, session: Session, templates: Templates, task: Any, plan: Plan, site: Site, fixtures: str
    ) -> None:
        self._session, self._templates, self._plan, self._site = session, templates, plan, site
        self._task, self._fixtures = task, fixtures
        self._exits = ExitStack()
        self._lookups: list[Lookup] = []
        self._pulls: list[tuple[str | None, str | None, bool]] = []
        self._stand_ins = 0
        self.result = Rendering()

    def __enter__(self) -> "Renderer":
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    @cached_property
    def context(self) -> Any:
        conf = _Conf(self._stand_in) if self._plan.kind == "manual" else {}
        return self._exits.enter_context(
            self._session.template_context(
                self._templates.dag, self._task, self._plan, conf=conf, xcom_pull=self._pull, lookups=self._lookups
            )
        )

    def render(self) -> Any:
        """Return a copy of the task with its fields rendered. What cannot be known is made up."""
        task = self._task.prepare_for_execution()
        if _renders_its_own_way(task.__class__):
            written = (getattr(task, name, None) for name in as_list(task.template_fields))
            text = "\n".join(strings(list(written)))
            with suppress(Exception):
                # Such operators add to the context, or change fields. If this fails, the fields are tried one by one.
                task.render_template_fields(self.context, self._templates.environment)
                self._account("", text)
                return task
            task = self._task.prepare_for_execution()
        for name in as_list(task.template_fields):
            if (value := getattr(task, name, None)) is not None:
                with suppress(AttributeError):
                    setattr(task, name, self._value(task, name, value))
        return task

    def _value(self, task: Any, name: str, value: Any) -> Any:
        if isinstance(value, str):
            is_file = value.endswith(tuple(task.template_ext))
            return self._leaf(task, name, value) if is_file or self._templates.has_markup(value) else value
        if isinstance(value, dict):
            return {key: self._value(task, name, item) for key, item in value.items()}
        if type(value) in (list, tuple, set):
            return type(value)(self._value(task, name, item) for item in value)
        if is_a(value, "PlainXComArg") and value.key != "return_value":
            self.result.pulls.append(XComPull(self._site.argument(name), value.operator.task_id, value.key))
        if is_a(value, "XComArg", "MappedArgument") or (callable(value) and value is getattr(task, name)):
            return MadeUp()
        is_plain = isinstance(value, int | float | bytes | os.PathLike | None) or callable(value)
        return value if is_plain else self._leaf(task, name, value)

    def _leaf(self, task: Any, name: str, value: Any) -> Any:
        templates, result, context = self._templates, self.result, self.context
        templates.loaded, self._pulls, self._stand_ins = [], [], 0
        self._lookups.clear()
        own = value if isinstance(value, str) else ""
        if any(_HISTORY.search(text) for text in (own, *self._file_text(task, own))):
            context.update({key: self._stand_in() for key in list(context) if _HISTORY.fullmatch(key)})
        try:
            output = self._render(task, value)
        except Exception as error:
            output = MadeUp()
            unsure = self._stand_ins or any(lookup.missing or lookup.kind == "Connection" for lookup in self._lookups)
            if isinstance(error, jinja2.TemplateNotFound) and (folders := templates.outside_folders(self._site)):
                reason = f"{error.name} may lie in {folders[0]}, outside the repository; map it in deploy-paths"
                result.gaps.append(
                    Gap(self._site.argument(name), f"{reason} or, if a task writes it, try `dagtest run`")
                )
            elif is_ours(error, bool(unsure)):
                reason = f"{name} needs values that only a real run has ({type(error).__name__}); try `dagtest run`"
                result.gaps.append(Gap(self._site.argument(name), reason))
            else:
                result.faults.append(describe_fault(error, name, own, context, templates.environment, self._site))
        else:
            result.faults += undeclared_names(name, own, context, templates.environment, self._site)
        text = "\n".join([own, *templates.loaded])
        self._account(name, text)
        result.strings.append(Rendered(name, text, output))
        # A filter such as `int` may have turned a stand-in into something that looks real.
        hidden = (self._stand_ins or any(lookup.missing for lookup in self._lookups)) and MADE_UP not in str(output)
        return MadeUp() if hidden and isinstance(value, str) else output

    def _render(self, task: Any, value: Any) -> Any:
        environment = self._templates.environment
        is_text = isinstance(value, str) and not value.endswith(tuple(task.template_ext))
        is_stock = not _renders_its_own_way(task.__class__) and not getattr(task, "render_template_as_native_obj", None)
        if is_text and is_stock and is_plain(self._templates.dag) and (pieces := lookups_and_text(value)):
            with suppress(Exception):  # The whole template tells on which line the fault is.
                pieces[1::2] = [task.render_template(piece, self.context, environment) for piece in pieces[1::2]]
                return "".join(pieces)
        return task.render_template(value, self.context, environment)

    def _account(self, name: str, text: str) -> None:
        for lookup in self._lookups:
            if lookup.missing:
                self.result.gaps.append(Gap(self._site.place(text, lookup.key, name), lookup.reason(self._fixtures)))
        for task_id, key, among_others in self._pulls:
            quoted = re.search(rf"[\"']{re.escape(task_id or key or '')}[\"']", text)
            self.result.pulls.append(
                XComPull(self._site.place(text, quoted[0] if quoted else "xcom_pull", name), task_id, key, among_others)
            )

    def _file_text(self, task: Any, value: str) -> Iterator[str]:
        if value.endswith(tuple(task.template_ext)):
            with suppress(jinja2.TemplateNotFound, UnicodeError):
                yield self._templates.environment.loader.get_source(self._templates.environment, value)[0]

    def _stand_in(self) -> MadeUp:
        self._stand_ins += 1
        return MadeUp()

    def _pull(self, task_ids: Any = None, dag_id: str | None = None, key: str = "return_value", **options: Any) -> Any:
        in_this_run = dag_id in (None, self._task.dag_id) and options.keys() <= {"map_indexes"}
        if in_this_run:
            names = as_list(task_ids) or [None]
            self._pulls += [(name, key, len(names) > 1) for name in names if MADE_UP not in str(name)]
        return self._stand_in()


@cache
def _renders_its_own_way(operator: type) -> bool:
    return any(
        vars(kind).keys() & {"render_template_fields", "render_template"}
        for kind in operator.__mro__[: _base_index(operator)]
    )


def _base_index(operator: type) -> int:
    return next(index for index, kind in enumerate(operator.__mro__) if kind.__name__ in ("BaseOperator", "object"))
