"""What the commands share: options, finding the repository, progress and the exit code."""

import os
import sys
from collections.abc import Callable, Collection, Sequence
from functools import wraps
from pathlib import Path
from typing import Any

import click
from msgspec import Struct

from dagtest.cli.completion import environment_names
from dagtest.model.errors import UsageError
from dagtest.model.report import Report
from dagtest.model.settings import Settings
from dagtest.repo.root import missing_path
from dagtest.repo.settings import load_settings
from dagtest.report import FORMATS, write_report
from dagtest.report.summary import summary_parts

Command = Callable[..., int]

_FORMAT_OF_SUFFIX = {
    ".dot": "dot",
    ".html": "html",
    ".json": "json",
    ".md": "markdown",
    ".mmd": "mermaid",
    ".sarif": "sarif",
    ".xml": "junit",
}

env_option = click.option(
    "--env",
    "envs",
    metavar="NAME",
    multiple=True,
    shell_complete=environment_names,
    help="Use this environment; may be repeated.",
)
cache_option = click.option("--no-cache", is_flag=True, help="Neither read nor store earlier results.")
date_option = click.option(
    "--date", metavar="DATE", help="The logical date, or FROM..TO to backfill. The default is the latest run."
)


class Display(Struct):
    """How and where a report is shown."""

    format: str
    output: Path | None
    verbose: bool
    strict: bool
    fail_on_not_checked: bool = False

    def show(self, report: Report) -> int:
        """Return the exit code."""
        report.strict = self.strict
        report.fail_on_not_checked = self.fail_on_not_checked
        write_report(report, self.format, self.output, self.verbose)
        if self.output:
            click.echo("".join(summary_parts(report)), err=True)
        return report.exit_code


def output_options(formats: Collection[str]) -> Callable[[Command], Command]:
    """Give a command `format_name` and `output`."""

    def decorate(command: Command) -> Command:
        @click.option(
            "--format",
            "format_name",
            type=click.Choice(list(formats), case_sensitive=False),
            help="The default is what the suffix of --output implies, else text.",
        )
        @click.option(
            "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write to a file, not to stdout."
        )
        @wraps(command)
        def with_format(format_name: str | None, output: Path | None, **options: Any) -> int:
            implied = _FORMAT_OF_SUFFIX.get(output.suffix.lower()) if output else None
            default = implied if implied in formats else "text"
            return command(format_name=format_name or default, output=output, **options)

        return with_format

    return decorate


def display_options(command: Command) -> Command:
    """Give a command `display`."""

    @output_options(FORMATS)
    @click.option("--verbose", "-v", is_flag=True, help="Show all that was not checked, and tasks' SQL and logs.")
    @click.option("--strict", is_flag=True, help="Fail on warnings too.")
    @click.option(
        "--fail-on",
        type=click.Choice(["not-checked"]),
        help="Also fail on what was not checked or not run, unless the baseline accepts it.",
    )
    @wraps(command)
    def with_display(
        format_name: str, output: Path | None, verbose: bool, strict: bool, fail_on: str | None, **options: Any
    ) -> int:
        return command(display=Display(format_name, output, verbose, strict, bool(fail_on)), **options)

    return with_display


def locate(targets: Sequence[str]) -> tuple[Settings, list[str]]:
    """Find the repository from the targets, and make those that are paths relative to its root."""
    paths = {target: Path(target) for target in targets if Path(target).exists()}
    first = next(iter(paths.values()), None)
    if first is None and (missing := [target for target in targets if "/" in target or target.endswith(".py")]):
        raise UsageError(missing_path(Path(missing[0])))
    settings = load_settings(first or Path.cwd(), named=first is not None)
    relative = [_from_root(paths[target], settings) if target in paths else target for target in targets]
    return settings, [] if "." in relative else relative


def _from_root(path: Path, settings: Settings) -> str:
    """The path may lead through a link, into the root or out of it."""
    spellings = (path.absolute(), path.parent.resolve() / path.name, path.resolve())
    relative = [os.path.relpath(spelling, settings.root) for spelling in spellings]
    folders = tuple(f"{folder}/" for folder in settings.dag_folders)
    for candidate in relative:
        if not candidate.startswith("..") or f"{candidate}/".startswith(folders):
            return candidate
    raise UsageError(f"{path} is outside {settings.root}; check one repository at a time")


def show_progress(text: str) -> None:
    """A line that ends in a newline stays, and is shown even in a log. Any other replaces the one before."""
    if sys.stderr.isatty():
        click.echo(f"\r\x1b[K{text}", nl=False, err=True)
    elif text.endswith("\n"):
        click.echo(text, nl=False, err=True)
