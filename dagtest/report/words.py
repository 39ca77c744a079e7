"""Small pieces of wording that every format shares."""

import re
from collections.abc import Sequence
from datetime import datetime, time

from dagtest.model.dags import DagFacts, Task
from dagtest.model.findings import Finding

_CELL_WIDTH = 40
# Controls but tab and newline, Unicode's line and direction marks, and what neither UTF-8 nor XML can hold.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey, as Python would: `\\x1b`."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\\n")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listing(names: Sequence[str], limit: int = 3) -> str:
    """Join names as `a, b and c`, or `a, b, c and 7 more`."""
    shown = [*names[:limit], f"{len(names) - limit} more"] if len(names) > limit + 1 else list(names)
    return f"{', '.join(shown[:-1])} and {shown[-1]}" if len(shown) > 1 else "".join(shown)


def place(path: str | None, line: int | None) -> str:
    return f"{path}:{line}" if path and line else path or ""


def moment(date: datetime | None) -> str:
    if date is None:
        return "no logical date"
    return date.date().isoformat() if date.time() == time() else date.isoformat(" ", "minutes")


def clip(text: str, width: int) -> str:
    return f"{text[: width - 1]}…" if len(text) > width else text


def cell_text(value: object) -> str:
    return "NULL" if value is None else clip(one_line(str(value)).expandtabs(1), _CELL_WIDTH)


def schedule(dag: DagFacts) -> str:
    return ", ".join(dag.assets) or dag.schedule or "none"


def operator_name(task: Task) -> str:
    return task.operator.rpartition(".")[2]


def scope(finding: Finding) -> list[str]:
    """Say which task, environments and other files a finding concerns."""
    envs = f"in {listing(finding.envs)}" if finding.envs not in ([], ["default"]) else ""
    others = [path for path in finding.affects if path != finding.path]
    notes = [", ".join(filter(None, (_owner(finding), envs))), f"affects {listing(others)}" if others else ""]
    return [note for note in notes if note]


def _owner(finding: Finding) -> str:
    if finding.task and finding.other_tasks:
        return f"task {finding.task} and {len(finding.other_tasks)} more"
    if finding.task:
        return f"task {finding.task}"
    return f"DAG {finding.dag}" if finding.dag else ""


def headline(doc: str) -> str:
    """The first paragraph of a rule's page."""
    return " ".join(doc.strip().partition("\n\n")[0].split())
