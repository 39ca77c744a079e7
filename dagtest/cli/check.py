"""`dagtest check`."""

from collections.abc import Callable
from pathlib import Path

import click

from dagtest.api import Workspace
from dagtest.cli import print_error
from dagtest.cli.baseline import save_baseline, update_baseline_option
from dagtest.cli.completion import rule_names
from dagtest.cli.options import Display, cache_option, display_options, env_option, locate, show_progress
from dagtest.model.errors import UsageError
from dagtest.model.settings import Settings
from dagtest.repo.root import similar_path

_FORMATS_THAT_COMPARE = ("github", "markdown")


@click.command(short_help="Load every DAG, render its templates and apply the rules.")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=click.Path())
@click.option("--staged", is_flag=True, help="Check what is staged in git, and report on what it affects.")
@click.option("--since", metavar="REF", help="Report only on what has changed since the branch left REF.")
@click.option("--watch", is_flag=True, help="Keep Airflow loaded, and check again at each save.")
@click.option(
    "--select",
    metavar="RULES",
    multiple=True,
    shell_complete=rule_names,
    help="Apply only these rules: names or globs, with commas.",
)
@click.option("--ignore", metavar="RULES", multiple=True, shell_complete=rule_names, help="Leave out these rules.")
@update_baseline_option
@env_option
@cache_option
@display_options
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
    display: Display,
) -> int:
    """Load every DAG, render its templates and apply the rules. Runs no task.

    \b
    Examples:
      dagtest check
      dagtest check dags/sales --env PROD
      dagtest check --since origin/main --format github
      dagtest check --watch
    """
    if [staged, bool(since), watch, update_baseline].count(True) > 1:
        raise UsageError("give only one of --staged, --since, --watch and --update-baseline")
    for path in map(Path, paths):
        if not path.exists():
            raise UsageError(f"{path} does not exist; {similar_path(path) or 'check takes files and folders'}")

    def with_rules(settings: Settings) -> Settings:
        settings.select = _names(select) or settings.select
        settings.ignore = settings.ignore + _names(ignore)
        return settings

    settings, relative = locate(paths)
    if watch:
        return _watch(lambda: with_rules(locate(paths)[0]), relative, envs, not no_cache, display)
    with Workspace(with_rules(settings), cache=not no_cache, progress=show_progress) as workspace:
        if update_baseline:
            if relative or envs or select or ignore:
                raise UsageError("a baseline covers the whole repository: give no paths, --env, --select or --ignore")
            return save_baseline(settings, workspace.check(baseline=False), "check")
        if staged or since:
            compare = display.format in _FORMATS_THAT_COMPARE or display.fail_on_not_checked
            report = workspace.check_change(since, relative, envs=envs, compare=compare)
        else:
            report = workspace.check(relative, envs=envs)
    return display.show(report)


def _names(values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


def _watch(
    settings: Callable[[], Settings], paths: list[str], envs: tuple[str, ...], cache: bool, display: Display
) -> int:
    from dagtest.api.watching import watch

    for outcome in watch(settings, paths, envs, cache, show_progress):
        click.clear()
        if isinstance(outcome, UsageError):
            print_error(outcome)
        else:
            display.show(outcome)
        click.echo("watching for changes; Ctrl-C stops", err=True)
    return 0
