"""Renders a task's fields in Airflow's real context, going on past each fault."""

import os
import re
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import jinja2
from msgspec.structs import replace

from dagtest.airflow.schedule import Plan
from dagtest.airflow.secrets import MadeUp
from dagtest.inspect.rendering.compiling import is_plain, lookups_and_text
from dagtest.inspect.rendering.environment import Templates
from dagtest.inspect.rendering.faults import describe_fault, needs_real_run, uncalled_methods, undeclared_names
from dagtest.inspect.rendering.stand_ins import AnyConf, StandIns
from dagtest.inspect.scope import FileScope
from dagtest.inspect.site import Site
from dagtest.inspect.values import as_list, has_made_up, is_a, own_classes, strings
from dagtest.model.code import RETURN_KEY, TRY_RUN, Gap, TemplateFault, XComPull
from dagtest.model.sql import MADE_UP

# A macro that is handed the task instance may push too.
_PUSHES = re.compile(r"xcom_push|[(,=]\s*(ti|task_instance)\s*[,)]")
_OWN_VALUE = re.compile(r"""\b(task|params)(?:\.|\[["'])(\w+)""")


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

    @property
    def may_push(self) -> bool:
        return any(_PUSHES.search(string.template) for string in self.strings)


class Renderer:
    """Use it in a `with` block. The context, which is costly, is built only if a field needs it."""

    def __init__(self, scope: FileScope, templates: Templates, task: Any, plan: Plan, site: Site) -> None:
        self._scope, self._templates, self._task, self._plan, self._site = scope, templates, task, plan, site
        self._exits = ExitStack()
        self._stand_ins = StandIns(task.dag_id)
        self.result = Rendering()

    def __enter__(self) -> "Renderer":
        return self

    def __exit__(self, *_: object) -> None:
        self._exits.close()

    @cached_property
    def context(self) -> Any:
        stand_ins, dag = self._stand_ins, self._templates.dag
        conf = AnyConf(stand_ins.value) if self._plan.kind == "manual" else {}
        return self._exits.enter_context(
            self._scope.session.template_context(
                dag, self._task, self._plan, conf=conf, xcom_pull=stand_ins.xcom_pull, lookups=stand_ins.lookups
            )
        )

    def render(self) -> Any:
        """Return a copy of the task with its fields rendered. What cannot be known is made up."""
        if _renders_its_own_way(self._task.__class__):
            # Such operators add to the context, or change fields.
            try:
                return self._render_whole()
            except Exception as error:
                return self._render_after(error)
        return self._render_fields()

    def _render_after(self, error: Exception) -> Any:
        """Render field by field, which tells where an error lies. If no field fails, the operator's own code did."""
        task = self._render_fields()
        if not self.result.faults and not self.result.gaps:
            reason = f"the way in which {type(task).__name__} renders its fields raised an error"
            info = self._scope.error_info(error, self._site.location)
            self.result.gaps.append(Gap(self._site.location, reason, "unconfirmed", TRY_RUN, info))
        return task

    def _render_fields(self) -> Any:
        task = self._task.prepare_for_execution()
        for name in as_list(task.template_fields):
            if _lacks_field(task, name):
                message = f"{name} is in template_fields, and {type(task).__name__} has no such attribute"
                self.result.faults.append(TemplateFault("error", self._site.location, name, message))
            elif (value := getattr(task, name, None)) is not None:
                rendered = self._value(task, name, value)
                if not _is_read_only(task, name):
                    setattr(task, name, rendered)
                elif value and not _renders_its_own_way(task.__class__):
                    message = f"{name} is in template_fields, and is a property with no setter"
                    self.result.faults.append(TemplateFault("error", self._site.location, name, message))
        return task

    def _render_whole(self) -> Any:
        task = self._task.prepare_for_execution()
        text = "\n".join(strings([getattr(task, name, None) for name in as_list(task.template_fields)]))
        task.render_template_fields(self.context, self._templates.environment)
        self._note_requests("", text)
        return task

    def _value(self, task: Any, name: str, value: Any) -> Any:
        if isinstance(value, str):
            is_template = _names_file(task, value) or self._templates.has_markup(value)
            return self._leaf(task, name, value) if is_template else value
        if isinstance(value, dict):
            return {key: self._value(task, name, item) for key, item in value.items()}
        if type(value) in (list, tuple, set):
            return type(value)(self._value(task, name, item) for item in value)
        if is_a(value, "PlainXComArg") and value.key != RETURN_KEY:
            self.result.pulls.append(XComPull(self._site.argument(name), value.operator.task_id, value.key))
        if is_a(value, "XComArg", "MappedArgument") or (callable(value) and value is getattr(task, name)):
            return MadeUp()
        holds_no_template = isinstance(value, int | float | bytes | os.PathLike | None) or callable(value)
        return value if holds_no_template else self._leaf(task, name, value)

    def _leaf(self, task: Any, name: str, value: Any) -> Any:
        """Render a string, or an object that has template fields of its own."""
        templates, stand_ins, context = self._templates, self._stand_ins, self.context
        templates.loaded.clear()
        stand_ins.reset()
        text = value if isinstance(value, str) else ""
        written = templates.file_text(text) if _names_file(task, text) else text
        stand_ins.replace_history(context, written)
        # As on a worker, a template sees the fields before it as they were rendered.
        context["task"] = task
        if has_made_up(_values_read(task, written)):
            stand_ins.value()
        try:
            output = self._render(task, value)
        except Exception as error:
            output = MadeUp()
            self._note_error(error, name, text)
        else:
            self.result.faults += undeclared_names(name, text, context, templates.environment, self._site)
            self.result.faults += uncalled_methods(name, written, output, self._site)
        with_files = "\n".join([text, *templates.loaded])
        self._note_requests(name, with_files)
        self.result.strings.append(Rendered(name, with_files, output))
        # A filter such as `int` may have turned a stand-in into something that looks real.
        is_disguised = isinstance(value, str) and stand_ins.were_used and MADE_UP not in str(output)
        return MadeUp() if is_disguised else output

    def _render(self, task: Any, value: Any) -> Any:
        environment = self._templates.environment
        if self._is_plain_text(task, value) and (pieces := lookups_and_text(value)):
            with suppress(Exception):  # The whole template tells on which line the fault is.
                pieces[1::2] = [task.render_template(piece, self.context, environment) for piece in pieces[1::2]]
                return "".join(pieces)
        return task.render_template(value, self.context, environment)

    def _is_plain_text(self, task: Any, value: Any) -> bool:
        if not isinstance(value, str) or _names_file(task, value) or _renders_its_own_way(task.__class__):
            return False
        return is_plain(self._templates.dag) and not getattr(task, "render_template_as_native_obj", None)

    def _note_error(self, error: Exception, name: str, text: str) -> None:
        if doubt := self._why_unconfirmed(error, name):
            (reason, remedy), place = doubt, self._site.argument(name)
            self.result.gaps.append(Gap(place, reason, "unconfirmed", remedy, self._scope.error_info(error, place)))
        else:
            fault = describe_fault(error, name, text, self.context, self._templates.environment, self._site)
            self.result.faults.append(replace(fault, message=self._scope.session.code.portable(fault.message)))

    def _why_unconfirmed(self, error: Exception, name: str) -> tuple[str, str] | None:
        """Why an error may not happen in production, and the remedy."""
        if isinstance(error, jinja2.TemplateNotFound):
            if self._templates.has_made_up_folder:
                return f"{error.name} may lie in a template_searchpath that comes from a Variable", "supply it"
            for folder in self._templates.outside_folders(self._site.sources.root):
                remedy = f"map it in deploy-paths or, if a task writes it, {TRY_RUN}"
                return f"{error.name} may lie in {folder}, outside the repository", remedy
        if needs_real_run(error, self._stand_ins.may_mislead):
            return f"{name} needs values that only a real run has", TRY_RUN
        return None

    def _note_requests(self, name: str, text: str) -> None:
        """Record the Variables, Connections and XComs that a template has asked for."""
        for lookup in self._stand_ins.lookups:
            if lookup.missing:
                obstacle = lookup.obstacle(self._scope.settings.fixtures)
                place = self._site.place(text, lookup.key, name)
                self.result.gaps.append(Gap(place, obstacle.reason, obstacle.cause, obstacle.remedy))
        for pull in self._stand_ins.pulls:
            quoted = re.search(rf"[\"']{re.escape(str(pull.task_id or pull.key))}[\"']", text)
            location = self._site.place(text, quoted[0] if quoted else "xcom_pull", name)
            self.result.pulls.append(XComPull(location, *pull))


def _values_read(task: Any, template: str) -> list[Any]:
    """The task's own fields, params and macros that a template names. Those may have been made up earlier."""
    macros = task.dag.user_defined_macros or {}
    values = [value for name, value in macros.items() if name in template]
    for owner, name in _OWN_VALUE.findall(template):
        value = vars(task).get(name) if owner == "task" else task.params.dump().get(name)
        values.append(MADE_UP if is_a(value, "XComArg", "MappedArgument") else value)
    return values


def _lacks_field(task: Any, name: str) -> bool:
    return not hasattr(type(task), name) and not hasattr(task, name) and not _renders_its_own_way(task.__class__)


def _is_read_only(task: Any, name: str) -> bool:
    return isinstance(member := getattr(type(task), name, None), property) and member.fset is None


def _names_file(task: Any, value: str) -> bool:
    return value.endswith(tuple(task.template_ext))


@cache
def _renders_its_own_way(operator: type) -> bool:
    return any(vars(kind).keys() & {"render_template_fields", "render_template"} for kind in own_classes(operator))
