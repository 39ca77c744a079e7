"""What the commands share: options, finding the repository, progress and the exit code."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from dagtest.model.errors import UsageError
from dagtest.model.report import Report
from dagtest.model.settings import Settings
from dagtest.repo.settings import load_settings
from dagtest.report import FORMATS, write_report

Command = TypeVar("Command", bound=Callable[..., Any])

env_option = click.option("--env", "envs", metavar="NAME", multiple=True, help="Use this environment; may be repeated.")
cache_option = click.option("--no-cache", is_flag=True, help="Neither read nor store earlier results.")
format_option = click.option(
    "--format", "format_name", type=click.Choice(list(FORMATS)), default="text", help="The kind of report."
)
output_option = click.option(
    "--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Write to a file, not to stdout."
)
_verbose_option = click.option("--verbose", "-v", is_flag=True, help="Show all that was not checked, and tasks' logs.")
_strict_option = click.option("--strict", is_flag=True, help="Fail on warnings too.")


def report_options(command: Command) -> Command:
    for option in (_strict_option, _verbose_option, output_option, format_option, cache_option, env_option):
        command = option(command)
    return command


def locate(targets: Sequence[str]) -> tuple[Settings, list[str]]:
    """Find the repository from the targets, and make those that are paths relative to its root."""
    paths = {target: Path(target) for target in targets if Path(target).exists()}
    first = next(iter(paths.values()), None)
    if first is None and (missing := [target for target in targets if "/" in target or target.endswith(".py")]):
        raise UsageError(f"{missing[0]} does not exist")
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


def finish(report: Report, format_name: str, output: Path | None, verbose: bool, strict: bool) -> int:
    report.strict = strict
    write_report(report, format_name, output, verbose)
    return int(report.failed)
