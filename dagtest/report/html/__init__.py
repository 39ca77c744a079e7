"""One self-contained page. Its data is JSON, which its scripts write into the page as text, never as markup."""

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import Any

from msgspec.structs import asdict

from dagtest.model.report import Report
from dagtest.report import data_diffs
from dagtest.report.html.dags import dag_data, dags_with_runs, with_accesses_of_runs
from dagtest.report.html.gaps import gaps_data
from dagtest.report.html.lineage import lineage_data
from dagtest.report.json import plain_data
from dagtest.report.next_steps import next_steps
from dagtest.report.results import all_runs, detailed_findings
from dagtest.report.summary import summarise, summary_parts, verdict
from dagtest.report.words import headline, scope

SCRIPTS = (
    "dom.js",
    "keys.js",
    "picture.js",
    "findings.js",
    "runs.js",
    "task.js",
    "dags.js",
    "lineage.js",
    "gaps.js",
    "changes.js",
    "main.js",
)


def format_report(report: Report) -> str:
    assets = files(__package__) / "assets"
    script = "".join((assets / name).read_text(encoding="utf-8") for name in SCRIPTS)
    return Template((assets / "page.html").read_text(encoding="utf-8")).substitute(
        style=(assets / "page.css").read_text(encoding="utf-8"),
        data=json.dumps(plain_data(_page_data(report)), separators=(",", ":")).replace("<", "\\u003c"),
        script=script,
        script_hash=b64encode(sha256(script.encode()).digest()).decode(),
    )


def _page_data(report: Report) -> dict[str, Any]:
    dags = dags_with_runs(report)
    findings = detailed_findings(report)
    return {
        "command": "run" if report.runs else "check",
        "verdict": verdict(report),
        "subject": summary_parts(report)[0].rstrip(": "),
        "summary": summarise(report),
        "baselined": report.baselined,
        "findings": findings,
        "scopes": [scope(finding) for finding in findings],
        "rules": {rule.name: headline(rule.doc) for rule in report.rules},
        "gaps": gaps_data(report, dags),
        "next_steps": next_steps(all_runs(report)),
        "files": report.files,
        "dags": [dag_data(entry) for entry in dags],
        "lineage": lineage_data([with_accesses_of_runs(entry) for entry in dags]),
        "changes": _changes_data(report),
    }


def _changes_data(report: Report) -> dict[str, Any] | None:
    if report.data_diffs is None:
        return None
    return {
        "conclusion": f"{data_diffs.conclusion(report.data_diffs)} {data_diffs.caveat(report)}".rstrip(),
        "diffs": [asdict(diff) | {"headline": data_diffs.headline(diff)} for diff in report.data_diffs],
    }
