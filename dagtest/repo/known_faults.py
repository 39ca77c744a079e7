"""Telling old faults from new ones. A fault is known by its rule, its file and what it affects, not by its line."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from dagtest.model.findings import Finding, NotChecked
from dagtest.model.obstacles import Cause


class KnownFinding(Struct, frozen=True, order=True, omit_defaults=True, forbid_unknown_fields=True):
    path: str
    rule: str
    message: str
    code: str = ""
    """A digest of the source line, by which the fault is recognised once its message is reworded."""
    affects: tuple[str, ...] = ()
    """Its tasks, as `dag_id.task_id`, or else its DAG files. Baselines of version 1 have none."""
    envs: tuple[str, ...] = ()


class KnownGap(Struct, frozen=True, order=True, omit_defaults=True, forbid_unknown_fields=True):
    cause: Cause
    path: str = ""
    file: str = ""
    dag: str = ""
    task: str = ""


Likeness = Callable[[KnownFinding, Finding], bool]


def known_finding(finding: Finding) -> KnownFinding:
    return KnownFinding(
        finding.path, finding.rule, finding.message, _code(finding), tuple(_affected(finding)), tuple(finding.envs)
    )


def known_gap(gap: NotChecked) -> KnownGap:
    return KnownGap(gap.cause, gap.path or "", gap.file or "", gap.dag or "", gap.task or "")


def accept_gaps(gaps: Iterable[NotChecked], known: Iterable[KnownGap]) -> list[NotChecked]:
    accepted = set(known)
    return [replace(gap, accepted=True) if accepted and known_gap(gap) in accepted else gap for gap in gaps]


def new_findings(findings: Sequence[Finding], known: Iterable[KnownFinding], is_alike: Likeness) -> list[Finding]:
    """Leave out what is known. An entry excuses one finding for each thing that it affects, so a second one shows."""
    entries: dict[tuple[str, str, str | None], list[KnownFinding]] = defaultdict(list)
    for entry in known:
        for name in entry.affects or [None]:
            entries[entry.path, entry.rule, name].append(entry)
    if not entries:
        return list(findings)

    def take(finding: Finding, name: str | None, matches: Likeness) -> bool:
        candidates = entries[finding.path, finding.rule, name]
        for index, entry in enumerate(candidates):
            if (not entry.envs or set(finding.envs) <= set(entry.envs)) and matches(entry, finding):
                del candidates[index]
                return True
        return False

    unexcused = [_affected(finding) for finding in findings]
    # The same words come first, so that a new fault cannot take the entry of an old one that is still there.
    for matches in (_has_same_message, is_alike):
        for finding, names in zip(findings, unexcused, strict=True):
            if names and take(finding, None, matches):
                names.clear()
            names[:] = [name for name in names if not take(finding, name, matches)]
    return [_narrowed(finding, names) for finding, names in zip(findings, unexcused, strict=True) if names]


def is_reworded(entry: KnownFinding, finding: Finding) -> bool:
    """For an entry that another release, or another day, may have put in other words."""
    return entry.code in ("", _code(finding)) and not _names_something_else(entry.message, finding)


def differs_only_in_numbers(entry: KnownFinding, finding: Finding) -> bool:
    """For an entry of this release and day: line numbers move, and so do addresses in memory."""
    return _without_numbers(entry.message) == _without_numbers(finding.message)


def _has_same_message(entry: KnownFinding, finding: Finding) -> bool:
    return entry.message == finding.message


def _names_something_else(old_message: str, finding: Finding) -> bool:
    """The wording is the same but for a name, as when one misspelt column gives way to another."""
    old, new = (re.findall(r"[\w*]+", _without_numbers(message)) for message in (old_message, finding.message))
    if len(old) != len(new):
        return False
    swapped = {word for was, word in zip(old, new, strict=True) if word not in old and "*" not in was}
    quoted = " ".join(re.findall(r"['\"`](\S+)['\"`]", finding.message))
    return len(swapped) <= 2 and not swapped.isdisjoint(re.findall(r"\w+", f"{quoted} {finding.excerpt or ''}"))


def _without_numbers(message: str) -> str:
    return re.sub(r"0x[0-9a-f]+|(?<![A-Za-z_])\d+", "", message)


def _code(finding: Finding) -> str:
    line = re.sub(r"[\s'\"]", "", finding.excerpt or "")
    return hashlib.sha256(line.encode(errors="replace")).hexdigest()[:12] if line else ""


def _tasks(finding: Finding) -> list[tuple[str, str]]:
    first = [(finding.dag, finding.task)] if finding.dag and finding.task else []
    return [*first, *finding.other_tasks]


def _affected(finding: Finding) -> list[str]:
    return sorted({".".join(ids) for ids in _tasks(finding)} or finding.affects or [finding.path])


def _narrowed(finding: Finding, names: list[str]) -> Finding:
    """An old fault that has spread names only what it newly affects."""
    if tasks := [ids for ids in _tasks(finding) if ".".join(ids) in names]:
        return replace(finding, dag=tasks[0][0], task=tasks[0][1], other_tasks=tasks[1:])
    return replace(finding, affects=[path for path in finding.affects if path in names])
