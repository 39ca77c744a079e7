"""Reports. A format is a module with `format_report(report) -> str`, imported when it is first used."""

import os
from collections.abc import Callable, Iterable
from importlib import import_module
from pathlib import Path

from msgspec.structs import replace

from dagtest.model.errors import InputError
from dagtest.model.report import Report
from dagtest.report import terminal
from dagtest.report.masking import MASKER
from dagtest.report.spans import Span, plain
from dagtest.report.text import report_spans


def _format(name: str) -> Callable[[Report], str]:
    return lambda report: import_module(f"{__name__}.{name}").format_report(report)


FORMATS = {name: _format(name) for name in ("text", "json", "github", "markdown", "sarif", "junit", "html")}
_FORMATS_THAT_SHOW_TASKS = ("github", "markdown", "html")


def masked(report: Report, with_dags: bool = True) -> Report:
    """The DAGs are most of a report, so a format that shows only their ids is spared masking them."""
    if with_dags:
        return MASKER.mask_all(report)
    return replace(MASKER.mask_all(replace(report, dags=[])), dags=report.dags)


def write_report(report: Report, name: str = "text", output: Path | None = None, verbose: bool = False) -> None:
    """Send a report to a file or to stdout, with its secrets masked."""
    report = masked(report, with_dags=name in _FORMATS_THAT_SHOW_TASKS)
    if name == "text":
        write_spans(report_spans(report, verbose), output)
    elif name == "github" and output is None:
        terminal.write_verbatim(FORMATS[name](report))
    else:
        write_output(FORMATS[name](report), output)
    # GitHub shows only ten annotations of each level for a step, so the step summary carries the whole report.
    if name == "github" and (summary := os.environ.get("GITHUB_STEP_SUMMARY")):
        _save(FORMATS["markdown"](report), Path(summary), "a")


def write_spans(spans: Iterable[Span], output: Path | None) -> None:
    if output is None:
        terminal.show(spans)
    else:
        _save(plain(spans), output, "w")


def write_output(text: str, output: Path | None) -> None:
    if output is None:
        terminal.write(text)
    else:
        _save(text, output, "w")


def _save(text: str, path: Path, mode: str) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open(mode, encoding="utf-8", errors="backslashreplace") as file:
            file.write(text)
    except OSError as error:
        raise InputError(path, None, f"cannot write the report: {error.strerror}") from None
