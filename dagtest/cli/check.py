"""`dagtest check`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from dagtest.api import Workspace
from dagtest.cli import print_error
from dagtest.cli.options import finish, locate, report_options, show_progress
from dagtest.model.errors import UsageError
from dagtest.model.settings import Settings
from dagtest.repo.baseline import write_baseline
from dagtest.report.words import count


@click.command()
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path())
@click.option("--staged", is_flag=True, help="Report only on what is staged in git.")
@click.option("--since", metavar="REF", help="Report only on what has changed since the branch left REF.")
@click.option("--watch", is_flag=True, help="Keep Airflow loaded, and check again at each save.")
@click.option("--select", metavar="RULES", multiple=True, help="Apply only these rules: names or globs, with commas.")
@click.option("--ignore", metavar="RULES", multiple=True, help="Leave out these rules.")
@click.option("--update-baseline", is_flag=True, help="Accept today's findings, so that only new ones are reported.")
@report_options
def check(
    paths: tuple[str, ...],
    staged: bool,
    since: str | None,
    watch: bool,
    select: tuple[str, ...],
    ignore: tuple[str, ...],
    update_baseline: bool,
    envs: tuple[str, ...],
    no_cache: bool,
    **shown: Any,
) -> int:
    """Load every DAG, render its templates and apply the rules. Runs no task.

    \b
    Examples:
      dagtest check
      dagtest check dags/sales --env PROD
      dagtest check --since origin/main --format github
      dagtest check --watch
    """
    if staged + bool(since) + watch + update_baseline > 1:
        raise UsageError("give only one of --staged, --since, --watch and --update-baseline")
    if missing := [path for path in paths if not Path(path).exists()]:
        raise UsageError(f"{missing[0]} does not exist")

    def with_rules(settings: Settings) -> Settings:
        settings.select, settings.ignore = _names(select) or settings.select, settings.ignore + _names(ignore)
        return settings

    settings, relative = locate(paths)
    if watch:
        return _watch(lambda: with_rules(locate(paths)[0]), relative, envs, not no_cache, shown)
    with Workspace(with_rules(settings), cache=not no_cache, progress=show_progress) as workspace:
        if update_baseline:
            if relative or envs or select or ignore:
                raise UsageError("a baseline covers the whole repository: give no paths, --env, --select or --ignore")
            findings = workspace.check(baseline=False).findings
            write_baseline(settings.path(settings.baseline), findings)
            click.echo(f"{settings.baseline} now holds {count(len(findings), 'finding')}")
            return 0
        if staged or since:
            compare = shown["format_name"] in ("github", "markdown", "html")
            report = workspace.check_change(since, relative, envs=envs, compare=compare)
        else:
            report = workspace.check(relative, envs=envs)
    return finish(report, **shown)


def _names(values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


def _watch(
    settings: Callable[[], Settings], paths: list[str], envs: tuple[str, ...], cache: bool, shown: dict[str, Any]
) -> int:
    from dagtest.api.watching import watch

    for outcome in watch(settings, paths, envs, cache, show_progress):
        click.clear()
        if isinstance(outcome, UsageError):
            print_error(outcome)
        else:
            finish(outcome, **shown)
        click.echo("watching for changes; Ctrl-C stops", err=True)
    return 0
