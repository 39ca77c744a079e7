"""Says what is wrong with a template, and on which of the user's lines."""

import os
import re
from pathlib import Path
from traceback import walk_tb
from typing import Any

import jinja2
from jinja2 import meta
from jinja2.utils import missing

from dagtest.inspect.site import Site
from dagtest.inspect.values import error_text
from dagtest.model.code import TemplateFault
from dagtest.model.findings import Location
from dagtest.sandbox.guard import BlockedError
from dagtest.verdict.frames import causes

_METHOD = re.compile(r"<(?:bound|built-in) method (?:\w+\.)*(\w+) of ")
_CONDITION = re.compile(r"\{[{%][^}]*\bif\b")
_GUARDS_OR_DEFINES = re.compile(r"defined\b|\|\s*(default|d)\b|\{%-?\s*(set|include|import|from)\b")
_NEEDS_SERVER = re.compile(r"airflow/(sdk/execution_time|models|utils/session)|sqlalchemy|dagtest/airflow/v[23]")


def needs_real_run(error: Exception, used_stand_ins: bool) -> bool:
    """Whether an error may come from what a check lacks: a real value, the network, Airflow's database."""
    undefined = _undefined_value(error)
    is_unknown_name = undefined is not None and undefined._undefined_obj is missing and not undefined._undefined_hint
    if is_unknown_name or isinstance(error, jinja2.TemplateSyntaxError):
        return False
    if used_stand_ins or any(isinstance(cause, BlockedError) for cause in causes(error)):
        return True
    *_, (frame, _) = walk_tb(error.__traceback__)
    return not isinstance(error, jinja2.TemplateError) and bool(_NEEDS_SERVER.search(frame.f_code.co_filename))


def _undefined_value(error: Exception) -> jinja2.Undefined | None:
    """The value that raised an UndefinedError. Jinja documents its attributes, though they start with `_`."""
    *_, (frame, _) = walk_tb(error.__traceback__)
    value = frame.f_locals.get("self") if isinstance(error, jinja2.UndefinedError) else None
    return value if isinstance(value, jinja2.Undefined) else None


def describe_fault(
    error: Exception, field: str, text: str, context: Any, environment: Any, site: Site
) -> TemplateFault:
    location = _place(error, field, text, site)
    if isinstance(error, jinja2.TemplateNotFound):
        name = str(error.name)
        return TemplateFault("missing-file", location, field, str(error), name, _template_files(environment, name))
    if not isinstance(error, jinja2.UndefinedError):
        message = error.message if isinstance(error, jinja2.TemplateSyntaxError) else error_text(error)
        return TemplateFault("error", location, field, str(message))
    undefined = _undefined_value(error)
    if undefined is None or not isinstance(key := undefined._undefined_name, str):
        return TemplateFault("undefined", location, field, str(error))
    if undefined._undefined_obj is missing:
        return TemplateFault("undefined", location, field, str(error), key, _names(context, environment))
    written = re.search(rf"([\w.]+)(?:\.|\[[\"']){re.escape(key)}\b", site.sources.line(location))
    owner = "params" if undefined._undefined_obj is context["params"] else written and written[1]
    if not owner:
        return TemplateFault("undefined", location, field, str(error))
    names = {"params": context["params"], "macros": dir(context["macros"])}.get(owner, ())
    return TemplateFault("undefined", location, field, f"'{owner}.{key}' is undefined", key, tuple(names), owner)


def undeclared_names(field: str, text: str, context: Any, environment: Any, site: Site) -> list[TemplateFault]:
    """Find names in the arms of an `if` that this rendering did not take."""
    if not _CONDITION.search(text) or environment.undefined is not jinja2.StrictUndefined:
        return []
    if _GUARDS_OR_DEFINES.search(text):
        return []
    known = _names(context, environment)
    # A run with no logical date may well test for one before it uses `ds`.
    names = meta.find_undeclared_variables(environment.parse(text)) - set(known) if "ds" in known else set()
    places = {name: re.search(rf"\{{[{{%][^}}]*\b{name}\b", text) for name in sorted(names)}
    return [
        TemplateFault("undefined", site.place(text, found[0], field), field, f"{name!r} is undefined", name, known)
        for name, found in places.items()
        if found
    ]


def uncalled_methods(field: str, text: str, output: object, site: Site) -> list[TemplateFault]:
    """Jinja writes out a method that lacks its brackets, with no complaint."""
    found = _METHOD.search(output) if isinstance(output, str) else None
    use = found and re.search(rf"\.{found[1]}\s*\}}\}}", text)
    if not found or not use:
        return []
    message = f"{found[1]} is a method; write {found[1]}()"
    return [TemplateFault("error", site.place(text, use[0], field), field, message)]


def _place(error: Exception, field: str, text: str, site: Site) -> Location:
    filename, line = None, 1
    for frame, number in walk_tb(error.__traceback__):
        if "__jinja_exception__" in frame.f_globals:
            filename, line = frame.f_code.co_filename, number
        elif template := frame.f_globals.get("__jinja_template__"):
            filename, line = template.filename, template.get_corresponding_lineno(number)
    if isinstance(error, jinja2.TemplateSyntaxError):
        filename, line = error.filename, error.lineno
    if filename and Path(filename).is_file():
        path = os.path.relpath(filename, site.sources.root)
        if not path.startswith(".."):
            return Location(path, line)
    lines = site.lines(text, field)
    return lines[min(line, len(lines)) - 1]


def _names(context: Any, environment: Any) -> tuple[str, ...]:
    return tuple(sorted({*context, *environment.globals}))


def _template_files(environment: Any, name: str) -> tuple[str, ...]:
    """The loader's files of the same kind."""
    with_suffix = (file for file in environment.loader.list_templates() if Path(file).suffix == Path(name).suffix)
    return tuple(with_suffix)[:200]
