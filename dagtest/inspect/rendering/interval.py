"""Whether a task's templates use the data interval as a window."""

import re

from dagtest.inspect.rendering.renderer import Rendering
from dagtest.inspect.site import Site
from dagtest.model.findings import Location

_USE = re.compile(r"\{\{[^}]*\bdata_interval_(?:start|end)\b[^}]*\}\}")
_SHIFTED = re.compile(r"\b(add|subtract|ds_add|start_of|end_of|timedelta|replace)\(")


def interval_window(rendering: Rendering, site: Site) -> Location | None:
    """Where the templates use the interval's start, if they use both of its ends unshifted."""
    uses = [(string, text) for string in rendering.strings for text in _USE.findall(string.template)]
    if any(_SHIFTED.search(text) for _, text in uses) or not any("data_interval_end" in text for _, text in uses):
        return None
    for string, text in uses:
        if "data_interval_start" in text:
            return site.place(string.template, text, string.field)
    return None
