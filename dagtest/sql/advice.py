"""Faults that both analysers report, in the same words."""

from collections.abc import Iterable, Sequence

from dagtest.model.suggest import did_you_mean
from dagtest.sql.fault import Fault
from dagtest.sql.schemas.known import Known

_LISTED = 12


def unknown_column(message: str, name: str, offset: int, names: Sequence[str], tables: Iterable[Known]) -> Fault:
    """A slip of the finger is an error even where a table may have more columns than are known."""
    names = list(dict.fromkeys(filter(None, names)))
    listing = ", ".join(names[:_LISTED]) + (", ..." if len(names) > _LISTED else "")
    hints = [did_you_mean(name, names) or (listing and f"the columns are {listing}")]
    if origins := " and ".join(dict.fromkeys(table.origin for table in tables)):
        hints.append(f"(according to {origins})")
    is_sure = any(is_slip(name.lower(), known.lower()) for known in names)
    return Fault("unknown-name", offset, message, " ".join(filter(None, hints)) or None, None if is_sure else "names")


def is_slip(written: str, meant: str) -> bool:
    """Whether two letters were swapped, or one inside a long word was dropped or doubled."""
    if len(meant) < 4 or written == meant or not (written + meant).replace("_", "").isalpha():
        return False
    if len(written) == len(meant):
        return any(meant == written[:n] + written[n + 1] + written[n] + written[n + 2 :] for n in range(len(meant) - 1))
    shorter, longer = sorted((written, meant), key=len)
    return len(longer) > 4 and any(longer[:n] + longer[n + 1 :] == shorter for n in range(1, len(longer) - 1))


def duplicate_column(name: str, offset: int, from_star: bool) -> Fault:
    message = f"the new table would have two columns named {name}"
    if from_star:
        return Fault("duplicate-column", offset, message, f"join with USING ({name}), or list the columns")
    return Fault("duplicate-column", offset, message, "rename one of them, or leave it out")


def grouping_help(name: str) -> str:
    return f"add {name} to GROUP BY, or aggregate it"
