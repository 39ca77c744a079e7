"""Format elements of dates and times that BigQuery has, and that the module's C library skips or fails on."""

import re

from dagtest.fakes.bigquery.rewrites.callbacks import UNSUPPORTED
from dagtest.fakes.bigquery.storage.cells import string_literal
from dagtest.sql.googlesql import SyntaxNode, Unsupported
from dagtest.sql.googlesql.edits import Pieces, fill, joined

FUNCTIONS = [f"{verb}_{kind}" for verb in ("PARSE", "FORMAT") for kind in ("DATE", "DATETIME", "TIME", "TIMESTAMP")]

_LOWER = "\x01"
"""Marks the AM or PM that is to be in lower case."""
_ELEMENT = re.compile(r"%([-_0O]?)(.?)", re.DOTALL)
_KNOWN = frozenset("aAbBcCdDeEFgGhHIjmMnpQrRsStTuUVwWxXyYzZ%123456789")
# None stands for an element that nothing can replace.
_REPLACEMENTS: dict[str, dict[str, str | None]] = {
    "PARSE": {"%F": "%Y-%m-%d", "%k": " %H", "%l": " %I", "%P": "%p"}
    | dict.fromkeys(("%G", "%g", "%J", "%V", "%U", "%W", "%u", "%w")),
    "FORMAT": {"%k": "%_H", "%l": "%_I", "%P": f"{_LOWER}%p", "%^": None, "%#": None, "%J": None},
}


def portable_format(call: SyntaxNode, name: str) -> Pieces | None:
    if not call.arguments:
        return None
    (given, *rest), replacements = call.arguments, _REPLACEMENTS[name.partition("_")[0]]
    if given.kind != "StringLiteral":
        pattern = string_literal("|".join(map(re.escape, replacements)))
        refusal = f"ERROR('{UNSUPPORTED}this computed format of a date or time')"
        guarded = fill(f"IF(REGEXP_CONTAINS({{given}}, {pattern}), {refusal}, {{given}})", given=given)
        return [call.function, "(", *joined(", ", [guarded, *rest]), ")"]

    def replace(element: re.Match[str]) -> str:
        plain = f"%{element[2]}"
        if name.startswith("FORMAT") and plain not in replacements:
            # BigQuery prints what it does not know as it stands.
            return element[0] if element[2] in _KNOWN else f"%{element[0]}"
        if (replacement := replacements.get(plain, plain)) is None:
            raise Unsupported(f"the format element {plain} in {name}")
        return replacement.replace("_", element[1]) if element[1] and "_" in replacement else replacement

    portable = _ELEMENT.sub(replace, given.string_value)
    pieces = [call.function, "(", *joined(", ", [string_literal(portable), *rest]), ")"]
    if _LOWER in portable:
        return ["REPLACE(REPLACE(", *pieces, f", '{_LOWER}AM', 'am'), '{_LOWER}PM', 'pm')"]
    return None if portable == given.string_value else pieces
