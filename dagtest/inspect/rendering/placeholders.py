"""Finds `{name}` in text that nothing formats."""

import re
from collections.abc import Iterator
from typing import Any

from dagtest.inspect.flow import bindings, parameter_names
from dagtest.inspect.rendering.renderer import Rendering
from dagtest.inspect.site import Site
from dagtest.inspect.syntax import Module, holds_text, spans
from dagtest.inspect.values import is_stock
from dagtest.model.code import Misuse
from dagtest.model.findings import Location

# Airflow's own operators hand these on as they are. Other fields may hold another program's patterns.
_FINAL_FIELDS = re.compile(r"bash_command|sql|query|configuration|\w*(bucket|key|object|table)(_name|_id|s)?|dst")
_PLACEHOLDER = re.compile(r"(?<![{$\\%@#^])\{([A-Za-z_]\w+)\}")
_FORMATS_ITSELF = re.compile(r"\bf[\"']|\.format\b|\b(awk|jq|sed|xargs|parallel|envsubst|replace)\b", re.IGNORECASE)
_F_PREFIX = re.compile(r"\bf[\"']")
_DATES = ("ds", "ds_nodash", "ts", "ts_nodash")


def unfilled_placeholders(task: Any, rendering: Rendering, site: Site) -> Iterator[Misuse]:
    for string in rendering.strings if is_stock(task) else ():
        text = string.output if isinstance(string.output, str) else ""
        if not _FINAL_FIELDS.fullmatch(string.field) or _FORMATS_ITSELF.search(text):
            continue
        for found in _PLACEHOLDER.finditer(text):
            name = found[1]
            location = _line_of_placeholder(found[0], site.place(string.template, found[0], string.field), site)
            if not location:
                continue
            # In Postgres, '{word}' is an array.
            may_be_array = f"'{found[0]}'" in text and string.field == "sql" and not name.isupper()
            if _is_variable(name, site.sources.module(location.path), location) and not may_be_array:
                yield Misuse("unfilled", location, name, "variable")
            elif name in _DATES:
                yield Misuse("unfilled", location, name, "template")


def _line_of_placeholder(placeholder: str, near: Location, site: Site) -> Location | None:
    """The line of the Python string that holds it, unless its braces are doubled there: that is another fault."""
    strings = site.sources.module(near.path).strings if near.path.endswith(".py") else []
    for node in (node for node in strings if spans(node, near.line or 0) and holds_text(node, placeholder)):
        for number in range(node.lineno, (node.end_lineno or node.lineno) + 1):
            line = site.sources.line(Location(near.path, number))
            if placeholder in line and f"{{{placeholder}}}" not in line and not _F_PREFIX.search(line):
                return Location(near.path, number)
    return None


def _is_variable(name: str, module: Module, location: Location) -> bool:
    scope = module.scope_at(location.line or 0)
    return name in bindings(module.tree) or name in bindings(scope) or name in parameter_names(scope)
