"""Faults that both analysers report, in the same words."""

from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher

from dagtest.model.suggest import did_you_mean
from dagtest.sql.fault import SqlMistake
from dagtest.sql.schemas.known import Known

_LISTED = 12


def unknown_column(message: str, name: str, offset: int, names: Sequence[str], tables: Iterable[Known]) -> SqlMistake:
    """A slip of the finger is an error even where a table may have more columns than are known."""
    names = list(dict.fromkeys(filter(None, names)))
    listing = ", ".join(names[:_LISTED]) + (", ..." if len(names) > _LISTED else "")
    hints = [did_you_mean(name, names) or (listing and f"the columns are {listing}")]
    if origins := " and ".join(dict.fromkeys(table.origin for table in tables)):
        hints.append(f"(according to {origins})")
    is_sure = any(is_slip(name.lower(), known.lower()) for known in names)
    advice = " ".join(filter(None, hints)) or None
    return SqlMistake(
        "unknown-name", offset, message, advice, None if is_sure else "names", is_misspelling(name, names)
    )


def is_misspelling(written: str, names: Iterable[str]) -> bool:
    """Whether a name is one letter away from one of these, or two if it is long. Other digits make another name."""
    written = written.lower()
    for name in map(str.lower, names):
        if is_slip(written, name):
            return True
        edits = [edit for edit in SequenceMatcher(None, written, name).get_opcodes() if edit[0] != "equal"]
        changed = [(written[start:end], name[low:high]) for _, start, end, low, high in edits]
        distance = sum(max(map(len, pair)) for pair in changed)
        if 0 < distance <= 1 + (len(name) >= 8) and not all((old + new).isdigit() for old, new in changed):
            return True
    return False


def is_slip(written: str, meant: str) -> bool:
    """Whether two letters were swapped, or one inside a long word was dropped or doubled."""
    if len(meant) < 4 or written == meant or not (written + meant).replace("_", "").isalpha():
        return False
    if len(written) == len(meant):
        return any(meant == written[:n] + written[n + 1] + written[n] + written[n + 2 :] for n in range(len(meant) - 1))
    shorter, longer = sorted((written, meant), key=len)
    return len(longer) > 4 and any(longer[:n] + longer[n + 1 :] == shorter for n in range(1, len(longer) - 1))


def duplicate_column(name: str, offset: int, from_star: bool) -> SqlMistake:
    message = f"the new table would have two columns named {name}"
    if from_star:
        return SqlMistake("duplicate-column", offset, message, f"join with USING ({name}), or list the columns")
    return SqlMistake("duplicate-column", offset, message, "rename one of them, or leave it out")


def grouping_help(name: str) -> str:
    return f"add {name} to GROUP BY, or aggregate it"
