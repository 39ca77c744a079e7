"""String functions that the module was built without, or without Unicode's tables for."""

import unicodedata
from base64 import b32decode, b32encode, b64decode
from collections.abc import Callable
from typing import Literal

from dagtest.fakes.bigquery.rewrites.callbacks import Callbacks
from dagtest.model.tables import Column
from dagtest.sql.googlesql import SyntaxNode
from dagtest.sql.googlesql.edits import Pieces, fill, joined
from dagtest.sql.googlesql.errors import Failed

# Text of these characters is its own normal form, and LOWER folds its case.
_ASCII, _COMPOSED_LATIN = r"\x00-\x7f", r"\x{c0}-\x{de}\x{e0}-\x{ff}"
_FORMS: tuple[Literal["NFC", "NFD", "NFKC", "NFKD"], ...] = ("NFC", "NFD", "NFKC", "NFKD")
_NORMALIZED = "WITH(_text AS STRUCT<s STRING>(({text})).s, IF(REGEXP_CONTAINS(_text, r'[^{plain}]'), {asked}, {same}))"


def normalize(callbacks: Callbacks, call: SyntaxNode, name: str) -> Pieces | None:
    if not call.arguments:
        return None
    text, *rest = call.arguments
    written = " ".join(argument.text.upper() for argument in rest) or "NFC"
    if written not in _FORMS:
        return None
    form = _FORMS[_FORMS.index(written)]
    folds = name == "NORMALIZE_AND_CASEFOLD"

    def compute(arguments: dict[str, str]) -> str:
        normal = unicodedata.normalize(form, arguments["_text"])
        return unicodedata.normalize(form, normal.casefold()) if folds else normal

    return fill(
        _NORMALIZED,
        text=text,
        plain=_ASCII + (_COMPOSED_LATIN if form.endswith("C") else ""),
        asked=callbacks.lookup(f"{name} {form}", ["_text"], compute, Column("", "STRING")),
        same="LOWER(_text)" if folds else "_text",
    )


def base32(callbacks: Callbacks, call: SyntaxNode, name: str) -> Pieces | None:
    takes, gives, compute = _BASE32[name]
    if len(call.arguments or ()) != 1 or call.function.dotted.upper() != name:
        return None
    asked = callbacks.lookup(name, ["_given"], lambda arguments: compute(arguments["_given"]), Column("", gives))
    return [f"WITH(_given AS STRUCT<x {takes}>((", call.arguments[0], f")).x, IF(_given IS NULL, NULL, {asked}))"]


def _from_base32(text: str) -> bytes:
    try:
        return b32decode(text + "=" * (-len(text) % 8), casefold=True)
    except ValueError:
        raise Failed("Failed to decode invalid base32 string") from None


def collated_comparison(comparison: SyntaxNode) -> Pieces | None:
    """Equality under `und:ci` needs no collation tables."""
    operands = [comparison.lhs, *(comparison.items("in_list") or [comparison.rhs])]
    is_equality = comparison.op in (None, "EQ", "NE", "NE2", "LIKE") and None not in operands
    if not is_equality or not any(map(_ignores_case, operands)):
        return None
    left, *right = (["LOWER(", one.arguments[0] if _ignores_case(one) else one, ")"] for one in operands)
    negation = "NOT " if comparison.is_not or comparison.op in ("NE", "NE2") else ""
    return [*left, f" {negation}{'LIKE' if comparison.op == 'LIKE' else 'IN'} (", *joined(", ", right), ")"]


def _ignores_case(operand: SyntaxNode) -> bool:
    is_collate = operand.kind == "FunctionCall" and operand.function.dotted.upper() == "COLLATE"
    return is_collate and len(operand.children) == 3 and operand.children[2].string_value == "und:ci"


# By function: the types of its argument and its result. Bytes reach Python in base64.
_BASE32: dict[str, tuple[str, str, Callable[[str], object]]] = {
    "TO_BASE32": ("BYTES", "STRING", lambda encoded: b32encode(b64decode(encoded)).decode()),
    "FROM_BASE32": ("STRING", "BYTES", _from_base32),
}
