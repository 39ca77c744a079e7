"""Suggestions for misspelt names."""

from collections.abc import Iterable
from difflib import get_close_matches


def did_you_mean(name: str, known: Iterable[str]) -> str | None:
    """Return "did you mean 'x'?", or None when nothing is close."""
    by_folded = {candidate.casefold(): candidate for candidate in sorted(known)}
    folded = name.casefold()
    matches = [key for key in by_folded if key.endswith(f".{folded}")] or get_close_matches(folded, by_folded, n=1)
    return f"did you mean {by_folded[matches[0]]!r}?" if matches else None


def with_suggestion(message: str, name: str, known: Iterable[str]) -> str:
    suggestion = did_you_mean(name, known)
    return f"{message}; {suggestion}" if suggestion else message
