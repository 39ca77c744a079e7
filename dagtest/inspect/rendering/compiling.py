"""Caches Jinja's compiled templates, as compiling costs more than all the rest of rendering."""

import re
from collections.abc import Callable
from functools import cache
from types import CodeType
from typing import Any

_LOOKUP = re.compile(r"(\{\{ *[A-Za-z_][\w.]* *\}\})")
_OTHER_MARKUP = re.compile(r"\{[{%#]|\{$|\r")
_codes: dict[tuple[type, str], CodeType] = {}


def lookups_and_text(source: str) -> list[str] | None:
    """Split a template that only looks up names: text at even indexes, `{{ name }}` at odd ones."""
    pieces = _LOOKUP.split(source)
    return None if any(map(_OTHER_MARKUP.search, pieces[::2])) else pieces


def is_plain(dag: Any) -> bool:
    """Whether a DAG's templates are text joined in the default way."""
    return not dag.jinja_environment_kwargs and not dag.render_template_as_native_obj


def remembering(environment: Any, shares_code: bool) -> Callable[..., Any]:
    """A `from_string` that compiles each text once for a DAG, and each look-up once for all DAGs."""
    from_string = environment.from_string

    @cache
    def compiled(source: str) -> Any:
        if not shares_code or not _LOOKUP.fullmatch(source):
            return from_string(source)
        if (key := (type(environment), source)) not in _codes:
            _codes[key] = environment.compile(source)
        return environment.template_class.from_code(environment, _codes[key], environment.make_globals(None))

    def remembered(source: str, *rest: Any, **options: Any) -> Any:
        return from_string(source, *rest, **options) if rest or options else compiled(source)

    return remembered
