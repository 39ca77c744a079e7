"""SARIF 2.1.0, for code scanning."""

import json
from importlib.metadata import version
from inspect import cleandoc
from posixpath import join, normpath
from typing import Any
from urllib.parse import quote

from dagtest.model.findings import Finding, NotChecked
from dagtest.model.report import Report, RuleInfo
from dagtest.report.results import detailed_findings, explanation
from dagtest.report.summary import told
from dagtest.report.words import headline, printable

# SARIF reads `[text](target)` in a plain message as a link.
_BRACKETS = str.maketrans({"[": r"\[", "]": r"\]"})


def format_report(report: Report) -> str:
    used = {finding.rule for finding in report.findings}
    rules = [_rule(rule) for rule in report.rules if rule.name in used]
    gaps = [
        {"level": "note", "message": _message(f"not checked: {told(gap)}"), "locations": _locations(gap, report)}
        for gap in report.not_checked
    ]
    run = {
        "tool": {"driver": {"name": "dagtest", "version": version("dagtest"), "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": gaps}],
        "results": [_result(finding, report) for finding in detailed_findings(report)],
    }
    document = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return f"{json.dumps(document, indent=2)}\n"


def _rule(rule: RuleInfo) -> dict[str, Any]:
    page = cleandoc(rule.doc)
    return {
        "id": rule.name,
        "shortDescription": {"text": headline(page)},
        "help": {"text": page, "markdown": page},
        "defaultConfiguration": {"level": rule.severity.value},
    }


def _result(finding: Finding, report: Report) -> dict[str, Any]:
    return {
        "ruleId": finding.rule,
        "level": finding.severity.value,
        "message": _message(explanation(finding)),
        "locations": _locations(finding, report),
    }


def _message(text: str) -> dict[str, str]:
    text = printable(text)
    return {"text": text.translate(_BRACKETS) if "](" in text else text}


def _locations(item: Finding | NotChecked, report: Report) -> list[dict[str, Any]]:
    if not item.path:
        return []
    uri = quote(normpath(join(report.root_in_git, item.path)), errors="surrogateescape")
    # GitHub wants a region even for a finding about a whole file.
    region = {"startLine": item.line or 1}
    if isinstance(item, Finding) and item.column:
        region["startColumn"] = item.column
    return [{"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}]
