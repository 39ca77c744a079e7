"""Printing to stdout. rich takes a fifth of a warm check to import, so only coloured output pays for it."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from inspect import cleandoc

from dagtest.model.report import Report, RuleInfo
from dagtest.report.spans import Span, line, plain
from dagtest.report.text import report_spans
from dagtest.report.words import headline, printable

STYLES = {
    "error": "bold red",
    "warning": "bold yellow",
    "passed": "green",
    "gap": "magenta",
    "help": "bold cyan",
    "name": "cyan",
    "margin": "blue",
    "title": "bold",
    "faint": "dim",
}
# GitHub's runner obeys `::name::` at the start of a line, and `##[name]` anywhere in it.
_WORKFLOW_COMMAND = re.compile(r"^[^\S\n]*:(?=:.*::)|#(?=#\[)", re.MULTILINE)


def write(text: str) -> None:
    """Write text in which nothing is meant for a CI runner."""
    if os.environ.get("GITHUB_ACTIONS"):
        text = _WORKFLOW_COMMAND.sub(lambda match: f"{match[0][:-1]}\\u{ord(match[0][-1]):04x}", text)
    write_verbatim(text)


def write_verbatim(text: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(text.encode(encoding, "backslashreplace").decode(encoding))
    sys.stdout.flush()


def show(spans: Iterable[Span]) -> None:
    if not _wants_colour():
        write(plain(spans))
        return
    from rich.console import Console
    from rich.syntax import Syntax
    from rich.text import Text

    sql = Syntax("", "sql", theme="ansi_dark", background_color="default")
    page = Text()
    for text, style in spans:
        page.append(sql.highlight(text)[: len(text)] if style == "sql" and text else Text(text, STYLES.get(style, "")))
    console = Console(soft_wrap=True)
    with console.capture() as capture:
        console.print(page, end="")
    write(capture.get())


def _wants_colour() -> bool:
    return not os.environ.get("NO_COLOR") and (sys.stdout.isatty() or bool(os.environ.get("FORCE_COLOR")))


def print_report(report: Report, verbose: bool = False) -> None:
    """Print dry runs, findings and the summary. `verbose` adds SQL, logs and all that was not checked."""
    spans = report_spans(report, verbose)
    if report.findings or report.not_checked or report.runs:
        show(spans)
    else:
        write(plain(spans))


def print_rules(rules: Sequence[RuleInfo]) -> None:
    width = max((len(rule.name) for rule in rules), default=0)
    spans: list[Span] = []
    for rule in rules:
        severity = rule.severity.value
        spans += line((f"{rule.name:<{width}}  ", "name"), (f"{severity:<9}", severity), headline(rule.doc))
    show(spans)


def print_rule(rule: RuleInfo) -> None:
    """Print a rule's page. Its doc is Markdown."""
    severity = rule.severity.value
    show([*line((f"{severity}[{rule.name}]", severity)), *line()])
    page = printable(cleandoc(rule.doc))
    if _wants_colour():
        from rich.console import Console
        from rich.markdown import Markdown

        Console().print(Markdown(page, code_theme="ansi_dark", hyperlinks=False), width=100)
    else:
        write(f"{page}\n")
