"""The findings that a repository has accepted for now. They are told apart without line numbers, which drift."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import msgspec

from dagtest.model.errors import InputError
from dagtest.model.findings import Finding
from dagtest.repo.text import read_text
from dagtest.repo.writing import write_file

VERSION = 1
_MAX_BYTES = 64 * 2**20


class Entry(msgspec.Struct, frozen=True, order=True, forbid_unknown_fields=True):
    path: str
    rule: str
    message: str


class Baseline(msgspec.Struct, forbid_unknown_fields=True):
    version: int
    findings: list[Entry]


def entry_of(finding: Finding) -> Entry:
    return Entry(finding.path, finding.rule, finding.message)


def without(findings: Iterable[Finding], known: Iterable[Entry]) -> list[Finding]:
    """Each entry hides one finding, so a second fault of the same words still shows."""
    left = Counter(known)
    kept = []
    for finding in findings:
        entry = entry_of(finding)
        if left[entry]:
            left[entry] -= 1
        else:
            kept.append(finding)
    return kept


def read_baseline(path: Path) -> list[Entry]:
    if not path.exists():
        return []
    from dagtest.repo.yamlfile import parse_json

    data = parse_json(read_text(path, _MAX_BYTES), path)
    if isinstance(data, dict) and data.get("version", VERSION) != VERSION:
        raise InputError(path, None, f"this dagtest reads baselines of version {VERSION} only; upgrade it")
    try:
        return msgspec.convert(data, Baseline).findings
    except msgspec.ValidationError as error:
        raise InputError(path, None, f"not a baseline: {error}") from None


def write_baseline(path: Path, findings: Iterable[Finding]) -> None:
    text = msgspec.json.format(msgspec.json.encode(Baseline(VERSION, sorted(map(entry_of, findings)))))
    write_file(path, text + b"\n")
