"""What the probes of `--probe` and `--twice` found."""

from __future__ import annotations

from typing import Any, Literal

from msgspec import Struct

from dagtest.model.findings import Detail, Location

ProbeName = Literal["rows", "rerun", "next interval", "late run", "calendar", "failure"]


class Evidence(Struct):
    """The rows or keys that show a fault."""

    title: str
    columns: list[str]
    rows: list[list[Any]]
    """The first few, as JSON values."""
    total: int


class ProbeFault(Struct, kw_only=True):
    rule: str
    run: str
    """The name of the run that shows it."""
    task: str
    location: Location
    message: str
    evidence: list[Evidence] = []
    details: list[Detail] = []
    is_certain: bool = True
    """False if working DAGs sometimes do this on purpose, which makes it a warning."""


class ProbeResult(Struct, kw_only=True):
    """A probe that does not apply to a DAG, such as `late run` where nothing reads the clock, has none."""

    probe: ProbeName
    faults: list[ProbeFault] = []
    not_judged: list[str] = []
    """Why it could not judge the DAG, or a part of it."""
