"""MySQL's collations and character sets. The default collation ignores case and accents."""

import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from dagtest.fakes.databases.errors import UnsupportedError
from dagtest.fakes.databases.values.types import SqlType

DEFAULT_COLLATION = "utf8mb4_0900_ai_ci"
DUCKDB_COLLATION = "nocase.icu_noaccent"
DUCKDB_FOLDING = "translate(strip_accents(lower({})), 'øđł', 'odl')"
"""For LIKE, which compares letter by letter, and to which DuckDB does not apply a collation."""
_UNCOMPOSED = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "đ": "d", "ð": "d", "ł": "l", "ħ": "h"})
_CHARSETS = {
    "utf8mb4": DEFAULT_COLLATION, "utf8mb3": "utf8mb3_general_ci", "utf8": "utf8mb3_general_ci",
    "latin1": "latin1_swedish_ci", "ascii": "ascii_general_ci",
}  # fmt: skip
_CODECS = {"latin1": "cp1252", "ascii": "ascii"}
_LAST_OF_THREE_BYTES = "\uffff"


def folded(text: str) -> str:
    """Equal for texts that the default collation takes to be equal."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")
    return unicodedata.normalize("NFC", bare).translate(_UNCOMPOSED)


def comparison_key(type_: SqlType, text: str) -> str:
    """Equal for texts that a column of this type takes to be equal."""
    text = text.rstrip(" ") if ignores_trailing_spaces(type_) else text
    return text if type_.binary else folded(text)


def ignores_trailing_spaces(type_: SqlType) -> bool:
    """All collations from before MySQL 8 do."""
    return bool(type_.collation) and not any(mark in type_.collation for mark in ("_0900_", "_nopad_"))


def collated(type_: SqlType, name: str) -> SqlType:
    """Text under a collation, or under the default one of a character set. Other types have none."""
    if type_.kind != "text":
        return type_
    name = name.lower()
    collation = name if "_" in name else _CHARSETS.get(name, f"{name}_general_ci")
    if not collation.endswith(("_ci", "_bin")) or "_as_" in collation or name == "binary":
        raise UnsupportedError(f"the collation or character set {name}")
    return replace(type_, binary=collation.endswith("_bin"), collation=collation)


def inheriting(type_: SqlType, operands: Iterable[SqlType]) -> SqlType:
    """Text that is computed from other text keeps its collation, and a case-sensitive one wins."""
    for operand in operands if type_.kind == "text" else ():
        if not type_.binary and (operand.binary or operand.collation):
            type_ = replace(type_, binary=operand.binary, collation=operand.collation)
    return type_


def charset_of(type_: SqlType) -> str:
    return (type_.collation or DEFAULT_COLLATION).partition("_")[0]


def check_charset(type_: SqlType) -> None:
    """A column of any other character set acts as UTF-8, but converting to one must give its bytes."""
    if charset_of(type_) not in _CHARSETS:
        raise UnsupportedError(f"the character set {charset_of(type_)}")


def codec_of(type_: SqlType) -> str:
    return _CODECS.get(charset_of(type_), "utf-8")


def can_hold(type_: SqlType, text: str) -> bool:
    if text.isascii():
        return True
    if charset_of(type_) in ("utf8", "utf8mb3") and max(text) > _LAST_OF_THREE_BYTES:
        return False
    return text.encode(codec_of(type_), "replace").decode(codec_of(type_)) == text
