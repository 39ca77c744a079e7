"""The rules: pure functions of a snapshot. A repository's own rule files import these names too."""

from dagtest.model.findings import Location, NotChecked, Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.registry import rule

__all__ = ["Location", "NotChecked", "Problem", "Severity", "Snapshot", "rule"]
