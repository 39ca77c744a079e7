"""MySQL's default collation, which ignores case and accents."""

import unicodedata

DUCKDB_COLLATION = "nocase.icu_noaccent"
DUCKDB_FOLDING = "translate(strip_accents(lower({})), 'øđł', 'odl')"
"""For where DuckDB does not apply a collation."""
_UNCOMPOSED = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "đ": "d", "ð": "d", "ł": "l", "ħ": "h"})


def folded(text: str) -> str:
    """Equal for texts that utf8mb4_0900_ai_ci takes to be equal."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold())
    bare = "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")
    return unicodedata.normalize("NFC", bare).translate(_UNCOMPOSED)
