"""The file that holds what a repository has accepted for now."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec
from msgspec.structs import replace

from dagtest.model.errors import InputError
from dagtest.model.report import Report
from dagtest.repo.known_faults import KnownFinding, KnownGap, known_finding, known_gap
from dagtest.repo.text import read_text

VERSION = 2
_MAX_BYTES = 64 * 2**20


class Accepted(msgspec.Struct, forbid_unknown_fields=True):
    findings: list[KnownFinding] = []
    not_checked: list[KnownGap] = []


class Baseline(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    """`dagtest check` fills the top level, and `dagtest run` its own section."""

    version: int
    findings: list[KnownFinding]
    not_checked: list[KnownGap] = []
    run: Accepted | None = None


def read_baseline(path: Path) -> Accepted:
    """Both commands accept all of it, as a file that does not load is a finding of both."""
    baseline = _read(path)
    of_runs = baseline.run or Accepted()
    return Accepted(baseline.findings + of_runs.findings, baseline.not_checked + of_runs.not_checked)


def write_baseline(path: Path, report: Report, command: Literal["check", "run"], mask: Callable[[str], str]) -> None:
    """Replace one command's entries, and keep the other's."""
    from dagtest.repo.writing import write_file

    findings = sorted(replace(known_finding(each), message=mask(each.message)) for each in report.findings)
    gaps = sorted(set(map(known_gap, report.not_checked)))
    baseline = replace(_read(path), version=VERSION)
    if command == "run":
        baseline.run = Accepted(findings, gaps)
    else:
        baseline.findings, baseline.not_checked = findings, gaps
    write_file(path, msgspec.json.format(msgspec.json.encode(baseline)) + b"\n")


def _read(path: Path) -> Baseline:
    if not path.exists():
        return Baseline(VERSION, [])
    from dagtest.repo.yamlfile import parse_json

    data = parse_json(read_text(path, _MAX_BYTES), path)
    if isinstance(data, dict) and data.get("version", VERSION) not in (1, VERSION):
        raise InputError(path, None, f"this dagtest reads baselines up to version {VERSION}; upgrade it")
    try:
        return msgspec.convert(data, Baseline)
    except msgspec.ValidationError as error:
        raise InputError(path, None, f"not a baseline: {error}") from None
