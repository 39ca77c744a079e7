"""`--update-baseline`, for `check` and `run`."""

from typing import Literal

import click

from dagtest.model.report import Report
from dagtest.model.settings import Settings
from dagtest.repo.baseline import write_baseline
from dagtest.report.masking import MASKER
from dagtest.report.words import count

update_baseline_option = click.option(
    "--update-baseline",
    is_flag=True,
    help="Accept today's findings, and what is not checked, so that only new ones fail.",
)


def save_baseline(settings: Settings, report: Report, command: Literal["check", "run"]) -> int:
    write_baseline(settings.path(settings.baseline), report, command, MASKER.mask)
    gaps = f", and {len(report.not_checked)} not checked" if report.not_checked else ""
    click.echo(f"{settings.baseline} now holds {count(len(report.findings), 'finding')}{gaps}")
    return 0
